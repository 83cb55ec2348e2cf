package consumer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/internal/health"
)

// errRestart ends a run of the consumers, so that the logs can be looked at afresh.
var errRestart = errors.New("the topics or their offsets have changed")

// storeError marks a fault as ClickHouse's, in work that uses both servers.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

const watchLogsEvery = 2 * time.Second

// prepare makes the offsets fit the store, and returns the gaps that are left. It fails only once ctx ends.
func (p *Pipeline) prepare(ctx context.Context, admin *kadm.Client) (gaps, error) {
	for {
		limited, cancel := lingering(ctx)
		found, err := p.tryToPrepare(limited, admin)
		if cancel(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if p.reportOnLogs(err); err == nil {
			return found, nil
		}
		health.Sleep(ctx, 200*time.Millisecond)
	}
}

func (p *Pipeline) tryToPrepare(ctx context.Context, admin *kadm.Client) (gaps, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	l, err := p.readLogs(ctx, admin)
	if err != nil {
		return nil, err
	}
	seeks, err := p.Store.Seeks(ctx)
	if err != nil {
		return nil, storeError{err}
	}
	if len(seeks) > 0 {
		return nil, cmp.Or(p.seek(ctx, admin, seeks), errRestart)
	}
	holds, err := p.Store.Holds(ctx, l.heard.receipts())
	if err != nil {
		return nil, storeError{err}
	}
	if !holds || p.wasRestored.Load() {
		p.hasSeenRestore = true
		err := p.rewind(ctx, &l)
		p.wasRestored.Store(err != nil)
		return nil, cmp.Or(err, errRestart)
	}
	// A finding that was resolved must not be shown as open while a restored or new database is filled.
	if err := p.newDecisionReader(admin).catchUp(ctx); err != nil {
		return nil, err
	}
	return l.gaps(p.Names), p.recordNewLogs(ctx, &l)
}

func (p *Pipeline) reportOnLogs(err error) {
	var ofKafka, ofStore error
	if fault, isStores := errors.AsType[storeError](err); isStores {
		ofStore = fault
	} else if !errors.Is(err, errRestart) {
		ofKafka = err
	}
	p.Health.Report(health.Task{Server: health.Kafka, Doing: "looking for gaps"}, ofKafka)
	p.Health.Report(health.Task{Server: health.ClickHouse, Doing: "looking for gaps"}, ofStore)
}

// watchLogs returns errRestart if a gap has opened or closed, or offsets are to be moved.
func (p *prover) watchLogs(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	defer func() { p.reportOnLogs(err) }()
	seeks, err := p.Store.Seeks(ctx)
	if err != nil {
		return storeError{err}
	}
	l, err := p.readLogs(ctx, p.admin)
	if err != nil {
		return err
	}
	found := l.gaps(p.Names)
	if len(seeks) > 0 || !slices.Equal(slices.Sorted(maps.Keys(found)), slices.Sorted(maps.Keys(p.stopped))) {
		return errRestart
	}
	if !slices.Equal(found.lines(), p.Gaps()) {
		p.announceGaps(found)
	}
	p.watchedAt, p.inputEnds = time.Now(), nil
	return p.recordNewLogs(ctx, &l)
}

// Gaps describes each topic that is stopped, and how to start it again.
func (p *Pipeline) Gaps() []string {
	if lines := p.gapLines.Load(); lines != nil {
		return *lines
	}
	return nil
}

func (p *Pipeline) announceGaps(found gaps) {
	p.gapLines.Store(new(found.lines()))
	for _, line := range found.lines() {
		p.Log.Error(line)
	}
	for _, topic := range append(p.Names.Inputs(), p.Names.Facts()) {
		if p.metrics.stopped.WithLabelValues(topic).Set(0); found[topic] != "" {
			p.metrics.stopped.WithLabelValues(topic).Set(1)
		}
	}
}
