package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// inactive is a check that is off, and how it is turned on.
type inactive struct{ what, why, fix string }

var noDeposits = inactive{
	reconcile.MissingDeposit.String(), "deposit_within: no bank statement reaches back to some payouts, or it is off", "import statements that go back as far as the reports",
}

// listInactive goes by the stored proofs and the sample together, as the service will once it has read the sample.
func (e *exam) listInactive(ctx context.Context, n *notes, history *sink.DB) {
	coverage, unbanked, isPartial := e.sample.prove()
	if history != nil {
		var err error
		if unbanked, err = addStored(ctx, history, coverage); err != nil {
			n.add(Warning, "mend what is reported under ClickHouse", "stored coverage is left out: %v", err)
		}
	} else if isPartial {
		n.note("this goes by the sample alone: other records may turn more checks on")
	}
	for _, a := range e.policy.Accounts {
		coverage.Note(a.ID, reconcile.NoProofs)
	}
	for _, f := range e.policy.Feeds {
		coverage.Note(f.Account, reconcile.NoProofs)
	}
	for _, w := range e.policy.Webhooks {
		coverage.Note(w.Account, reconcile.NoProofs)
	}

	accounts := map[inactive][]string{}
	for account := range coverage {
		for _, check := range inactiveIn(account, coverage, e.policy.Policy, unbanked[account]) {
			accounts[check] = append(accounts[check], account.String())
		}
	}
	for _, check := range slices.SortedFunc(maps.Keys(accounts), func(a, b inactive) int { return cmp.Compare(a.what+a.why, b.what+b.why) }) {
		n.add(Note, check.fix, "%s, in %s (%s)", check.what, words.Listed(slices.Sorted(slices.Values(accounts[check]))), check.why)
	}
	if len(coverage) == 0 {
		n.note("no provider account is known yet: each check starts with the first event that proves that it can be met")
	} else if len(accounts) == 0 {
		n.ok("every check is active in every account")
	}
}

func inactiveIn(account reconcile.AccountID, coverage reconcile.Coverage, policy *reconcile.Policy, isUnbanked bool) (checks []inactive) {
	for _, c := range coverage.Explain(account, policy) {
		check := inactive{c.Opens.String(), c.Check + ": " + c.Reason, fmt.Sprintf("give %s a value in the policy; under auto, it starts with the first such event", c.Check)}
		switch {
		case c.Active:
			continue
		case c.Check == "status":
			check.what, check.fix = "asking about timeouts", "add status to the provider in the policy"
		case c.Opens == 0:
			check.what, check.fix = "findings on payments that only the provider knows", "publish your attempts, or set since in the policy"
		}
		checks = append(checks, check)
	}
	if len(policy.For(account.Provider).Fees) == 0 {
		checks = append(checks, inactive{reconcile.FeeMismatch.String(), "fees: no schedule is set", "add fees to the provider in the policy"})
	}
	if isUnbanked {
		checks = append(checks, noDeposits)
	}
	return checks
}

// prove returns the sample's coverage, and the accounts with a payout that is not looked for at the bank.
func (s *sample) prove() (_ reconcile.Coverage, unbanked map[reconcile.AccountID]bool, isPartial bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range s.ledger.Judge(reconcile.TimeOf(time.Now())) {
	}
	unbanked = map[reconcile.AccountID]bool{}
	for _, b := range s.ledger.Tied().Batches {
		unbanked[b.AccountID] = unbanked[b.AccountID] || b.Standing == reconcile.Unchecked
	}
	return maps.Clone(s.ledger.Coverage()), unbanked, s.isPartial
}

func addStored(ctx context.Context, db *sink.DB, coverage reconcile.Coverage) (unbanked map[reconcile.AccountID]bool, err error) {
	testimony, _, err := db.Coverage(ctx, 0)
	if err != nil {
		return nil, err
	}
	evidence := reconcile.NewEvidence(func(reconcile.AccountID) {})
	for witness, proofs := range testimony {
		evidence.Note(witness, proofs)
	}
	for account, proofs := range evidence.Coverage {
		coverage.Note(account, proofs)
	}
	var account reconcile.AccountID
	unbanked = map[reconcile.AccountID]bool{}
	return unbanked, db.Query(ctx, "SELECT DISTINCT provider, account FROM batches WHERE state = ?", []any{string(reconcile.Unchecked)},
		[]any{&account.Provider, &account.Account}, func() error {
			unbanked[account] = true
			return nil
		})
}
