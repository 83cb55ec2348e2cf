package desk_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

// decide previews a request, and then makes it.
func (o *office) decide(r desk.Request) desk.Outcome {
	o.t.Helper()
	r.Preview = true
	preview, err := o.Decide(o.t.Context(), r)
	testbed.Check(o.t, err)
	r.Preview, r.Expect = false, preview.Digest
	outcome, err := o.Decide(o.t.Context(), r)
	testbed.Check(o.t, err)
	return outcome
}

func resolving(reason reconcile.Reason, references ...string) desk.Request {
	return desk.Request{Verb: reconcile.VerbResolve, Filter: desk.Filter{"reference": references}, Reason: reason, Note: "see ticket 7"}
}

// startAnew fills a new database, under a new group.
func (o *office) startAnew() {
	o.stop()
	o.DSN, o.Names.Group = servers.NewDSN(), testbed.UniqueName()
	o.start()
	o.awaitRest()
}

const standing = "SELECT reference, status, amount_at_risk, reason, resolved_by, reopened FROM findings"

func TestAResolutionHoldsUntilMoreIsAtRisk(t *testing.T) {
	o := newOffice(t, "")
	o.send(slices.Concat(doubleCharge("same"), doubleCharge("more"), doubleCharge("again"), doubleCharge("left"))...)
	if got := o.decide(resolving("refunded", "same", "more", "again")); got.Count != 3 || got.AtRisk[0] != (desk.Total{Currency: "USD", Amount: "300.00", Count: 3}) {
		t.Errorf("the outcome is %+v", got)
	}
	o.want("SELECT reference FROM open_findings", "left")
	o.want("SELECT count() FROM findings WHERE resolved_at BETWEEN opened_at AND now64()", "3")

	o.send(charge("same", 2), event("same", 9, `"outcome":"already_recorded"`), charge("more", 3), event("again", 5, `"status":"reversed","provider_id":"ch_2"`))
	o.want(standing, "same resolved 100 refunded analyst-1 false", "more open 200   true", "again cleared 100 refunded analyst-1 false", "left open 100   false")

	o.decide(resolving("refunded", "left"))
	o.send(event("back", 7, `"operation":"refund","original_reference":"left","outcome":"succeeded"`), charge("again", 6))
	o.want(standing+" WHERE reference IN ('again', 'left')", "again open 100   true", "left cleared 100 refunded analyst-1 false")
	if got := o.decide(desk.Request{Verb: reconcile.VerbReopen, Filter: desk.Filter{"resolved_as": {"refunded"}, "reference": {"left"}}}); got.Skipped != 1 {
		t.Errorf("reopening what has cleared came to %+v", got)
	}
	o.send(event("back", 8, `"operation":"refund","original_reference":"left","outcome":"reversed"`))
	o.want(standing+" WHERE reference = 'left'", "left open 100   true")
}

func TestAResolutionEndsWhenTheSameAmountIsAtRiskForAnotherCause(t *testing.T) {
	o := newOffice(t, withAcme)
	const booked, ofOrder, captured = `"outcome":"succeeded"`, `"outcome":"succeeded","order_id":"O"`, `"status":"succeeded","provider_id":"p","capture_id":`
	refund := func(original string, second int, outcome string) string {
		return event("back-"+original, second, fmt.Sprintf(`"operation":"refund","original_reference":%q,"outcome":%q`, original, outcome))
	}
	of := func(amount, event string) string { return strings.Replace(event, "100.00", amount, 1) }
	settled := func(reference, id, amount string) string {
		return line(reference, "", anHourAgo.UTC().Format(time.DateOnly), amount, `,"line":"`+id+`"`)
	}
	o.send(slices.Concat(doubleCharge("declined"), doubleCharge("bounced"), doubleCharge("swapped"), []string{
		event("O1", 0, ofOrder), event("O2", 0, ofOrder),
		event("reused", 0, booked), of("70.00", event("reused", 1, `"outcome":"reference_conflict"`)),
		event("denied", 0, booked), event("denied", 1, `"status":"not_found"`),
		event("went back", 0, `"outcome":"timeout"`), charge("went back", 1),
		event("overpaid", 0, booked), of("90.00", event("overpaid", 1, captured+`"a"`)),
		event("polled", -9e5, `"outcome":"pending"`),
		event("less short", 0, booked), charge("less short", 1), settled("less short", "b", "90.00"),
	})...)
	o.decide(desk.Request{Verb: reconcile.VerbResolve, Filter: desk.Filter{"status": {"open"}}, Reason: "refunded"})
	o.send(refund("declined", 7, "failed"), refund("O2", 7, "succeeded"), refund("O2", 8, "reversed"),
		refund("bounced", 7, "succeeded"), refund("bounced", 8, "reversed"),
		charge("swapped", 3), event("swapped", 5, `"status":"reversed","provider_id":"ch_2"`),
		of("60.00", event("reused", 9, `"outcome":"reference_conflict"`)),
		event("denied", 9, `"status":"failed"`), event("polled", 9, `"outcome":"pending"`),
		event("went back", 9, `"status":"reversed","provider_id":"ch_1"`),
		of("15.00", event("overpaid", 2, captured+`"b"`)), settled("less short", "d", "5.00"))
	wantStanding := func(lessShort string) {
		o.want("SELECT concat(reference, order_id), action, amount_at_risk, status FROM findings WHERE status != 'cleared'",
			"declined refund 100 open", "bounced refund 100 open", "swapped refund 100 open", "O refund 100 open", "reused investigate 60 open",
			"denied reverse_booking 100 open", "went back mark_failed 0 open", "overpaid investigate 5 open",
			"polled investigate 100 resolved", "less short chase_provider 5 "+lessShort)
	}
	wantStanding("resolved")
	o.startAnew()
	wantStanding("open") // it cannot tell what the second line did
}

func TestAResolvedTimeoutOpensAgainOnceTheCustomerIsKnownToHavePaid(t *testing.T) {
	o := newOffice(t, "")
	o.send(event("A", 0, `"outcome":"timeout"`))
	o.decide(resolving("timing", "A"))
	o.send(charge("A", 1))
	o.want("SELECT kind, action, reopened FROM open_findings", "orphaned_timeout book_payment true")
	o.send(event("A", 2, `"status":"reversed","provider_id":"ch_1"`))
	o.want("SELECT action, reopened FROM open_findings", "mark_failed true")
}

func TestEveryDecisionIsKeptWithItsAuthor(t *testing.T) {
	o := newOffice(t, "")
	o.send(doubleCharge("A")...)
	one := desk.Filter{"reference": {"A"}}
	o.decide(desk.Request{Verb: reconcile.VerbAssign, Filter: one, Assignee: "me"})
	o.decide(desk.Request{Verb: reconcile.VerbComment, Filter: one, Note: "card 4242 4242 4242 4242 ?'\\"})
	o.decide(resolving("Provider corrected", "A"))
	o.decide(desk.Request{Verb: reconcile.VerbReopen, Filter: one})
	o.want("SELECT status, assignee, reason, reopened FROM open_findings", "open analyst-1  true")

	page, err := o.Findings(t.Context(), desk.Query{Filter: desk.Filter{"assignee": {"me"}}})
	testbed.Check(t, err)
	dossier, err := o.Finding(t.Context(), page.Findings[0].ID)
	testbed.Check(t, err)
	var story []string
	for _, n := range dossier.Decisions {
		story = append(story, strings.Join([]string{n.Name, n.Via, string(n.Verb), string(n.Reason), string(n.AtRisk)}, " "))
	}
	if want := []string{"analyst-1 token assign  100.00", "analyst-1 token comment  100.00", "analyst-1 token resolve provider_corrected 100.00", "analyst-1 token reopen  100.00"}; !slices.Equal(story, want) {
		t.Errorf("the decisions are %q", story)
	}
	if note := dossier.Decisions[1].Note; strings.Contains(note, "4242 4242 4242") || !strings.HasSuffix(note, ` ?'\`) {
		t.Errorf("the comment is %q", note)
	}
}

func TestDecisionsOutlastTheDatabaseAndTheGroup(t *testing.T) {
	o := newOffice(t, "")
	o.send(slices.Concat(doubleCharge("A"), doubleCharge("B"), doubleCharge("C"))...)
	o.decide(resolving("booked", "A", "B", "C"))
	o.send(event("C", 5, `"status":"reversed","provider_id":"ch_2"`))
	o.send(charge("C", 6), event("A", 9, `"outcome":"already_recorded"`))
	o.produce(o.Names.Decisions(), `{"verb":"resolve"}`)
	o.decide(desk.Request{Verb: reconcile.VerbReopen, Filter: desk.Filter{"reference": {"B"}}})
	decisions := testbed.Rows(t, o.DB, "SELECT * FROM decisions")

	o.startAnew()
	o.want("SELECT * FROM decisions", decisions...)
	o.want(standing, "A resolved 100 booked analyst-1 false", "B open 100   true", "C open 100   true")
	o.want("SELECT offset, reason FROM rejected", "3 it is not a decision: only Tieout may write to this topic")
}

func TestAWriteOffCanNeedASecondPerson(t *testing.T) {
	o := newOffice(t, "write_offs_need_approval: true")
	o.send(doubleCharge("A")...)
	if first, second := o.decide(resolving("written_off", "A")), o.decide(resolving("written_off", "A")); first.Proposed != 1 || second.Skipped != 1 || second.Recorded {
		t.Errorf("one person's two tries came to %+v and %+v", first, second)
	}
	o.want("SELECT proposed_by FROM open_findings", "analyst-1")
	o.decide(desk.Request{Verb: reconcile.VerbReopen, Filter: desk.Filter{"write_off": {"proposed"}}})
	o.want("SELECT proposed_by, reopened FROM open_findings", " false")
	o.decide(resolving("written_off", "A"))
	o.Desk = o.As(reconcile.Author{Name: "analyst-2", Via: "token"})
	o.decide(resolving("written_off", "A"))
	o.want(standing, "A resolved 100 written_off analyst-2 false")
}

func TestADecisionNeverLandsOnAnothersUnseen(t *testing.T) {
	o := newOffice(t, "write_offs_need_approval: true")
	o.send(doubleCharge("A")...)
	other := o.As(reconcile.Author{Name: "analyst-2", Via: "token"})
	previewed := func(r desk.Request) desk.Request {
		r.Preview = true
		preview, err := other.Decide(t.Context(), r)
		testbed.Check(t, err)
		r.Preview, r.Expect = false, preview.Digest
		return r
	}
	for _, r := range []desk.Request{resolving("written_off", "A"), {Verb: reconcile.VerbAssign, Filter: desk.Filter{"reference": {"A"}}, Assignee: "me"}} {
		stale := previewed(r)
		o.decide(r)
		if outcome, err := other.Decide(t.Context(), stale); !errors.Is(err, desk.ErrConflict) {
			t.Errorf("a second %s came to %+v, %v", r.Verb, outcome, err)
		}
	}

	var (
		all      sync.WaitGroup
		recorded atomic.Int32
	)
	r := previewed(resolving("refunded", "A"))
	for range 4 {
		all.Go(func() {
			if outcome, _ := other.Decide(t.Context(), r); outcome.Recorded {
				recorded.Add(1)
			}
		})
	}
	if all.Wait(); recorded.Load() != 1 {
		t.Errorf("of four at once, %d were recorded", recorded.Load())
	}
}

func TestARequestThatIsRefusedRecordsNothing(t *testing.T) {
	o := newOffice(t, "")
	o.send(doubleCharge("A")...)
	stale := resolving("test", "A")
	stale.Preview = true
	preview, err := o.Decide(t.Context(), stale)
	testbed.Check(t, err)
	stale.Preview, stale.Expect = false, preview.Digest
	o.send(charge("A", 3))

	id := desk.Filter{"id": {preview.Findings[0].ID}}
	for says, c := range map[string]struct {
		request desk.Request
		kind    error
	}{
		"have changed":        {stale, desk.ErrConflict},
		"needs a preview":     {resolving("test", "A"), desk.ErrInvalid},
		"or give a filter":    {resolving("test"), desk.ErrInvalid},
		"would pick every":    {desk.Request{Verb: "resolve", Reason: "test", Preview: true, Filter: desk.Filter{"provider": {"acme"}, "reference": {""}}}, desk.ErrInvalid},
		"has no values":       {desk.Request{Verb: "resolve", Reason: "test", Preview: true, Filter: desk.Filter{"provider": {"acme"}, "reference": {}}}, desk.ErrInvalid},
		"choose from timing":  {desk.Request{Verb: "resolve", Filter: id, Reason: "because"}, desk.ErrInvalid},
		"needs a note":        {desk.Request{Verb: "resolve", Filter: id, Reason: "written_off"}, desk.ErrInvalid},
		"longer than 2,000":   {desk.Request{Verb: "comment", Filter: id, Note: strings.Repeat("é", 2001)}, desk.ErrInvalid},
		"say to whom":         {desk.Request{Verb: "assign", Filter: id}, desk.ErrInvalid},
		"choose from resolve": {desk.Request{Verb: "sign", Filter: id}, desk.ErrInvalid},
		`no finding "x"`:      {desk.Request{Verb: "resolve", Reason: "test", Filter: desk.Filter{"id": {id["id"][0], "x"}}}, desk.ErrNotFound},
		`no filter "providr"`: {desk.Request{Verb: "resolve", Reason: "test", Filter: desk.Filter{"providr": {"acme"}}}, desk.ErrInvalid},
	} {
		if _, err := o.Decide(t.Context(), c.request); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	if _, err := o.As(reconcile.Author{}).Decide(t.Context(), desk.Request{Verb: "resolve", Reason: "test", Filter: id}); !errors.Is(err, desk.ErrForbidden) {
		t.Errorf("a reader got %v", err)
	}
	o.want("SELECT count() FROM decisions", "0")
}

func TestADecisionMadeSinceTheBackupIsThereAfterARestore(t *testing.T) {
	o := newOffice(t, "")
	o.send(slices.Concat(doubleCharge("A"), doubleCharge("B"))...)
	o.decide(resolving("booked", "A"))
	database := o.DSN[strings.LastIndex(o.DSN, "/")+1:]
	o.stop()
	server := testbed.OpenDB(t, servers.NewDSN())
	testbed.Check(t, server.Exec(t.Context(), fmt.Sprintf("BACKUP DATABASE %s TO File('%[1]s')", database)))

	o.start()
	o.decide(resolving("booked", "B"))
	o.stop()
	testbed.Check(t, server.Exec(t.Context(), "DROP DATABASE "+database+" SYNC"))
	testbed.Check(t, server.Exec(t.Context(), fmt.Sprintf("RESTORE DATABASE %s FROM File('%[1]s')", database)))
	o.start()
	o.awaitRest()
	o.want(standing, "A resolved 100 booked analyst-1 false", "B resolved 100 booked analyst-1 false")
}
