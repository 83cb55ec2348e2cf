package judge_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// oracle knows what was published and when, and judges that with a Ledger.
type oracle struct {
	published []publication
	// vouched holds the advice that has been checked.
	vouched map[advice]bool
}

type publication struct {
	*reconcile.Event
	at reconcile.Time
}

// advice is one action of one opening of a finding, or a payment's first safe_to_retry.
type advice struct {
	id       string
	action   reconcile.Action
	openedAt reconcile.Time
}

func nameOf(key reconcile.Key) string {
	id := key.Identity()
	return fmt.Sprintf("%c:%s:%s:%s", id.Subject, id.Operation, id.Provider, id.Reference+id.Qualifier)
}

func (o *oracle) ledger(prefix int, policy *reconcile.Policy) *reconcile.Ledger {
	ledger := reconcile.NewLedger(policy)
	for _, p := range o.published[:prefix] {
		ledger.Add(p.Event)
	}
	ledger.Judge(0) // completes its coverage
	return ledger
}

// wasTrue reports whether something holds of a case at a time, for some prefix of the input that has all that was published before then.
func (o *oracle) wasTrue(key reconcile.Key, policy *reconcile.Policy, at reconcile.Time, holds func(*reconcile.Verdict) bool) bool {
	for prefix := len(o.published); prefix > 0; prefix-- {
		for judged, v := range o.ledger(prefix, policy).Judge(at) {
			if judged == key && holds(v) {
				return true
			}
		}
		if o.published[prefix-1].at < at {
			break
		}
	}
	return false
}

// witness looks at an insert as it is applied, whether or not its rows will stand.
func (s *simulation) witness(by *tenant, table string, b *reconcile.Batch) {
	for _, e := range b.Entries {
		var r reconcile.Record
		s.check(r.Load(e.Record))
		if table == findingRows {
			s.witnessFindings(by, &e, r.JudgedAt)
		}
		if given := (advice{id: string(e.Key)}); e.State == reconcile.StateSafeToRetry && !s.vouched[given] {
			if s.vouched[given] = true; !s.wasTrue(e.Key, by.terms, r.JudgedAt, func(v *reconcile.Verdict) bool { return v.State == e.State }) {
				s.fail("%s was never safe to retry as of %s", nameOf(e.Key), r.JudgedAt)
			}
		}
		if table != proofRows && (table != findingRows || len(e.Open)+len(e.Cleared) > 0) {
			s.note("%d writes %s of %s: version %x, as of %s, %s, open %v, cleared %v, deadline %s, terms %x",
				by.name, table, nameOf(e.Key), e.Version, r.JudgedAt, e.State, kinds(e.Open), kinds(e.Cleared), e.Deadline, e.Terms)
		}
	}
}

func kinds(findings []reconcile.Published) (all []reconcile.Kind) {
	for _, f := range findings {
		all = append(all, f.Kind)
	}
	return all
}

func (s *simulation) witnessFindings(by *tenant, e *reconcile.Entry, at reconcile.Time) {
	for _, f := range e.Open {
		given := advice{f.ID(e.Key), f.Action, f.OpenedAt}
		retryWithdrawn := f.Action == reconcile.ActionCheckStatus && s.vouched[advice{given.id, reconcile.ActionRetrySameReference, f.OpenedAt}]
		if s.vouched[given] || retryWithdrawn {
			continue
		}
		s.vouched[given] = true
		if !slices.ContainsFunc(s.proven, func(pr proof) bool { return pr.at == at }) {
			s.fail("%s of %s opened as of %s, which was never proven", f.Kind, nameOf(e.Key), at)
		}
		if !s.wasTrue(e.Key, by.terms, at, func(v *reconcile.Verdict) bool {
			return slices.ContainsFunc(v.Findings, func(g reconcile.Finding) bool { return g.ID(e.Key) == given.id && g.Action == f.Action })
		}) {
			s.fail("%s (%s) of %s was never true as of %s", f.Kind, f.Action, nameOf(e.Key), at)
		}
	}
}

func stateLines(key reconcile.Key, e *reconcile.Entry) []string {
	if e.State == 0 && e.Posted == "" {
		return nil
	}
	return []string{fmt.Sprintf("%s is %s %x %q", nameOf(key), e.State, e.Posted, e.Batches)}
}

func findingLine(key reconcile.Key, f reconcile.Finding) string {
	return fmt.Sprintf("%s has %v", nameOf(key), f)
}

// compareWithLedger leaves out batches and deposits, which are the tie-out's.
func (s *simulation) compareWithLedger() {
	var got, want []string
	for key, v := range s.ledger(len(s.published), s.policy).Judge(s.now) {
		var e reconcile.Entry
		new(reconcile.Batch).SetVerdict(&e, v)
		want = append(want, stateLines(key, &e)...)
		for _, f := range v.Findings {
			if !key.IsMovement() {
				want = append(want, findingLine(key, f))
			}
		}
	}
	for _, e := range s.store.payments {
		got = append(got, stateLines(e.Key, &e)...)
	}
	for _, v := range s.store.shown(everyPartition, "") {
		got = append(got, findingLine(v.Key, v.Shown.Finding))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		s.fail("at rest, the store has\n\t%s\nand the ledger\n\t%s", lacking(got, want), lacking(want, got))
	}
}

// lacking lists the lines that others has fewer of.
func lacking(lines, others []string) string {
	lines = slices.Clone(lines)
	for _, other := range others {
		if i := slices.Index(lines, other); i >= 0 {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return strings.Join(lines, "\n\t")
}
