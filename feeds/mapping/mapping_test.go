package mapping_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

var logged = time.Date(2026, time.November, 2, 10, 0, 0, 0, time.UTC)

func readerFor(t testing.TB, policy, name string) *mapping.Reader {
	t.Helper()
	file, err := policyfile.Parse("policy", []byte(policy), policyfile.ForFiles)
	if err != nil {
		t.Fatal(err)
	}
	dialect, err := file.Dialect(name)
	if err != nil {
		t.Fatal(err)
	}
	defaults := reconcile.Identity{Provider: cmp.Or(dialect.Provider, "acme")}
	return &mapping.Reader{Decoder: decode.Decoder{Policy: file.Policy, Defaults: defaults}, Mapping: dialect.Mapping}
}

// read describes each event of a record by whatever it has, then the record's fault.
func read(r *mapping.Reader, record string) string {
	var told []string
	r.Event = func(e *reconcile.Event) {
		words := []string{e.Reference, e.Outcome.String(), e.Status.String(), e.ProviderID, e.UTR, e.Note}
		if e.Operation != reconcile.Payment {
			words = append(words, e.Operation.String())
		}
		if e.Amount.Given {
			words = append(words, reconcile.Money{Amount: reconcile.Minor(e.Amount.Value), Currency: e.Currency}.String())
		}
		if e.At != reconcile.TimeOf(logged) {
			words = append(words, e.At.String())
		}
		told = append(told, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if err := r.ReadJSON([]byte(record), logged); err != nil {
		told = append(told, "rejected: "+err.Error())
	}
	return strings.Join(told, "; ")
}

func TestWhatAMappingMakesOfARecord(t *testing.T) {
	const paid = "reference: {value: R}, status: {value: succeeded}, "
	const inUSD = paid + "currency: {value: USD}, "
	for _, c := range []struct{ mapping, record, want string }{
		{"reference: a.b.c, status: s", `{"a":{"b":{"c":12345678901234567890123}},"s":"FAILED"}`, "12345678901234567890123 failed"},
		{"reference: 'a.x.y ?? list[-1].id', status: s", `{"list":[{"id":1},{"id":"007"}],"s":"failed"}`, "007 failed"},
		{`reference: '$env["order-id"]', status: 'type == "a" ? "failed" : "pending"'`, `{"order-id":"R","type":"a"}`, "R failed"},
		{`reference: 'split(ref, "/")[1] + "-" + text(n)', status: date`, `{"ref":"x/R","n":1.50,"date":"failed"}`, "R-1.50 failed"},
		{"reference: 'fromJSON(inner).id', status: 'keys(states)[0]'", `{"inner":"{\"id\":9007199254740993}","states":{"failed":1}}`, "9007199254740993 failed"},
		{"reference: a.id, status: s", `{"a":null,"s":"failed"}`, "rejected: reference: is missing (mapped from a.id)"},
		{"reference: a, status: s", `{"a":{},"s":"failed"}`, "rejected: reference: is an object, not a single value (mapped from a)"},
		{"reference: a, status: s", `{"a":`, "rejected: the record is not valid JSON: unexpected EOF"},

		{"reference: id, status: {from: s, values: {0: failed, OK: succeeded, x: skip}}", `{"id":"R","s":"ok"}`, "R succeeded"},
		{"reference: id, status: {from: s, values: {0: failed, OK: succeeded, x: skip}}", `{"id":"R","s":0}`, "R failed"},
		{"reference: id, status: {from: s, values: {0: failed, OK: succeeded, x: skip}}", `{"id":{},"s":"x"}`, ""},
		{"reference: id, status: {from: s, values: {0: failed}, otherwise: pending}", `{"id":"R","s":5}`, "R pending"},
		{"reference: id, status: {from: s, values: {0: failed}}", `{"id":"R","s":5}`, `rejected: status: "5" is not among the mapping's values: 0 (mapped from s)`},

		{inUSD + "amount: a", `{"a":9007199254740.93}`, "R succeeded 9007199254740.93 USD"},
		{inUSD + "amount: {from: a, scale: 6}", `{"a":25500000}`, "R succeeded 25.50 USD"},
		{inUSD + "amount_minor: a + b", `{"a":2500,"b":50}`, "R succeeded 25.50 USD"},
		{inUSD + "amount: 'connectDecimal(a, 2)'", `{"a":"CfY="}`, "R succeeded 25.50 USD"},
		{inUSD + "amount: {from: a, scale: 6}", `{"a":25500001}`, `rejected: amount: "25500001e-6" has more than the 2 decimals of USD (mapped from a)`},
		{inUSD + "amount: a / 100", `{"a":2550}`, "R succeeded 25.50 USD"},
		{inUSD + "amount: a / 3", `{"a":1}`, "rejected: amount: cannot be worked out: the division is not exact (mapped from a / 3)"},
		{inUSD + "amount: a ** 2", `{"a":5}`, "rejected: amount: is a floating-point number, which is not exact (mapped from a ** 2)"},
		{inUSD + "amount: a + b", `{"a":"10","b":"5"}`, "R succeeded 15.00 USD"},
		{inUSD + "amount: abs(a) * 0.1 - -b", `{"a":-12.50,"b":0.2}`, "R succeeded 1.45 USD"},
		{inUSD + "amount_minor: a * 2 + 7", `{"a":9223372036854775807}`, `rejected: amount_minor: "18446744073709551621" is too large: the limit is 10^18 minor units (mapped from a * 2 + 7)`},
		{inUSD + "amount: a + tip", `{"a":1}`, `rejected: amount: cannot be worked out: "1" and "" are not both numbers (mapped from a + tip)`},
		{"reference: string(nope), status: {value: failed}", `{}`, "rejected: reference: is missing (mapped from string(nope))"},
		{"reference: id, status: {from: nope, values: {1: succeeded}, otherwise: failed}", `{"id":1}`, "rejected: type: is missing, and there is no outcome or status to tell it from"},
		{paid + "when: 'code in [1, 2] && 1 == code && code not in [3, \"x\"] && a > b && now == \"x\"'", `{"code":"1","a":10.5,"b":"9","now":"x"}`, "R succeeded"},
		{paid + "amount_minor: a, currency: c, decimals: {ISK: 2}", `{"a":2500,"c":"isk"}`, "R succeeded 25 ISK"},
		{paid + "amount_minor: a, currency: c, decimals: {ISK: 2}", `{"a":2500,"c":"JPY"}`, "R succeeded 2500 JPY"},

		{paid + "at: {from: t, layout: unix}", `{"t":1800000000.25}`, "R succeeded 2027-01-15T08:00:00.25Z"},
		{paid + "at: {from: t, layout: unix_ms}", `{"t":"1800000000123"}`, "R succeeded 2027-01-15T08:00:00.123Z"},
		{paid + "at: {from: t, layout: unix}", `{"t":1800000000123}`, `rejected: at: "1800000000123" is not a time from 2000 to 2099 in unix (mapped from t)`},
		{paid + "at: {from: t, layout: 'DD-MM-YYYY hh:mm A', zone: Asia/Kolkata}", `{"t":"21-11-2026 02:12 pm"}`, "R succeeded 2026-11-21T08:42:00Z"},
		{paid + "at: {from: t, layout: 'D MMM YYYY HH:mm:ss.SSS ZZ'}", `{"t":"3 Nov 2026 14:05:09.5 -0600"}`, "R succeeded 2026-11-03T20:05:09.5Z"},
		{paid + "at: {from: t, layout: 'DD/MM/YYYY HH:mm'}", `{"t":"03/04/2027 10:00"}`,
			`rejected: at: "2027-04-03T10:00:00" has no offset: add one, or set the provider's zone in the policy (mapped from t)`},

		{paid + "when: 'a > 0.1 && code == 1 && missing != 1 && !(missing < 1)'", `{"a":0.10000000000000000001,"code":"1"}`, "R succeeded"},
		{paid + "when: a >= -1", `{"a":-1.5}`, ""},
		{paid + "when: flag", `{"flag":"yes"}`, "rejected: when: flag is not true or false"},
		{"each: lines, reference: $item.id, status: s", `{"s":"failed","lines":[{"id":1},{},{"id":3}]}`,
			"1 failed; 3 failed; rejected: item 2: reference: is missing (mapped from $item.id)"},
		{"each: lnes, reference: $item.id, status: s", `{"lines":[]}`, "rejected: each: lnes is not a list; add ?? [] if it may be missing"},
		{"each: $record, reference: $item.id, status: {value: failed}", `[{"id":1}]`, "1 failed"},
		{"reference: id, amount: a, currency: c, events: [{outcome: ours}, {when: theirs != nil, status: theirs}]",
			`{"id":1,"a":1,"c":"EUR","ours":"timeout","theirs":"failed"}`, "1 timeout 1.00 EUR; 1 failed 1.00 EUR"},
		{"provider: {value: unipay}, reference: id, amount: a, currency: c, http_status: reply.code, http_body: reply.json",
			`{"id":1,"a":1,"c":"EUR","reply":{"code":200,"json":{"successful":true,"isNewRecord":false}}}`, "1 already_recorded 1.00 EUR"},
		{"extends: kwikpaisa, utr: data.bank_ref", `{"event":"payout.success","data":{"order_id":1,"bank_ref":"U1"}}`, "1 succeeded U1 payout"},

		{inUSD + "envelope: debezium, amount: total, when: '$op == \"u\" && $before.total == nil'", `{"op":"u","before":{},"after":{"total":{"scale":1,"value":"AP8="}}}`, "R succeeded 25.50 USD"},
		{inUSD + "envelope: debezium, amount: total", `{"schema":{"fields":[{"field":"after","fields":[{"field":"total",
			"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}]}]},"payload":{"op":"r","after":{"total":"0100"}}}`,
			`rejected: amount: "-29252.6" is negative (mapped from total)`},
		{inUSD + "envelope: debezium", `{"total":1}`, "rejected: the record is not a Debezium envelope: it has no op"},
	} {
		if got := read(readerFor(t, "mappings: {m: {"+c.mapping+"}}", "m"), c.record); got != c.want {
			t.Errorf("%s\non %s\n got %s\nwant %s", c.mapping, c.record, got, c.want)
		}
	}
}

func TestTheProfilesWebhooks(t *testing.T) {
	stripe := func(event, object string) string {
		return fmt.Sprintf(`{"type":%q,"created":%d,"data":{"object":{"amount":2000,"currency":"usd","metadata":{"order":"R"},%s}}}`, event, logged.Unix(), object)
	}
	adyen := func(code, success, more string) string {
		return fmt.Sprintf(`{"notificationItems":[{"NotificationRequestItem":{"eventCode":%q,"success":%q,"pspReference":"P2","merchantReference":"001",
			"amount":{"value":2000,"currency":"IDR"},"eventDate":"2026-11-02T12:12:00+02:12"%s}}]}`, code, success, more)
	}
	const ofP1, charge = `,"originalReference":"P1"`, `"id":"ch_1","payment_intent":"pi_1",`
	for provider, cases := range map[string][][2]string{
		"stripe": {
			{stripe("payment_intent.created", `"id":"pi_1"`), ""},
			{stripe("payment_intent.processing", `"id":"pi_1"`), "R pending pi_1 20.00 USD"},
			{stripe("payment_intent.payment_failed", `"id":"pi_1","amount_received":0`), "R failed pi_1 20.00 USD"},
			{stripe("payment_intent.succeeded", `"id":"pi_1","amount_received":1500`), "R succeeded pi_1 15.00 USD"},
			{stripe("payment_intent.succeeded", `"id":"pi_1","amount_received":1500,"metadata":{},"currency":"mga"`), "pi_1 succeeded pi_1 1500.00 MGA"},
			{stripe("payment_intent.succeeded", `"id":"pi_1","amount_received":1500,"currency":"ugx"`), "R succeeded pi_1 15 UGX"},
			{stripe("charge.succeeded", charge+`"captured":false`), "R pending pi_1 20.00 USD"},
			{stripe("charge.captured", charge+`"captured":true,"amount_captured":1500`), "R succeeded pi_1 15.00 USD"},
			{stripe("charge.refunded", charge+`"refunded":true`), "R reversed pi_1 20.00 USD"},
			{stripe("charge.refunded", charge+`"refunded":false,"amount_refunded":500`), "R pi_1 refunded in part 5.00 USD"},
			{stripe("refund.updated", `"id":"re_1","payment_intent":"pi_1","status":"succeeded"`), "R succeeded re_1 refund 20.00 USD"},
			{stripe("charge.dispute.created", `"id":"dp_1","charge":"ch_1","status":"needs_response"`), "ch_1 dp_1 charge.dispute.created needs_response 20.00 USD"},
			{stripe("payout.paid", `"id":"po_1","metadata":{}`), "20.00 USD; po_1 po_1 payout.paid payout 20.00 USD"},
			{stripe("charge.dispute.funds_withdrawn", `"id":"dp_1","charge":"ch_1","status":"lost"`), "ch_1 dp_1 charge.dispute.funds_withdrawn lost 20.00 USD; ch_1 20.00 USD"},
			{`{"type":"customer.created","created":1,"data":{"object":{"currency":{}}}}`, ""},
		},
		"adyen": {
			{adyen("AUTHORISATION", "true", ""), "001 succeeded P2 2000.00 IDR"},
			{adyen("AUTHORISATION", "false", `,"originalReference":""`), "001 failed P2 2000.00 IDR"},
			{adyen("CAPTURE", "true", ofP1), "001 succeeded P1 2000.00 IDR"},
			{adyen("CAPTURE", "false", ofP1), "001 P1 CAPTURE refused 2000.00 IDR"},
			{adyen("CANCELLATION", "true", ofP1), "001 reversed P1 2000.00 IDR"},
			{adyen("CANCELLATION", "false", ofP1), ""},
			{adyen("OFFER_CLOSED", "true", ""), "001 failed P2 2000.00 IDR"},
			{adyen("REFUND", "true", ofP1), "001 succeeded P2 refund 2000.00 IDR"},
			{adyen("CHARGEBACK", "true", ofP1), "001 P1 CHARGEBACK 2000.00 IDR"},
			{adyen("REPORT_AVAILABLE", "true", ""), ""},
		},
		"kwikpaisa": {
			{`{"event":"payment.success","data":{"order_id":"9001","amount":"499.00","currency":"INR","status":"PAID"}}`, "9001 succeeded 499.00 INR"},
			{`{"event":"payout.reversed","data":{"payout_order_id":9002,"amount":"499.00","utr":"U1"}}`, "9002 reversed U1 payout"},
		},
		"tilopay": {
			{`{"orderNumber":"PFC000001-ORD-1","code":"1","tpt":7,"auth":"654321"}`, "ORD-1 callback 7 1"},
			{`{"orderNumber":1001}`, "1001 callback"},
		},
	} {
		reader := readerFor(t, "providers: {stripe: {reference_key: order}}", provider)
		for _, c := range cases {
			if got := read(reader, c[0]); got != c[1] {
				t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
			}
		}
	}
}

func TestAForeignRecordMapsToTheEventThatItWasMadeFrom(t *testing.T) {
	reader, count := readerFor(t, traffic.ForeignMappings, "foreign"), 0
	for want := range (traffic.Traffic{Seed: 2, Stories: 2000, FaultEvery: 3, Now: logged}).Events() {
		record := traffic.ForeignJSON(nil, want)
		reader.Event = func(got *reconcile.Event) {
			if count++; *got != *want {
				t.Fatalf("%s\n got %+v\nwant %+v", record, got, want)
			}
		}
		if err := reader.ReadJSON(record, time.Time{}); err != nil {
			t.Fatalf("%s: %v", record, err)
		}
	}
	if count < 2000 {
		t.Errorf("only %d events were mapped", count)
	}
}
