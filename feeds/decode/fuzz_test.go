package decode_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

const card = "4111111111111111"

func FuzzEvent(f *testing.F) {
	for _, says := range []string{
		`"outcome":"sent","order_id":"O\u00f1","order_amount":30,"duration_ms":1.5`, `"status":"pending","provider_id":7,"utr":"U"`,
		`"type":"settlement","batch":"B","line":1,"fee":"0.5","net_minor":-3,"net_currency":"EUR","rate":"1.10","category":"reversal"`,
		`"type":"bank","description":"STRIPE po_12345678","counterparty":"Ann"`, `"type":"batch","batch":"B","description":"po_12345678"`,
		`"type":"notice","note":"card ` + card + `"`, `"type":"withdrawal","import_file":"f"`, `"type":"statement","repeat":2`, `"status":"` + card + `"`,
	} {
		f.Add(`{"provider":"Stripe","reference":"R1","amount":"25.00","currency":"usd","at":"2027-01-04 10:00+01",` + says + `}`)
	}
	decoder := newDecoder(f)
	f.Fuzz(func(t *testing.T, record string) {
		var first, second reconcile.Event
		if err := decoder.Decode([]byte(record), time.Time{}, &first); err != nil {
			if reason := err.Error(); len(reason) > 1000 || strings.Contains(reason, `"`+card+`"`) {
				t.Fatalf("the reason is long or has a card number: %s", reason)
			}
			return
		}
		encoded := decode.Encode(nil, &first)
		if !json.Valid(encoded) || !utf8.Valid(encoded) || !reconcile.Plausible(first.At.UTC()) {
			t.Fatalf("accepted as %q", encoded)
		}
		if err := decoder.Decode(decode.EscapeControls(encoded), time.Time{}, &second); err != nil || first != second {
			t.Fatalf("%s was read back as %s, with %v", encoded, decode.Encode(nil, &second), err)
		}
	})
}

// Whatever a body says, only an answer that was served can book a payment.
func FuzzRawAnswer(f *testing.F) {
	for profile, body := range []string{
		`{"successful":true,"isNewRecord":false}`, `{"type":"200","code":"1"}`, `{"status":"success","code":200,"return_data":{"order_status":"PAID"}}`,
		`{"id":"pi_1","status":"succeeded","error":{"payment_intent":{"id":"pi_2"}}}`, `{"resultCode":"Authorised","pspReference":"P1"}`,
	} {
		for _, status := range []uint16{0, 200, 402, 503} {
			f.Add(uint8(profile), status, body)
		}
	}
	decoder, profiles := newDecoder(f), []string{"unipay", "tilopay", "kwikpaisa", "stripe", "adyen"}
	f.Fuzz(func(t *testing.T, profile uint8, status uint16, body string) {
		if status != 0 && (status < 100 || status > 599) {
			return
		}
		var e reconcile.Event
		err := decoder.FromFields(&decode.Fields{
			decode.FieldProvider: profiles[int(profile)%len(profiles)], decode.FieldReference: "R1", decode.FieldAmount: "1", decode.FieldCurrency: "USD",
			decode.FieldHTTPStatus: fmt.Sprint(status), decode.FieldHTTPBody: body,
		}, reconcile.Earliest.UTC(), &e)
		unanswered := status < 200 || status >= 500
		if err != nil || e.Outcome == reconcile.OutcomeSucceeded && status/100 != 2 || unanswered && e.Outcome != reconcile.OutcomeTimeout {
			t.Fatalf("got %s and %v", e.Outcome, err)
		}
		if len(e.ProviderID) > reconcile.MaxTextBytes || !utf8.ValidString(e.ProviderID) {
			t.Fatalf("the id %q cannot be stored", e.ProviderID)
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, text := range []string{"2027-01-04T10:00:00.5+01:00", "2027-01-04 10:00 UTC", "2027-03-28 02:30", "2027-10-31 03:00:00", "1970-01-01T00:00:00Z", "2999-01-01T00:00Z"} {
		f.Add(text)
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, err := decode.ParseTime(text, berlin)
		if want, wrong := time.Parse(time.RFC3339, text); wrong == nil && reconcile.Plausible(want) && !at.UTC().Equal(want) {
			t.Fatalf("got %s and %v, want %s", at, err, want)
		}
		if err != nil {
			return
		}
		if again, err := decode.ParseTime(at.String(), nil); err != nil || again != at {
			t.Fatalf("%s was read back as %s, with %v", at, again, err)
		}
		if wall, wrong := time.Parse(time.DateTime, text); wrong == nil && at.UTC().In(berlin).Format(time.DateTime) != wall.Format(time.DateTime) {
			t.Fatalf("the clocks show %s", at.UTC().In(berlin))
		}
	})
}

// cardNumber ends in the check digit that fits. It starts with 4 and has no other, so that a piece of it is easy to find.
func cardNumber(random uint64, length int) string {
	digits, sum := []byte("4"), 0
	for ; len(digits) < length-1; random /= 8 {
		digits = append(digits, "12356789"[random%8])
	}
	for i, digit := range digits {
		if (length-i)%2 == 0 {
			digit = "0246813579"[digit-'0']
		}
		sum += int(digit - '0')
	}
	return fmt.Sprintf("%s%d", digits, (10-sum%10)%10)
}

func FuzzMask(f *testing.F) {
	f.Add(`{"pan":`, "}", uint64(1), uint8(3), uint8(0), uint8(200))
	f.Add("order 12", "12 29", uint64(99), uint8(6), uint8(1), uint8(20))
	f.Add(`{"token":"`+strings.Repeat("x", 90)+`"}`, " and more", uint64(7), uint8(3), uint8(0), uint8(40))
	f.Fuzz(func(t *testing.T, before, after string, random uint64, length, spacing, most uint8) {
		number, separator := cardNumber(random, 13+int(length%7)), []string{"", " ", "-", "."}[spacing%4]
		written := number[:4] + separator + number[4:8] + separator + number[8:12] + separator + number[12:]
		if strings.Contains(before+after, "4") {
			return
		}
		text := before + " " + written + " " + after
		for _, shown := range []string{decode.Mask(text), decode.Excerpt(text, int(most)), decode.Quote(text), decode.KeptPayload([]byte(text))} {
			if strings.Contains(shown, written[:7]) {
				t.Fatalf("%q shows the start of %s", shown, written)
			}
		}
		if shown := decode.Excerpt(text, int(most)); !utf8.ValidString(shown) || utf8.RuneCountInString(shown) > int(most) {
			t.Fatalf("the excerpt is %q", shown)
		}
	})
}

func FuzzSecrets(f *testing.F) {
	f.Add("Bearer ", `sk_live_a&b<c>"d/e+f=`+strings.Repeat("k9", 50), uint8(60))
	f.Add("", "pw 1", uint8(4))
	f.Fuzz(func(t *testing.T, around, secret string, cut uint8) {
		if len(secret) < 4 || strings.Contains(secret, "*") || !utf8.ValidString(around) || !utf8.ValidString(secret) || strings.Contains(secret, "\uFFFD") {
			return
		}
		inJSON, _ := json.Marshal(secret)
		for _, echo := range []string{secret, secret[:min(len(secret), max(8, int(cut)))], url.QueryEscape(secret), string(inJSON[1 : len(inJSON)-1])} {
			if shown := (decode.Secrets{secret}).Hide(around + echo + around); strings.Contains(shown, echo) {
				t.Fatalf("%q shows %q", shown, echo)
			}
		}
	})
}

func TestACardNumberInProtobufIsMaskedThoughATagLooksLikeADigit(t *testing.T) {
	if kept := decode.KeptPayload([]byte("\x00\x00\x00\x00\x01\x00\x2a\x10" + card + "\x32\x03USD")); strings.Contains(kept, card[:7]) || !strings.Contains(kept, "USD") {
		t.Errorf("kept %q", kept)
	}
}
