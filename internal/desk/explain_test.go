package desk_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func (o *office) explain(search desk.Search) (e desk.Explanation) {
	o.t.Helper()
	testbed.Await(o.t, "an explanation that is not behind", func() bool {
		var err error
		e, err = o.Explain(o.t.Context(), search)
		testbed.Check(o.t, err)
		return e.Stories[0].Payment.Retry.Ground != reconcile.GroundBehind
	})
	return e
}

func TestTheFirstLineSaysWhetherTheCustomerWasChargedTwice(t *testing.T) {
	o := newOffice(t, "providers: {agent: {customer_pays_first: true}}")
	const booked, timedOut = `"outcome":"succeeded"`, `"outcome":"timeout"`
	of := func(order, says string) string { return fmt.Sprintf(`"order_id":%q,%s`, order, says) }
	half := func(event string) string { return strings.Replace(event, "100.00", "50.00", 1) }
	const payout, line = `,"operation":"payout"`, `"type":"settlement","batch":"B1","line":"1"`
	refunds := func(original string) string {
		return fmt.Sprintf(`,"operation":"refund","original_reference":%q`, original)
	}
	events := slices.Concat(doubleCharge("refunding"), doubleCharge("partly"), doubleCharge("disputed"), doubleCharge("twice"), doubleCharge("refunded"), doubleCharge("resolved"), doubleCharge("voided"), denied("denied", ""), []string{
		event("back", 9, booked+refunds("refunded")), event("voided", 9, `"status":"reversed","provider_id":"ch_2"`),
		event("once", 0, booked), event("once", 1, `"status":"succeeded","provider_id":"tx_once","utr":"UTR123"`),
		event("unconfirmed", 0, booked), event("lost", 0, timedOut), event("declined", 0, `"outcome":"failed"`),
		event("parts", 0, booked), half(charge("parts", 3)), half(charge("parts", 4)),
		event("reversed", 0, `"outcome":"reversed"`), event("reversed", 1, `"status":"reversed"`),
		event("A1", 0, of("paid twice", booked)), event("A2", 1, of("paid twice", booked)),
		event("B1", 0, of("second try", `"outcome":"failed"`)), event("B2", 1, of("second try", booked)),
		event("C1", 0, of("in doubt", timedOut)), event("C2", 1, of("in doubt", booked)),
		event("D1", 0, of("unequal", booked)), half(event("D2", 1, of("unequal", booked))),
		event("E1", 0, of("split", booked+`,"order_amount":200`)), event("E2", 1, of("split", booked)),
		strings.Replace(event("cash", 0, `"outcome":"failed"`), "acme", "agent", 1),
		event("G1", 0, of("rivals", timedOut)), event("G1", 9, `"status":"not_found"`), event("G2", 1, of("rivals", timedOut)),
		event("H1", 0, of("one of them twice", `"outcome":"failed"`)), event("H2", 1, of("one of them twice", booked)), charge("H2", 5), charge("H2", 6),
		event("J1", 0, of("thrice", booked)), event("J2", 1, of("thrice", booked)), charge("J2", 7), charge("J2", 8),
		event("K1", 0, of("put right", booked)), event("K2", 1, of("put right", booked)), event("K3", 9, of("put right", booked+refunds("K2"))),
		event("L1", 0, of("going back", booked)), event("L2", 1, of("going back", booked)), event("L3", 9, `"outcome":"pending"`+refunds("L2")),
		event("lost refund", 9, timedOut+refunds("refunding")), half(event("half back", 9, booked+refunds("partly"))),
		event("disputed", 9, `"type":"settlement","category":"chargeback","provider_id":"ch_2"`),
		event("won back", 0, booked), event("won back", 9, `"type":"settlement","category":"chargeback"`),
		event("contested", 0, booked), event("contested", 1, `"status":"failed"`),
		event("undone", 0, booked), event("undone", 1, `"outcome":"reversed"`),
		strings.Replace(event("cash back", 0, `"outcome":"reversed"`), "acme", "agent", 1),
		event("paid out", 0, booked+payout), event("paid out", 1, `"status":"succeeded","provider_id":"po_1"`+payout), event("paid out", 2, `"status":"succeeded","provider_id":"po_2"`+payout),
		event("corrected", 0, booked), event("corrected", 8, line), half(event("corrected", 9, line)),
		event("shared", 0, booked), event("shared", 0, timedOut+`,"account":"shop"`),
	})
	for i := range desk.MostStories + 1 {
		events = append(events, event(fmt.Sprint("F", i), i, of("crowded", `"outcome":"failed"`)))
	}
	for i := range 300 {
		events = append(events, event("long", i, timedOut))
	}
	o.send(events...)
	o.decide(resolving("refunded", "resolved"))

	for text, want := range map[string]string{
		"twice":       "Charged twice: the provider put through 200.00 USD under one reference, and Tieout has seen no refund of the extra 100.00 USD.",
		"refunded":    "Charged twice: the provider put through 200.00 USD under one reference, and the excess has been refunded.",
		"resolved":    "Charged twice: the provider put through 200.00 USD under one reference, and Tieout has seen no refund of the extra 100.00 USD. That was resolved as refunded on ",
		"voided":      "Charged twice, and put right: the provider reversed 1, and 100.00 USD stands.",
		"back":        "Refunded once: 100.00 USD by our books, which the provider has not confirmed.",
		"once":        "Charged once: 100.00 USD.",
		"UTR123":      "Charged once: 100.00 USD.",
		"unconfirmed": "Charged once: 100.00 USD by our books, which the provider has not confirmed.",
		"parts":       "Charged once: 100.00 USD, in 2 parts.",
		"lost":        "Not known yet: this payment may or may not have gone through.",
		"denied":      "Not charged: this payment took nothing.",
		"declined":    "Not charged, by our books: they show this payment as failed, and the provider has not said.",
		"reversed":    "Not charged in the end: the provider reversed this payment.",
		"cash":        "Paid once, to us: the provider has not recorded this payment.",
		"A1":          "Charged twice: order paid twice was paid by 2 payments, for 200.00 USD in all, and Tieout has seen no refund of the extra 100.00 USD.",
		"paid twice":  "Charged twice: order paid twice was paid by 2 payments",
		"B1":          "Charged once: payment B1 took nothing, and order second try was paid by 1 payment, for 100.00 USD in all.",
		"C2":          "Charged once so far: order in doubt was paid by 1 payment, for 100.00 USD in all, and another may have gone through too.",
		"unequal":     "Perhaps charged twice: order unequal was paid by 2 payments that differ, and may have been paid in parts.",
		"split":       "Charged once, in parts: order split was paid by 2 payments, for 200.00 USD in all.",
		"H1":          "Charged twice: the provider put through 200.00 USD under reference H2, of the same order, and Tieout has seen no refund of the extra 100.00 USD.",
		"J2":          "Charged 3 times: the provider put through 200.00 USD under one reference, and Tieout has seen no refund of the extra 100.00 USD. Besides, order thrice was paid by 2 payments",
		"put right":   "Charged twice: order put right was paid by 2 payments, for 200.00 USD in all, and the excess has been refunded.",
		"L1":          "Charged twice: order going back was paid by 2 payments, for 200.00 USD in all, and Tieout has seen no refund of the extra 100.00 USD. Refund L3, for 100.00 USD, may be on its way.",
		"partly":      "Charged twice: the provider put through 200.00 USD under one reference, and 50.00 USD of the excess is not yet refunded.",
		"won back":    "Charged once: 100.00 USD by our books, which the provider has not confirmed. A chargeback has taken 100.00 USD back.",
		"contested":   "Not known: our books, the provider and its report disagree on whether this payment went through.",
		"undone":      "Not charged in the end, by our books: they show this payment as reversed, and the provider has not said so.",
		"cash back":   "Not charged in the end, by our books",
		"paid out":    "Paid out twice: the provider put through 200.00 USD under one reference, which is 100.00 USD too much.",
		"shared":      "2 payments match, which may be different people's. The most pressing is shared at acme/shop. Not known yet",
	} {
		if got := o.explain(desk.Search{Text: text}).Headline; !strings.HasPrefix(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}

	for text, want := range map[string]string{
		"twice":     "Refund the amount at risk, once.",
		"refunding": "Do not refund yet. Refund lost refund, for 100.00 USD, may be on its way.",
		"L1":        "Do not refund yet. Refund L3,",
		"disputed":  "Do not refund yet. A chargeback has taken 100.00 USD back.",
		"H1":        "See payment H2, of the same order,",
	} {
		if next := strings.Join(o.explain(desk.Search{Text: text}).Stories[0].Next, "\n"); !strings.Contains(next, want) {
			t.Errorf("%s: what to do lacks %q:\n%s", text, want, next)
		}
	}
	if s := o.explain(desk.Search{Text: "corrected"}).Stories[0]; !strings.Contains(s.Timeline[1].Summary, "replaces") || fmt.Sprint(s.Findings[0].Evidence) != "[2]" {
		t.Errorf("a line that was corrected: %+v", s)
	}

	resolved := o.explain(desk.Search{Text: "resolved"}).Stories[0]
	if f := resolved.Findings[0]; len(f.Decisions) != 1 || fmt.Sprint(f.Evidence, resolved.Next) != "[0 1 2] [Nothing needs doing.]" {
		t.Errorf("once resolved: %+v, and %q", f, resolved.Next)
	}
	o.decide(desk.Request{Verb: "reopen", Filter: desk.Filter{"reference": {"resolved"}}})
	for text, want := range map[string]bool{"twice": false, "refunding": true, "resolved": true} {
		f := o.explain(desk.Search{Text: text}).Stories[0].Findings[0]
		if f.MayBeRepaid != want || strings.HasPrefix(f.ToDo, "Refund the amount") == want {
			t.Errorf("%s: may_be_repaid is %t, and to do is %q", text, f.MayBeRepaid, f.ToDo)
		}
	}
	if s := o.explain(desk.Search{Text: "G1"}).Stories[0]; s.Findings[0].Action != "retry_same_reference" || len(s.Next) != 1 ||
		s.Next[0] != s.Findings[0].ToDo || !strings.HasPrefix(s.Next[0], "Do not send it again yet.") {
		t.Errorf("beside a payment in doubt: %+v, and %q", s.Findings, s.Next)
	}
	ofOrder := o.explain(desk.Search{Text: "A1"}).Stories[0].Findings[0]
	if e := o.explain(desk.Search{Text: strings.ToUpper(ofOrder.ID)}); len(e.Stories) != 2 || e.Stories[0].NamedBy != "finding" || e.Stories[0].Related[0].Relation != reconcile.SameOrder {
		t.Errorf("the order's finding names %+v", e.Stories)
	}
	if related := o.explain(desk.Search{Text: "refunded"}).Stories[0].Related; len(related) != 1 || related[0].Reference != "back" {
		t.Errorf("related are %+v", related)
	}
	if e := o.explain(desk.Search{Text: "shared", Provider: "ACME", Account: "shop"}); len(e.Stories) != 1 {
		t.Errorf("one account has %d stories", len(e.Stories))
	}
	if e := o.explain(desk.Search{Text: "crowded"}); len(e.Stories) != desk.MostStories || !e.More {
		t.Errorf("a crowded order has %d stories", len(e.Stories))
	}
	if s := o.explain(desk.Search{Text: "long"}).Stories[0]; len(s.Timeline) != 200 || s.StepsLeftOut != 100 || s.Timeline[199].At.Sub(anHourAgo).Seconds() != 299 {
		t.Errorf("a long timeline has %d steps, and leaves out %d", len(s.Timeline), s.StepsLeftOut)
	}
	for search, want := range map[desk.Search]error{{Text: "' OR 1 --"}: desk.ErrNotFound, {Text: "once", Provider: "other"}: desk.ErrNotFound, {Text: " "}: desk.ErrInvalid} {
		if _, err := o.Explain(t.Context(), search); !errors.Is(err, want) {
			t.Errorf("%+v gave %v", search, err)
		}
	}
}

func TestLinesWithNoReferenceAreToldWhereTheyNowBelong(t *testing.T) {
	o := newOffice(t, "providers: {acme: {since: 2020-01-01T00:00:00Z}}")
	refund := func(id string) string {
		return event("", 9, `"type":"settlement","operation":"refund","original_provider_id":"ch_1","provider_id":"`+id+`"`)
	}
	o.send(event("R1", 0, `"outcome":"succeeded"`), charge("R1", 1), refund("re_1"), refund("re_2"), event("", 9, `"type":"settlement","provider_id":"ch_2"`))
	var unclaimed []string
	testbed.Await(t, "the finding of a line that no payment has", func() bool {
		unclaimed = testbed.Rows(t, o.DB, "SELECT id FROM open_findings WHERE reference = 'ch_2'")
		return len(unclaimed) > 0
	})
	o.send(event("R2", 0, `"outcome":"succeeded"`), charge("R2", 2))

	for _, text := range []string{"R1", "re_2"} {
		s := o.explain(desk.Search{Text: text}).Stories[0]
		if f := s.Findings[0]; f.Kind != "over_refund" || fmt.Sprint(f.Evidence) != "[0 1 2 3]" || !strings.Contains(s.Timeline[3].Summary, "a refund of it") || s.Timeline[3].Source.Kind != "kafka" {
			t.Errorf("%s gave %+v", text, s)
		}
	}
	e, err := o.Explain(t.Context(), desk.Search{Text: unclaimed[0]})
	if err != nil || !strings.HasPrefix(e.Headline, "Not in our books, now cleared: ") {
		t.Errorf("once a payment has the line: %q, %v", e.Headline, err)
	}
}

func TestTheStatusChecksAreToldStraightOnClickHouse(t *testing.T) {
	policy, _ := lookups(t)
	o := newOffice(t, strings.Replace(policy, "[1000h]", "[1ms]", 1))
	o.produce(o.Names.Feed, event("open", 0, `"outcome":"timeout"`))
	served := awaitAdvice(t, o.Desk, atAcme("open"), reconcile.GroundParked)
	o.awaitRest()

	direct, err := service.OpenDesk(t.Context(), o.Settings())
	testbed.Check(t, err)
	defer direct.DB.Close() //nolint:errcheck // it was only read
	e, err := direct.Explain(t.Context(), desk.Search{Text: "open"})
	testbed.Check(t, err)
	s := e.Stories[0]
	if p := s.Payment; !p.Parked || p.Retry.Ground != reconcile.GroundParked || p.Retry.NextCheckAt == nil || !p.Retry.NextCheckAt.Equal(*served.Retry.NextCheckAt) {
		t.Errorf("got %+v, and the service gives %+v", p, served)
	}
	if s.Timeline[1].Type != "check" || s.Timeline[2].Result != "pending" {
		t.Errorf("the answer does not follow its question: %+v", s.Timeline)
	}
}

func TestEveryTermHasItsPlainWords(t *testing.T) {
	for _, list := range []struct {
		terms []string
		words map[string]desk.Wording
	}{{reconcile.Kinds, desk.KindWords}, {reconcile.Actions, desk.ActionWords}, {reconcile.States, desk.StateWords}} {
		for _, term := range list.terms {
			if w := list.words[term]; w.Title == "" || !strings.HasSuffix(w.Text, ".") {
				t.Errorf("%s is %+v", term, w)
			}
		}
	}
}
