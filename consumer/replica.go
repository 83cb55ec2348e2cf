package consumer

import (
	"context"

	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/reconcile"
)

// StoredUntil returns a time before which all input has been judged and stored, by every replica, or zero.
func (p *Pipeline) StoredUntil() reconcile.Time {
	prover := p.proving.Load()
	if prover == nil {
		return 0
	}
	prover.mu.Lock()
	defer prover.mu.Unlock()
	return prover.storedUntil
}

// AwaitStored returns such a time that is later than after, unless ctx ends first.
func (p *Pipeline) AwaitStored(ctx context.Context, after reconcile.Time) (reconcile.Time, bool) {
	prover := p.proving.Load()
	if prover == nil {
		return 0, false
	}
	stored, isStored := prover.awaitStored(ctx, after)
	if !isStored {
		return 0, false
	}
	// Commits outlast a restore of the database, which the judges may have yet to notice.
	prover.mu.Lock()
	heard := prover.heard
	prover.mu.Unlock()
	holds, err := p.Store.Holds(ctx, heard.receipts())
	return stored, holds && err == nil
}

// Ask asks a payment's provider about it now, and returns once the answer is published or ctx ends.
func (p *Pipeline) Ask(ctx context.Context, key reconcile.Key, r reconcile.Request) status.Result {
	return p.checker.Ask(ctx, key, r)
}

// shareRates gives a replica with no partitions the share of one, for the checks that it is asked to make.
func (p *Pipeline) shareRates(partitions int) {
	p.checker.SetShare(float64(max(partitions, 1)) / float64(p.FactsPartitions))
}
