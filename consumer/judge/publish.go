package judge

import (
	"slices"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// publish brings the record in hand up to as much of a verdict as is proven, and returns the findings that it clears.
func (j *Judge) publish(id *reconcile.Identity, v *reconcile.Verdict, clock reconcile.Time) []reconcile.Published {
	r, isOrder := &j.record, id.Subject == reconcile.SubjectOrder
	heard, claiming := r.Heard, false
	if clock > j.batch.At { // an earlier owner's clock was ahead, so its proof would outrank news of coverage
		heard = max(heard, clock)
	}
	restsOn := func(account reconcile.AccountID) {
		known := j.standingOf(account)
		heard = max(heard, known.heard)
		claiming = claiming || known.Proofs.Claiming()
	}
	retriesOrder := v.OrderID != "" && (v.State == reconcile.StateSafeToRetry ||
		slices.ContainsFunc(v.Findings, func(f reconcile.Finding) bool { return f.Action == reconcile.ActionRetrySameReference }))
	switch {
	case retriesOrder: // any account may have paid it
		for account := range j.evidence.Coverage {
			restsOn(account)
		}
	case len(v.Findings) > 0 && isOrder:
		for payment := range r.Senders() {
			restsOn(payment.Identity().AccountID())
		}
	case !r.HasOnlyLinks():
		restsOn(id.AccountID())
	}
	if !claiming || len(v.Findings) == 0 && v.State != reconcile.StateSafeToRetry {
		return r.Publish(v, clock, heard)
	}

	if isOrder || retriesOrder { // a sweep finds a case only by its own account
		v.Deadline = max(clock, j.batch.At).Add(time.Millisecond)
	} else {
		v.Awaits |= 1 << reconcile.ProofClaimed
	}
	return r.Withhold(v, clock, heard)
}
