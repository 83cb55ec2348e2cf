package decode_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

func newDecoder(t testing.TB) *decode.Decoder {
	t.Helper()
	file, err := policyfile.Parse("policy", []byte("providers: {iberia: {zone: Europe/Madrid, account: main}}"), policyfile.ForFiles)
	if err != nil {
		t.Fatal(err)
	}
	return &decode.Decoder{Policy: file.Policy}
}

const plain = `{"type":"attempt","provider":"iberia","account":"main","operation":"payment","reference":"007",` +
	`"outcome":"succeeded","amount":"25.00","currency":"USD","at":"2026-11-02T10:00:00Z"}`

func respelled(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

func TestEverySpellingGivesTheSameEvent(t *testing.T) {
	const at = "2026-11-02T10:00:00Z"
	for _, record := range []string{
		plain,
		"\ufeff " + respelled(`":`, `" : `, `,`, " ,\n") + "\r\n",
		respelled(`"type":"attempt",`, ``, `"account":"main",`, ``, `"operation":"payment"`, `"operation":null`),
		respelled(`"attempt"`, `""`, `"main"`, `" "`),
		respelled(`attempt`, `ATTEMPT`, `iberia`, `Iberia`, `succeeded`, ` Succeeded `, `USD`, `usd`, `007`, `\t\u003007 `),
		respelled(`"reference"`, `"Reference"`, `"amount"`, `"AMOUNT"`),
		respelled(`{`, `{"Type":"card","extra":{"amount":[1,{"at":true}]},"status":{},"fee":"none",`),
		respelled(`{`, `{"amount":"25.00",`),
		respelled(`"25.00"`, `25`), respelled(`"25.00"`, `2.5e1`), respelled(`25.00`, `+025.0000`), respelled(`"25.00"`, `2500E-2`),
		respelled(`"amount":"25.00"`, `"amount_minor":2500`), respelled(`"25.00"`, `"25","amount_minor":"2500"`),
		respelled(at, "2026-11-02T11:00:00+01:00"), respelled(at, "2026-11-02t10:00:00.000z"), respelled(at, "2026-11-02 07:00:00-0300"),
		respelled(at, "2026-11-02 10:00:00+00"), respelled(at, "2026-11-02T10:00Z"), respelled(at, "2026-11-02 10:00:00 UTC"),
		respelled(at, "2026-11-02T11:00:00"),
	} {
		var e reconcile.Event
		if err := newDecoder(t).Decode([]byte(record), time.Time{}, &e); err != nil {
			t.Errorf("%s: %v", record, err)
		} else if got := string(decode.Encode(nil, &e)); got != plain {
			t.Errorf("%s\nreads as %s", record, got)
		}
	}
}

func TestARejectionNamesItsField(t *testing.T) {
	const at = "2026-11-02T10:00:00Z"
	for _, c := range []struct{ record, want string }{
		{" ", "the record is empty"},
		{`[` + plain + `]`, "the record is a JSON array"},
		{"provider,reference", "the record is not a JSON object"},
		{plain[:40], "the record is not valid JSON"},
		{plain + plain, "the record goes on"},
		{plain + `{"a`, "the record goes on"},
		{respelled(`{`, `{"deep":`+strings.Repeat("[", 20_000)), "the record is not valid JSON"},
		{plain + strings.Repeat(" ", decode.MaxRecordBytes), "the record is over the limit"},
		{respelled(`attempt`, `try`), `type: "try" is not one of attempt, status, settlement, bank`},
		{respelled(`attempt`, `status`), "status: is missing"},
		{respelled(`"iberia"`, `null`), "provider: is missing"},
		{respelled(`"007"`, `" "`), "reference: is missing"},
		{respelled(`"007"`, `{"id":7}`), "reference: must be a string or a number"},
		{respelled(`007`, "R\xff"), "reference: is not valid UTF-8"},
		{respelled(`007`, strings.Repeat("7", 1025)), "reference: is over the limit"},
		{respelled(`"payment"`, `"capture"`), "operation: "},
		{respelled(`{`, `{"amount":"52.00",`), "amount: is given twice"},
		{respelled(`"25.00"`, `""`), "amount: is missing"},
		{respelled(`25.00`, `25.001`), `amount: "25.001" has more than the 2 decimals of USD`},
		{respelled(`25.00`, `25.5`, `USD`, `JPY`), `amount: "25.5" has more than the 0 decimals of JPY`},
		{respelled(`25.00`, `25,00`), `amount: "25,00" is not a decimal number`},
		{respelled(`25.00`, `NaN`), `amount: "NaN" is not a decimal number`},
		{respelled(`25.00`, `-25`), `amount: "-25" is negative`},
		{respelled(`25.00`, `1e16`), `amount: "1e16" is too large`},
		{respelled(`25.00`, `4111111111111111.111`), `amount: "************1111.111"`},
		{respelled(`"25.00"`, `25,"amount_minor":25`), `amount_minor: "25" does not agree with amount`},
		{respelled(`"amount":"25.00"`, `"amount_minor":25.5`), `amount_minor: "25.5" is not a whole number`},
		{respelled(`{`, `{"order_amount":"0.001",`), `order_amount: `},
		{respelled(`{`, `{"duration_ms":"slow",`), `duration_ms: `},
		{respelled(`"attempt"`, `"settlement","fee_minor":"x"`), `fee_minor: `},
		{respelled(`USD`, `US$`), `currency: "US$" is not an ISO 4217`},
		{respelled(`"USD"`, `null`), "currency: is missing"},
		{respelled(at, ``), "at: is missing"},
		{respelled(at, `02/11/2026`), `at: "02/11/2026" is not an RFC 3339 time`},
		{respelled(at, `2026-11-02`), `at: "2026-11-02" is not an RFC 3339 time`},
		{respelled(at, `2026-02-30T10:00:00Z`), `at: `},
		{respelled(at, `2026-11-02T10:00:00`, `iberia`, `acme`), `at: "2026-11-02T10:00:00" has no offset`},
		{respelled(at, `2026-10-25T02:30:00`), `at: "2026-10-25T02:30:00" falls in a change of the clocks`},
		{respelled(at, `2026-03-29T02:30:00`), `at: "2026-03-29T02:30:00" falls in a change of the clocks`},
		{respelled(at, `1970-01-01T00:00:00Z`), `at: "1970-01-01T00:00:00Z" is not between`},
		{respelled(at, `2999-01-01T00:00:00Z`), `at: "2999-01-01T00:00:00Z" is not between`},
	} {
		if err := newDecoder(t).Decode([]byte(c.record), time.Time{}, new(reconcile.Event)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.200s\ngave %v, want %s", c.record, err, c.want)
		}
	}
}

func TestAReferenceSentAsANumberKeepsEveryDigit(t *testing.T) {
	var e reconcile.Event
	const digits = "98765432109876543210123"
	if err := newDecoder(t).Decode([]byte(respelled(`"007"`, digits)), time.Time{}, &e); err != nil || e.Reference != digits {
		t.Errorf("got %q and %v", e.Reference, err)
	}
}

func TestAnEventWithNoTimeBorrowsItsRecords(t *testing.T) {
	logged := time.UnixMilli(1800000000123)
	for says, wantBorrowed := range map[string]bool{`"outcome":"sent"`: false, `"status":"failed"`: true, `"type":"settlement"`: true} {
		var e reconcile.Event
		err := newDecoder(t).Decode([]byte(`{"provider":"a","reference":"1","amount":1,"currency":"EUR",`+says+`}`), logged, &e)
		if err != nil || e.At != reconcile.TimeOf(logged) || e.Borrowed != wantBorrowed {
			t.Errorf("%s gave %v, borrowed: %t, and %v", says, e.At, e.Borrowed, err)
		}
	}
}

func TestABankEntryNeedsNoProviderAndMayBeNegative(t *testing.T) {
	const entry = `{"type":"bank","amount":"-0.500","currency":"KWD","at":"2026-11-02","marks":"Ltcpazzs"}`
	var e reconcile.Event
	if err := newDecoder(t).Decode([]byte(entry), time.Time{}, &e); err != nil || string(decode.Encode(nil, &e)) != entry {
		t.Errorf("got %s and %v", decode.Encode(nil, &e), err)
	}
}

func TestDamagedRecordsAreRejectedOrReadBackUnchanged(t *testing.T) {
	random, decoder, accepted := rand.New(rand.NewPCG(1, 1)), newDecoder(t), 0
	const damage = "\"\\{}[]:,.-+eE019 tn\x00\xff\xc3"
	for original := range (traffic.Traffic{Seed: 1, Stories: 1000, FaultEvery: 3, Now: time.Unix(1800000000, 0)}).Events() {
		record := decode.Encode(nil, original)
		var e, again reconcile.Event
		if err := decoder.Decode(record, time.Time{}, &e); err != nil || e != *original {
			t.Fatalf("%s reads as %+v, with %v", record, e, err)
		}
		record[random.IntN(len(record))] = damage[random.IntN(len(damage))]
		if decoder.Decode(record, time.Time{}, &e) != nil {
			continue
		}
		accepted++
		if err := decoder.Decode(decode.Encode(nil, &e), time.Time{}, &again); err != nil || again != e {
			t.Fatalf("%s reads as %+v, and then as %+v, with %v", record, e, again, err)
		}
	}
	if accepted == 0 {
		t.Error("no damaged record was accepted, so nothing was read back")
	}
}

func TestMaskHidesCardsAndLeavesOtherNumbers(t *testing.T) {
	for text, want := range map[string]string{
		`"pan":4111111111111111,`:    `"pan":************1111,`,
		"4111-1111-1111-1111 12 29":  "****-****-****-1111 12 29",
		"order 12 3782 822463 10005": "order 12 **** ****** *0005",
		`{"client_secret": "pi_1_secret_2","body":"{\"creditCardToken\":\"a\"}","token":"cut`: `{"client_secret": "***","body":"{\"creditCardToken\":\"***\"}","token":"***`,
		`{"cvv": "123","CVC2":4567}`:        `{"cvv": "***","CVC2":***}`,
		"4111111111111112 at 1800000000124": "4111111111111112 at 1800000000124",
	} {
		if got := decode.Mask(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	decoder, record := newDecoder(b), []byte(plain)
	var e reconcile.Event
	for b.Loop() {
		if err := decoder.Decode(record, time.Time{}, &e); err != nil {
			b.Fatal(err)
		}
	}
}
