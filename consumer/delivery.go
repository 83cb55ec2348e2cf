package consumer

import (
	"context"
	"time"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// delivery takes what was read from outside to where it is kept: events to the
// facts topic, and rejects and word of imports to the store.
type delivery struct {
	*outbox
	key      []byte
	imports  []reconcile.Import
	rejected []reconcile.Rejected
	accepted [reconcile.TypeFailedCheck + 1]int
	flow     flow
}

func (p *Pipeline) newDelivery() *delivery {
	return &delivery{outbox: p.newOutbox(), flow: p.metrics.flow.newFlow()}
}

// Publish returns once events and rejects that did not come from a topic are durable.
func (p *Pipeline) Publish(ctx context.Context, events []reconcile.Event, rejected []reconcile.Rejected) error {
	d := p.newDelivery()
	for i := range events {
		d.add(&events[i])
	}
	d.rejected = rejected
	return d.flush(ctx)
}

func (d *delivery) add(e *reconcile.Event) {
	d.key = e.AppendKey(d.key[:0])
	d.addFact(d.key, &e.Fact)
	d.accepted[e.Type]++
	d.flow.note(e)
	if e.Type == reconcile.TypeAttempt && e.DurationMS.Value > slowCall.Milliseconds() {
		d.countSlowCall(e.Provider, "payment")
	}
}

func (d *delivery) reject(r reconcile.Rejected) { d.rejected = append(d.rejected, r) }

func (d *delivery) flush(ctx context.Context) error {
	if err := d.Flush(ctx); err != nil {
		return err
	}
	for i, name := range reconcile.EventTypes {
		if count := d.accepted[i+1]; count > 0 {
			d.metrics.events.WithLabelValues(name).Add(float64(count))
		}
	}
	clear(d.accepted[:])
	d.flow.flush()
	if len(d.imports) > 0 {
		err := d.Health.Retry(ctx, health.Task{Server: health.ClickHouse, Doing: "recording imports"}, func() error { return d.Store.SaveImports(ctx, d.imports) })
		if d.imports = nil; err != nil {
			return err
		}
	}
	return d.flushRejected(ctx)
}

func (d *delivery) flushRejected(ctx context.Context) error {
	if len(d.rejected) == 0 {
		return nil
	}
	err := d.Health.Retry(ctx, health.Task{Server: health.ClickHouse, Doing: "storing rejected records"}, func() error {
		erased, err := d.Store.Erased(ctx)
		if err != nil {
			return err
		}
		for i := range d.rejected {
			scrub(&d.rejected[i], erased)
		}
		return d.Store.SaveRejected(ctx, d.rejected)
	})
	if err != nil {
		return err
	}
	first := d.rejected[0]
	d.rejectionLog.Do(func() {
		d.Log.Warn("rejected records: see the rejected view", "count", len(d.rejected),
			"topic", first.Source, "partition", first.Partition, "offset", first.Offset)
	})
	d.metrics.rejected.Add(float64(len(d.rejected)))
	d.rejected = nil
	return nil
}

const slowCall = 5 * time.Second

func (p *Pipeline) countSlowCall(provider, call string) {
	p.metrics.slowCalls.WithLabelValues(providerLabel(p.Policy, provider), call).Inc()
}
