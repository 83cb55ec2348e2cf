package policyfile

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // images and fresh machines may have no zone files
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

const day = 24 * time.Hour

func verbatim(text string) (string, error) { return text, nil }

func name(text string) (string, error) {
	if !utf8.ValidString(text) || len(text) > reconcile.MaxTextBytes {
		return "", mustBe(fmt.Sprintf("UTF-8 text of at most %d bytes", reconcile.MaxTextBytes))
	}
	return strings.TrimSpace(text), nil
}

func duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		d = time.Duration(days) * day
	}
	if err != nil || d < 0 || d > 3660*day {
		return 0, mustBe("a duration of up to ten years, such as 90s, 15m, 24h or 3d")
	}
	return d, nil
}

func positiveDuration(text string) (time.Duration, error) {
	d, err := duration(text)
	if err == nil && d == 0 {
		err = mustBe("more than zero")
	}
	return d, err
}

// retention has a floor, since disputes come months after their payments.
func retention(text string) (time.Duration, error) {
	if strings.EqualFold(text, "forever") {
		return 0, nil
	}
	kept, err := duration(text)
	if err != nil || kept < 180*day {
		return 0, mustBe("forever, or from 180d to 3660d")
	}
	return kept, nil
}

func businessDays(text string) (int, error) {
	days, err := strconv.Atoi(text)
	if err != nil || days < 0 || days > 365 {
		return 0, mustBe("a number of business days from 0 to 365")
	}
	return days, nil
}

func places(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > 18 {
		return 0, mustBe("a number of decimal places from 0 to 18")
	}
	return n, nil
}

var metadataKey = regexp.MustCompile(`^[\w.-]{1,40}$`)

func referenceKey(text string) (string, error) {
	if !metadataKey.MatchString(text) {
		return "", mustBe("up to 40 letters, digits, dots, dashes and underscores")
	}
	return text, nil
}

func count(text string) (uint32, error) {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil || n == 0 {
		return 0, mustBe("a whole number above 0")
	}
	return uint32(n), nil
}

func callsPerSecond(text string) (float64, error) {
	rate, err := strconv.ParseFloat(text, 64)
	if inRange := rate >= 0.001 && rate <= 1e6; err != nil || !inRange {
		return 0, mustBe("a number of calls a second, from 0.001 to 1000000")
	}
	return rate, nil
}

// either reads one of two words, and gives true for the second.
func either(no, yes string) func(string) (bool, error) {
	return func(text string) (bool, error) {
		if !strings.EqualFold(text, no) && !strings.EqualFold(text, yes) {
			return false, mustBe(no + " or " + yes)
		}
		return strings.EqualFold(text, yes), nil
	}
}

// setting reads auto, off or a value. The first two keep the built-in value.
func setting[T any](builtIn reconcile.Setting[T], parse func(string) (T, error)) func(string) (reconcile.Setting[T], error) {
	return func(text string) (reconcile.Setting[T], error) {
		switch strings.ToLower(text) {
		case "auto":
			return builtIn, nil
		case "off":
			return reconcile.Setting[T]{Mode: reconcile.Off, Value: builtIn.Value}, nil
		}
		value, err := parse(text)
		if err != nil {
			err = fmt.Errorf("%w, or auto or off", err)
		}
		return reconcile.Setting[T]{Mode: reconcile.Always, Value: value}, err
	}
}

// since reads auto, a time, or a date, which starts when the provider's day does.
func since(zone *time.Location) func(string) (reconcile.Setting[reconcile.Time], error) {
	return func(text string) (reconcile.Setting[reconcile.Time], error) {
		if strings.EqualFold(text, "auto") {
			return reconcile.Setting[reconcile.Time]{}, nil
		}
		if _, err := date(text); err == nil {
			if text += "T00:00:00"; zone == nil {
				text += "Z"
			}
		}
		at, err := decode.ParseTime(text, zone)
		return reconcile.Setting[reconcile.Time]{Mode: reconcile.Always, Value: at}, err
	}
}

func zone(text string) (*time.Location, error) {
	location, err := time.LoadLocation(text)
	if err != nil || text == "" || text == "Local" {
		return nil, mustBe("a time zone such as UTC or America/Costa_Rica")
	}
	return location, nil
}

func timeOfDay(text string) (time.Duration, error) {
	t, err := time.Parse("15:04", text)
	if err != nil {
		return 0, mustBe("a time of day such as 17:00")
	}
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute, nil
}

func date(text string) (reconcile.Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return 0, mustBe("a date such as 2027-01-31")
	}
	return reconcile.DateOf(t), nil
}

func weekday(text string) (time.Weekday, error) {
	for day := range time.Weekday(7) {
		if strings.EqualFold(text, day.String()) || strings.EqualFold(text, day.String()[:3]) {
			return day, nil
		}
	}
	return 0, mustBe("a day of the week such as sat")
}

func amountIn(currency reconcile.Currency) func(string) (int64, error) {
	return func(text string) (int64, error) {
		minor, err := reconcile.ParseDecimal(text, currency.Decimals())
		if err == nil && minor < 0 {
			err = mustBe("zero or more")
		}
		return minor, err
	}
}

// providerURL refuses an address that would carry credentials over a network in the clear.
func providerURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err == nil && u.Host != "" && u.User == nil && u.RawQuery == "" {
		address, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost") {
			return text, nil
		}
	}
	return "", mustBe("an https address, or http to this machine, with no user or query in it")
}
