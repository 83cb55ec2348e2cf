package mapping_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

const fuzzedPolicy = `
mappings:
  shop:
    envelope: debezium
    when: $before.state != state
    provider: {value: acme}
    reference: id
    outcome: {from: state, values: {paid: succeeded, draft: skip}}
    amount: total
    currency: {value: USD}
    at: {from: updated, layout: unix_ms}
`

// mapped returns a record's events, each of which must read back as itself.
func mapped(t *testing.T, r *mapping.Reader, record string) (events []reconcile.Event) {
	r.Event = func(e *reconcile.Event) { events = append(events, *e) }
	logged := reconcile.Earliest.UTC()
	if err := r.ReadJSON([]byte(record), logged); err != nil && len(err.Error()) > 2000 {
		t.Fatalf("the reason has %d bytes", len(err.Error()))
	}
	for _, e := range events {
		var again reconcile.Event
		if err := r.Decoder.Decode(decode.Encode(nil, &e), logged, &again); err != nil || again != e {
			t.Fatalf("%+v was read back as %+v, with %v", e, again, err)
		}
	}
	return events
}

func FuzzMappedRecord(f *testing.F) {
	f.Add(`{"op":"u","before":{"state":"draft"},"after":{"id":7,"state":"paid","total":{"scale":2,"value":"CcQ="},"updated":1800000000000}}`)
	f.Add(`{"type":"payment_intent.succeeded","created":1800000000,"data":{"object":{"object":"payment_intent","id":"pi_1","status":"succeeded",` +
		`"amount":2500,"amount_received":2500,"currency":"usd","metadata":{"reference":"R1"}}}}`)
	f.Add(`{"notificationItems":[{"NotificationRequestItem":{"eventCode":"AUTHORISATION","success":"true","pspReference":"P1","merchantReference":"R1",` +
		`"eventDate":"2027-01-04T10:00:00+01:00","amount":{"value":2500,"currency":"EUR"}}}]}`)
	var readers []*mapping.Reader
	for _, name := range []string{"shop", "stripe", "adyen", "kwikpaisa", "tilopay"} {
		readers = append(readers, readerFor(f, fuzzedPolicy, name))
	}
	f.Fuzz(func(t *testing.T, record string) {
		for _, r := range readers {
			mapped(t, r, record)
		}
	})
}

func FuzzDebeziumDecimal(f *testing.F) {
	f.Add([]byte{0x09, 0xc4}, int8(2))
	f.Add([]byte{0xff, 0x00}, int8(0))
	f.Add([]byte{0x01}, int8(3))
	r := readerFor(f, fuzzedPolicy, "shop")
	f.Fuzz(func(t *testing.T, unscaled []byte, scale int8) {
		if len(unscaled) == 0 || len(unscaled) > 64 {
			return
		}
		events := mapped(t, r, fmt.Sprintf(`{"schema":{"fields":[{"field":"after","fields":[{"field":"total","name":"org.apache.kafka.connect.data.Decimal",`+
			`"parameters":{"scale":"%d"}}]}]},"payload":{"op":"c","after":{"id":1,"state":"paid","total":%q}}}`, scale, base64.StdEncoding.EncodeToString(unscaled)))
		cents, _ := new(big.Rat).SetString(fmt.Sprintf("%se%d", new(big.Int).SetBytes(unscaled), 2-int(scale)))
		fits := unscaled[0] < 0x80 && cents.IsInt() && cents.Cmp(big.NewRat(1e18, 1)) < 0
		if fits != (len(events) == 1) || fits && events[0].Amount.Value != cents.Num().Int64() {
			t.Fatalf("got %+v for %s cents", events, cents)
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, document := range []string{`{"a":[1,2.50,1e3,null,true],"b":{"\u00f1":"\ud83d\ude00\n"},"a":99999999999999999999}`, `[] []`, `{"a":01}`, `"x"`} {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		document = bytes.TrimLeft(document, "\ufeff")
		got, err := mapping.ParseJSON(document)
		if json.Valid(document) != (err == nil) {
			t.Fatalf("got %v, where the standard library disagrees", err)
		}
		if err != nil || !utf8.Valid(document) || bytes.Contains(document, []byte("-0")) {
			return
		}
		var want any
		standard := json.NewDecoder(bytes.NewReader(document))
		standard.UseNumber()
		// The two mend half of a surrogate pair differently.
		if err := standard.Decode(&want); err != nil || fmt.Sprint(got) != fmt.Sprint(want) && !strings.Contains(fmt.Sprint(want), "\uFFFD") {
			t.Fatalf("got %v, want %v and %v", got, want, err)
		}
	})
}

func FuzzArithmetic(f *testing.F) {
	f.Add("25.50", "0.3")
	f.Add("9223372036854775807", "-1e2")
	f.Add("1", "0")
	operations := map[*mapping.Expression]func(z, x, y *big.Rat) *big.Rat{}
	for source, exact := range map[string]func(z, x, y *big.Rat) *big.Rat{"a + b": (*big.Rat).Add, "a - b": (*big.Rat).Sub, "a * b": (*big.Rat).Mul, "a / b": (*big.Rat).Quo} {
		expression, err := mapping.CompileAmount(source)
		if err != nil {
			f.Fatal(err)
		}
		operations[expression] = exact
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for expression, exact := range operations {
			text, err := mapping.NewScope(map[string]any{"a": a, "b": b}).Text(expression)
			if err != nil {
				continue
			}
			x, xOK := new(big.Rat).SetString(strings.TrimSpace(a))
			y, yOK := new(big.Rat).SetString(strings.TrimSpace(b))
			if got, _ := new(big.Rat).SetString(text); !xOK || !yOK || got.Cmp(exact(x, x, y)) != 0 {
				t.Fatalf("%s gave %s", expression, text)
			}
		}
	})
}

// A layout that is accepted may refuse a time that was written in it, and must never read it as another.
func FuzzLayout(f *testing.F) {
	for _, pattern := range []string{"DD/MM/YYYY HH:mm", "MMM D, YYYY hh:mm:ss A Z", "YYYYMMDDHHmmss", "YYYY-M-D HH:mm ZZ", "YYYYMD HH:mm"} {
		f.Add(pattern, uint32(14_220_000))
	}
	r := readerFor(f, fuzzedPolicy, "shop")
	f.Fuzz(func(t *testing.T, pattern string, minutes uint32) {
		layout, err := mapping.ParseLayout(pattern)
		if err != nil || strings.HasPrefix(pattern, "unix") || !strings.Contains(pattern, "mm") {
			return
		}
		at := reconcile.Earliest.Add(time.Duration(minutes%50_000_000) * time.Minute).UTC()
		var letters []string
		for pair := range strings.FieldsSeq("YYYY=2006 MMMM=January MMM=Jan MM=01 M=1 DD=02 D=2 HH=15 H=15 hh=03 h=3 mm=04 ss=05 .SSS=.000 A=PM ZZ=-0700 Z=-07:00") {
			ours, theirs, _ := strings.Cut(pair, "=")
			letters = append(letters, ours, at.Format(theirs))
		}
		written, _ := json.Marshal(map[string]string{"at": strings.NewReplacer(letters...).Replace(pattern)})
		r.Mapping = mapping.New(false, []mapping.Event{{Rules: []mapping.Rule{
			{Field: decode.FieldProvider, Constant: "acme"}, {Field: decode.FieldReference, Constant: "R1"}, {Field: decode.FieldStatus, Constant: "failed"},
			{Field: decode.FieldAt, From: mapping.MustCompile("at"), Layout: layout, Zone: time.UTC},
		}}})
		if events := mapped(t, r, string(written)); len(events) == 1 && !events[0].At.UTC().Equal(at) {
			t.Fatalf("%s was read as %s, want %s", written, events[0].At, at)
		}
	})
}
