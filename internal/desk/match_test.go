package desk_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

const withAcme = "providers: {acme: {}}\n"

// batch is one line, on a day of November 2026.
func batch(name string, day int, amount string) string {
	return fmt.Sprintf(`{"type":"settlement","provider":"acme","category":"correction","batch":%q,"line":"1","at":"2026-11-%02d","amount":%q,"net":%q,"currency":"USD"}`,
		name, day, strings.TrimPrefix(amount, "-"), amount)
}

func entry(text string, day int, amount string) string {
	return fmt.Sprintf(`{"type":"bank","description":%q,"at":"2026-11-%02d","amount":%q,"currency":"USD"}`, text, day, amount)
}

func (o *office) ties(q desk.TieQuery) desk.TiePage {
	o.t.Helper()
	page, err := o.Ties(o.t.Context(), q)
	testbed.Check(o.t, err)
	return page
}

func (o *office) deposit(state, amount string) []string {
	o.t.Helper()
	ties := o.ties(desk.TieQuery{State: state, Text: amount}).Ties
	if len(ties) != 1 {
		o.t.Fatalf("%d ties have %s", len(ties), amount)
	}
	return []string{ties[0].Deposits[0].ID}
}

func (o *office) match(r desk.MatchRequest) desk.MatchOutcome {
	o.t.Helper()
	r.Preview = true
	preview, err := o.Match(o.t.Context(), r)
	testbed.Check(o.t, err)
	r.Preview, r.Expect = false, preview.Digest
	outcome, err := o.Match(o.t.Context(), r)
	testbed.Check(o.t, err)
	return outcome
}

func TestMatchingByHand(t *testing.T) {
	o := newOffice(t, withAcme)
	inEuros := strings.NewReplacer("USD", "EUR", `"line":"1"`, `"line":"2"`).Replace
	o.send(entry("Rent", 1, "-900.00"),
		batch("B1", 2, "870.00"), entry("ACME", 3, "845.00"),
		batch("B2", 9, "3000.00"), batch("B3", 10, "2000.00"), entry("ACME", 11, "4990.00"),
		batch("B4", 16, "77.00"), entry("A customer", 17, "77.00"), entry("Transfer", 17, "76.50"),
		batch("B5", 23, "12.00"), inEuros(batch("B5", 23, "13.00")), entry("A customer", 24, "12.00"))
	const (
		states   = "SELECT batch, state, matched_by FROM batches WHERE currency = 'USD'"
		findings = "SELECT kind, amount_at_risk FROM open_findings"
	)
	o.want(states, "B1 missing ", "B2 missing ", "B3 missing ", "B4 deposited amount", "B5 deposited amount")
	suggested := o.ties(desk.TieQuery{}).Suggestions
	if len(suggested) != 2 || len(suggested[0].Tie.Batches) != 2 || suggested[0].Tie.Difference != "-10.00" || suggested[1].Tie.Difference != "-25.00" {
		t.Fatalf("the suggestions are %+v", suggested)
	}

	several := o.match(desk.MatchRequest{Suggestion: suggested[0].ID})
	o.match(desk.MatchRequest{Batches: []string{"B1"}, Deposits: o.deposit("unknown", "845.00"), Note: "the bank's charge"})
	corrected := o.match(desk.MatchRequest{Batches: []string{"B4"}, Deposits: o.deposit(desk.StateUnlisted, "76.50"), Note: "the other is a customer's"})
	if len(corrected.Replaces) != 1 || corrected.Replaces[0].Deposited != "77.00" {
		t.Errorf("it replaces %+v", corrected.Replaces)
	}
	wrong := o.ties(desk.TieQuery{Text: "B5", Currency: "usd"}).Ties[0]
	o.match(desk.MatchRequest{Batches: []string{wrong.Batches[0].ID}, Deposits: []string{wrong.Deposits[0].ID}, Apart: true, Note: "a customer's"})
	if got := o.report("2026-11").Balances[1]; got.Deposits != "5911.50" {
		t.Errorf("a report just after the matches has %+v", got)
	}
	o.awaitRest()
	matched := []string{"B1 mismatched hand", "B2 mismatched hand", "B3 deposited hand", "B4 mismatched hand", "B5 missing "}
	o.want(states, matched...)
	o.want(findings, "deposit_mismatch 25", "deposit_mismatch 10", "deposit_mismatch 0.5", "missing_deposit 12")
	o.want("SELECT sum(expected), sum(deposited), sum(unexplained) FROM settlement_summary WHERE currency = 'USD'", "5959 5911.5 47.5")

	free, euros := o.deposit(desk.StateUnlisted, "77.00"), o.ties(desk.TieQuery{Currency: "EUR"}).Ties[0].Batches[0].ID
	for says, r := range map[string]desk.MatchRequest{
		"already decided":         {Batches: []string{"B1"}, Deposits: free},
		"more than one batch":     {Batches: []string{"B5"}, Deposits: free},
		"there is no batch":       {Batches: []string{"B6' OR 1"}, Deposits: free},
		"there is no deposit":     {Batches: []string{"B1"}, Deposits: []string{"2026-11-03/"}},
		"currencies are never":    {Batches: []string{euros}, Deposits: free},
		"there is no suggestion":  {Suggestion: suggested[1].ID},
		"at least one batch":      {Batches: []string{"B1"}},
		"needs a note":            {Batches: []string{wrong.Batches[0].ID}, Deposits: free},
		"changed since you looke": {Batches: []string{wrong.Batches[0].ID}, Deposits: free, Note: "why", Expect: several.Digest},
	} {
		if _, err := o.Match(t.Context(), r); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}

	// The decisions are in Kafka, so another database has them. There B4 is short by as much, for another cause.
	o.decide(resolving("booked", "B1", "B4"))
	_, err := o.Unmatch(t.Context(), desk.UnmatchRequest{ID: corrected.ID})
	testbed.Check(t, err)
	o.send(entry("Another transfer", 18, "76.50"))
	o.match(desk.MatchRequest{Batches: []string{"B4"}, Deposits: o.deposit(desk.StateUnlisted, "2026-11-18"), Note: "it was this one"})
	o.stop()
	o.DSN, o.Names.Group = servers.NewDSN(), o.Names.Group+"-again"
	o.start()
	o.awaitRest()
	o.want(states, matched...)
	_, err = o.Unmatch(t.Context(), desk.UnmatchRequest{ID: several.ID})
	testbed.Check(t, err)
	o.awaitRest()
	o.want(findings, "missing_deposit 3000", "missing_deposit 2000", "unknown_deposit 4990", "deposit_mismatch 0.5", "missing_deposit 12")
	if _, err := o.Unmatch(t.Context(), desk.UnmatchRequest{ID: several.ID}); !errors.Is(err, desk.ErrNotFound) {
		t.Errorf("undoing it twice gives %v", err)
	}

	// Another person's match, though it is dated later, lands between this one's checks and its record.
	slow, other := *o.Desk, o.As(reconcile.Author{Name: "analyst-2", Via: "token"})
	slow.Record = func(ctx context.Context, decisions []reconcile.Decision) error {
		if decisions[0].Verb == reconcile.VerbMatch {
			_, err := other.Match(ctx, desk.MatchRequest{Batches: []string{"B2"}, Deposits: free, Note: "first"})
			testbed.Check(t, err)
		}
		return o.Record(ctx, decisions)
	}
	if _, err := slow.Match(t.Context(), desk.MatchRequest{Batches: []string{"B3"}, Deposits: free, Note: "second"}); !errors.Is(err, desk.ErrConflict) {
		t.Errorf("the second gives %v", err)
	}
	o.awaitRest()
	var standing []string
	for _, m := range o.ties(desk.TieQuery{}).Matches {
		standing = append(standing, m.Tie.Batches[0].Name+" "+m.State)
	}
	testbed.SameLines(t, "the matches", standing, []string{"B1 applied", "B2 applied", "B4 applied", "B5 apart"})
}

func TestEachBatchHasItsOwnMoney(t *testing.T) {
	o := newOffice(t, withAcme)
	of := func(member, event string) string { return strings.Replace(event, "{", "{"+member+",", 1) }
	o.send(entry("Rent", 1, "-900.00"),
		of(`"merchant":"north"`, batch("7", 2, "100.00")), of(`"merchant":"south"`, batch("7", 2, "300.00")),
		`{"type":"batch","provider":"acme","merchant":"south","batch":"7","at":"2026-11-02","amount":"250.00","currency":"USD"}`,
		of(`"account":"a"`, batch("A", 16, "10.00")), of(`"account":"b"`, batch("B", 16, "1000.00")), entry("Transfer", 27, "11.00"), entry("Transfer", 30, "999.00"))
	o.match(desk.MatchRequest{Batches: []string{"A", "B"}, Deposits: append(o.deposit(desk.StateUnlisted, "11.00"), o.deposit(desk.StateUnlisted, "999.00")...), Note: "paid in two parts"})
	var deposits []string
	for _, b := range o.report("2026-11-27").Balances {
		deposits = append(deposits, b.Account+" "+string(b.Deposits))
	}
	testbed.SameLines(t, "the first day's deposits", deposits, []string{" 0.00", "a 10.00", "b 1.00"})
	o.want("SELECT findings, amount_at_risk FROM total_exposure", "3 400")
}
