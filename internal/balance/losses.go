package balance

import "github.com/tieout/tieout/reconcile"

// Loss is what one finding has written off, or one payment.
type Loss struct {
	// InBalance is positive for money that was owed to us.
	AtRisk, InBalance reconcile.Amount
}

// Losses holds what is written off of one payment in one currency, by finding.
type Losses map[string]Loss

// Set changes a finding's loss, and returns how that changes the payment's. Its money counts once, at its largest finding.
func (l Losses) Set(finding string, loss Loss) (change Loss) {
	before := l.largest()
	l[finding] = loss
	after := l.largest()
	return Loss{after.AtRisk.Minus(before.AtRisk), after.InBalance.Minus(before.InBalance)}
}

func (l Losses) largest() (most Loss) {
	for _, loss := range l {
		if loss.AtRisk.Exceeds(most.AtRisk) {
			most.AtRisk = loss.AtRisk
		}
		if size(loss.InBalance).Exceeds(size(most.InBalance)) {
			most.InBalance = loss.InBalance
		}
	}
	return most
}

// Undone returns the change that takes l back.
func (l Loss) Undone() Loss { return Loss{negated(l.AtRisk), negated(l.InBalance)} }
