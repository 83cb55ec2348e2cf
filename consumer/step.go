package consumer

import (
	"context"
	"maps"
	"time"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/reconcile"
)

// step is one that has been judged, with what is to be said of it once it is stored.
type step struct {
	judge.Stats
	began       time.Time
	polled      polled
	echoes      echoes
	judgedUntil reconcile.Time
}

// step judges what was gathered. In a backlog it is stored while the next is judged, and committed after that.
func (l *loop) step(ctx context.Context, isBehind bool) error {
	pr, isProven := l.prover.provenAt(l.read)
	if l.judge == nil {
		l.metrics.observeProgress(pr.at, false)
		l.release(ctx)
		return nil
	}
	if isProven && pr.at > l.assignedAt {
		l.judge.Prove(pr.at, !maps.Equal(pr.target, l.provenEnds))
		l.provenEnds = pr.target
	}
	began := time.Now()
	stats, err := l.judge.Step(ctx)
	if err == nil && l.unstored != nil {
		err = l.finish(ctx, l.unstored)
	}
	if err != nil {
		return err
	}
	if l.echoes.note(stats.DeepestHop); stats.Cases > 0 {
		l.lastWrite = began
	}
	this := &step{stats, began, l.polled(), l.echoes, l.judge.JudgedUntil()}
	if l.unstored = this; isBehind && !l.rebalanceWaits.Load() {
		return nil
	}

	if err := l.judge.AwaitStored(ctx); err != nil {
		return err
	}
	l.unstored = nil
	defer l.client.AllowRebalance()
	l.rebalanceWaits.Store(false)
	return l.finish(ctx, this)
}

// finish commits a step that is stored.
func (l *loop) finish(ctx context.Context, s *step) error {
	if s.Cases > 0 {
		l.receipt = s.Receipt
		l.Log.Debug("step", "messages", s.Messages, "cases", s.Cases, "cache_misses", s.Loaded, "took", time.Since(s.began))
		l.metrics.observeStep(s.Stats, time.Since(s.began))
	}
	if l.metrics.observeProgress(s.judgedUntil, l.judge.Rejudging()); l.Clock.Now() > max(s.judgedUntil, l.assignedAt).Add(lateAfter) {
		l.lateness.Do(func() { l.Log.Warn("behind: no finding opens until the input is read", "unread", l.prover.holdUp()) })
	}
	if err := l.checkReceipt(ctx); err != nil {
		return err
	}
	l.commit(s.echoes.onCommits(ctx, l.receipt), s.polled)
	return nil
}
