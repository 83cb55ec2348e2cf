package desk_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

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
	o.send(event("back", 8, `"operation":"refund","original_reference":"left","outcome":"reversed"`))
	o.want(standing+" WHERE reference = 'left'", "left open 100   true")
}

func TestAResolvedTimeoutOpensAgainOnceTheCustomerIsKnownToHavePaid(t *testing.T) {
	o := newOffice(t, "")
	o.send(event("A", 0, `"outcome":"timeout"`))
	o.decide(resolving("timing", "A"))
	o.send(charge("A", 1))
	o.want("SELECT kind, action, reopened FROM open_findings", "orphaned_timeout book_payment true")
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

	o.stop()
	o.DSN, o.Names.Group = servers.NewDSN(), testbed.UniqueName()
	o.start()
	o.awaitRest()
	o.want("SELECT * FROM decisions", decisions...)
	o.want(standing, "A resolved 100 booked analyst-1 false", "B open 100   true", "C open 100   true")
	o.want("SELECT offset, reason FROM rejected", "3 it is not a decision: only Tieout may write to this topic")
}

func TestARefundThatBouncedUndoesAResolutionInANewDatabaseToo(t *testing.T) {
	o := newOffice(t, "")
	const ofOrder = `"outcome":"succeeded","order_id":"O"`
	o.send(append(doubleCharge("A"), event("B1", 0, ofOrder), event("B2", 0, ofOrder))...)
	refunds := func(second int, outcome string) (events []string) {
		for _, original := range []string{"A", "B2"} {
			events = append(events, event("back-"+original, second, fmt.Sprintf(`"operation":"refund","original_reference":%q,"outcome":%q`, original, outcome)))
		}
		return events
	}
	o.decide(desk.Request{Verb: reconcile.VerbResolve, Filter: desk.Filter{"status": {"open"}}, Reason: "refunded"})
	o.send(slices.Concat(refunds(7, "succeeded"), refunds(8, "reversed"))...)

	o.stop()
	o.DSN, o.Names.Group = servers.NewDSN(), testbed.UniqueName()
	o.start()
	o.awaitRest()
	o.want("SELECT kind, status, reopened FROM findings", "duplicate_charge open true", "duplicate_order open true")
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
