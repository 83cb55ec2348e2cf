package desk

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// Filter picks findings. Its keys are those of Criteria, which are also the query parameters and,
// with dashes, the flags. A finding must meet each key, by any of its values. An empty value is an error.
type Filter url.Values

// Criterion is one key of a Filter.
type Criterion struct {
	Name, Help string
	// Choices lists its values, if they are few.
	Choices []string
	// where gives the condition for one value.
	where func(d *Desk, value string) (condition, error)
}

type condition struct {
	sql  string
	args []any
}

func where(sql string, args ...any) (condition, error) { return condition{sql, args}, nil }

func joined(operator string, conditions []condition) (all condition) {
	parts := make([]string, len(conditions))
	for i, c := range conditions {
		parts[i], all.args = c.sql, append(all.args, c.args...)
	}
	all.sql = "(" + strings.Join(parts, " "+operator+" ") + ")"
	return all
}

func exactly(name, help string, spelled func(string) string, choices ...string) Criterion {
	return Criterion{name, help, choices, func(_ *Desk, value string) (condition, error) { return where(name+" = ?", spelled(value)) }}
}

func asGiven(value string) string { return value }

// Criteria are the ways to pick findings.
var Criteria = []Criterion{
	{"status", "open, unless ids are given", []string{"open", "resolved", "cleared", "all"}, hasStatus},
	exactly("severity", "how urgent it is", strings.ToLower, string(reconcile.Critical), string(reconcile.Warning), string(reconcile.Info)),
	exactly("kind", "what is wrong", strings.ToLower, reconcile.Kinds...),
	exactly("action", "what to do", strings.ToLower, reconcile.Actions...),
	exactly("provider", "the provider's name", strings.ToLower),
	exactly("account", "our account at the provider", asGiven),
	exactly("operation", "the direction", strings.ToLower, reconcile.Operations...),
	exactly("currency", "the currency of the amount at risk", strings.ToUpper),
	exactly("reference", "a payment's reference, a batch or a deposit's id", asGiven),
	exactly("order_id", "the order", asGiven),
	exactly("id", "a finding's id", strings.ToLower),
	{"resolved_as", "the reason that it was resolved with", reasonNames(), hasReason},
	{"write_off", "one that waits for a second person", []string{"proposed"}, func(*Desk, string) (condition, error) { return where("proposed_by != ''") }},
	{"assignee", "a name, me or nobody", nil, isAssignedTo},
	{"min_amount", "the least at risk, with a currency", nil, amountIs(">=")},
	{"max_amount", "the most at risk, with a currency", nil, amountIs("<=")},
	{"older_than", "opened longer ago than this, such as 36h or 7d", nil, ageIs("<")},
	{"newer_than", "opened within this long", nil, ageIs(">=")},
	{"text", "words in the reference, order id, summary or note", nil, mentions},
}

func reasonNames() (names []string) {
	for _, reason := range reconcile.Reasons {
		names = append(names, string(reason))
	}
	return names
}

func hasStatus(_ *Desk, status string) (condition, error) {
	switch status = strings.ToLower(status); status {
	case "all":
		return where("1")
	case "cleared":
		return where("NOT holds")
	}
	return where("holds AND status = ?", status) // holds is tested before the join
}

func hasReason(_ *Desk, reason string) (condition, error) {
	return where("reason = ?", strings.ToLower(reason))
}

func isAssignedTo(d *Desk, name string) (condition, error) {
	name, err := d.person(name)
	return condition{"assignee = ?", []any{name}}, err
}

// person reads the name of an assignee.
func (d *Desk) person(name string) (string, error) {
	switch strings.ToLower(name) {
	case "nobody":
		return "", nil
	case "me":
		if d.author.Name == "" {
			return "", Refusal(ErrInvalid, "nothing can be assigned to someone who only reads: give a name in place of me")
		}
		return d.author.Name, nil
	}
	return name, nil
}

var (
	plainAmount = regexp.MustCompile(`^\d{1,20}(\.\d{1,4})?$`)
	wholeDays   = regexp.MustCompile(`^\d{1,4}d$`)
)

func amountIs(operator string) func(*Desk, string) (condition, error) {
	return func(_ *Desk, amount string) (condition, error) {
		if !plainAmount.MatchString(amount) {
			return condition{}, Refusal(ErrInvalid, "write an amount such as 1250.50")
		}
		return where("amount_at_risk "+operator+" toDecimal128(?, 4)", amount)
	}
}

func ageIs(operator string) func(*Desk, string) (condition, error) {
	return func(d *Desk, text string) (condition, error) {
		age, err := time.ParseDuration(text)
		if wholeDays.MatchString(text) {
			days, _ := strconv.Atoi(strings.TrimSuffix(text, "d"))
			age, err = time.Duration(days)*24*time.Hour, nil
		}
		if err != nil || age < 0 {
			return condition{}, Refusal(ErrInvalid, "write an age such as 90m, 36h or 7d")
		}
		return where("opened_at "+operator+" fromUnixTimestamp64Milli(toInt64(?))", d.Now().Add(-age).UnixMilli())
	}
}

func mentions(_ *Desk, text string) (condition, error) {
	return where("positionCaseInsensitiveUTF8(concat(reference, ' ', order_id, ' ', summary, ' ', note), ?) > 0", text)
}

// mostValues keeps a query within what ClickHouse parses.
const mostValues = 1000

// values returns those of a key. Choices may also be separated by commas.
func (f Filter) values(c Criterion) (values []string) {
	for _, value := range f[c.Name] {
		parts := []string{value}
		if c.Choices != nil {
			parts = strings.Split(value, ",")
		}
		for _, part := range parts {
			values = append(values, strings.TrimSpace(part))
		}
	}
	return values
}

func (f Filter) has(name string) bool { return len(f[name]) > 0 }

// IsEmpty reports whether the filter says nothing.
func (f Filter) IsEmpty() bool { return !slices.ContainsFunc(slices.Collect(maps.Keys(f)), f.has) }

// conditionOf takes the status that holds if the filter gives neither one nor ids.
func (d *Desk) conditionOf(f Filter, status string) (condition, error) {
	for name := range f {
		if !slices.ContainsFunc(Criteria, func(c Criterion) bool { return c.Name == name }) {
			return condition{}, Refusal(ErrInvalid, "there is no filter %s", decode.Quote(name))
		}
	}
	if (f.has("min_amount") || f.has("max_amount")) && len(f.values(Criterion{Name: "currency"})) != 1 {
		return condition{}, Refusal(ErrInvalid, "amounts in different currencies are never compared: give one currency with min_amount or max_amount")
	}
	if f.has("status") || f.has("id") || f.has("resolved_as") {
		status = "all"
	}
	usual, _ := hasStatus(d, status)
	all, count, size := []condition{usual}, 0, 0
	for _, c := range Criteria {
		var either []condition
		for _, value := range f.values(c) {
			if count, size = count+1, size+len(value); count > mostValues || size > 64<<10 {
				return condition{}, Refusal(ErrInvalid, "a filter takes at most %s values and 64 KiB", words.Thousands(mostValues))
			}
			if value == "" { // a script's unset variable must not widen the filter
				return condition{}, Refusal(ErrInvalid, "%s is empty, and would pick everything: leave it out", c.Name)
			}
			if c.Choices != nil && !slices.Contains(c.Choices, strings.ToLower(value)) {
				return condition{}, Refusal(ErrInvalid, "%s is %s: choose from %s", c.Name, decode.Quote(value), strings.Join(c.Choices, ", "))
			}
			one, err := c.where(d, value)
			if err != nil {
				return condition{}, Refusal(ErrInvalid, "%s is %s: %v", c.Name, decode.Quote(value), err)
			}
			either = append(either, one)
		}
		if len(either) > 0 {
			all = append(all, joined("OR", either))
		}
	}
	return joined("AND", all), nil
}
