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
	return stored, isStored && prover.confirm(ctx, stored)
}

// confirm reports whether the store holds what the judges have committed: commits outlast a restore,
// which the judges may have yet to notice. It asks once for each time, however many wait.
func (p *prover) confirm(ctx context.Context, stored reconcile.Time) bool {
	p.confirming.Lock()
	defer p.confirming.Unlock()
	if stored <= p.confirmedUntil {
		return true
	}
	p.mu.Lock()
	heard := p.heard
	p.mu.Unlock()
	ctx, cancel := lingering(ctx)
	defer cancel()
	if holds, err := p.Store.Holds(ctx, heard.receipts()); err != nil || !holds {
		return false
	}
	p.confirmedUntil = stored
	return true
}

// CanAsk reports whether Ask has a client for a request.
func (p *Pipeline) CanAsk(key reconcile.Key, r reconcile.Request) bool {
	return p.checker.CanAsk(key, r)
}

// Ask asks a payment's provider about it now, and returns once the answer is published or ctx ends.
func (p *Pipeline) Ask(ctx context.Context, key reconcile.Key, r reconcile.Request) status.Result {
	return p.checker.Ask(ctx, key, r)
}

// shareRates gives a replica with no partitions the share of one, for the checks that it is asked to make.
func (p *Pipeline) shareRates(partitions int) {
	p.checker.SetShare(float64(max(partitions, 1)) / float64(p.FactsPartitions))
}
