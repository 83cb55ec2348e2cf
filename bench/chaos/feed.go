package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

const transactionEvery = 200 * time.Millisecond

// feed publishes the traffic. It is back-dated, so half an order would rightly be a finding: each goes whole into one transaction.
type feed struct {
	testbed.Deployment
	plan      traffic.Traffic
	published atomic.Int64
	// latest is a recently published order.
	latest atomic.Pointer[[]reconcile.Event]
}

func newFeed(d testbed.Deployment, plan traffic.Traffic) *feed {
	f := &feed{Deployment: d, plan: plan}
	f.latest.Store(new([]reconcile.Event))
	return f
}

func (f *feed) share() float64 { return float64(f.published.Load()) / float64(f.plan.Stories) }

func (f *feed) isPublished() bool { return f.share() == 1 }

// publish spreads the orders over a span, and never gets ahead of the share of them that is allowed.
func (f *feed) publish(ctx context.Context, over time.Duration, allowed func() float64) error {
	p := producer{Deployment: f.Deployment, name: "orders"}
	defer p.close()
	// The first transaction must hold each provider's first order.
	const leastOrders = 10
	perTransaction := max(leastOrders, f.plan.Stories/int(1+over/transactionEvery))
	var records []record
	began, count := time.Now(), 0
	for order := range f.plan.Orders() {
		records = append(records, f.recordsOf(order)...)
		if count++; count%perTransaction != 0 && count != f.plan.Stories {
			continue
		}
		for f.share() > min(allowed(), time.Since(began).Seconds()/over.Seconds()) {
			if !health.Sleep(ctx, 10*time.Millisecond) {
				return ctx.Err()
			}
		}
		if err := p.transact(ctx, records, kgo.TryCommit, func() error { return nil }); err != nil {
			return err
		}
		records = records[:0]
		f.published.Store(int64(count))
		f.latest.Store(new(slices.Clone(order)))
	}
	return nil
}

func everything() float64 { return 1 }

func (f *feed) recordsOf(events []reconcile.Event) (records []record) {
	for i := range events {
		records = append(records, record{f.Names.TopicFor(events[i].Type), decode.Encode(nil, &events[i])})
	}
	return records
}

// abortPoison aborts a transaction, after whileOpen, that would change a real order, add a payment and be rejected.
func (f *feed) abortPoison(ctx context.Context, name string, whileOpen func() error) error {
	events := slices.Clone(*f.latest.Load())
	for i := range events {
		events[i].Amount.Value++
	}
	records := append(f.recordsOf(events), record{f.Names.Feed, []byte("poison")}, record{f.Names.Attempts,
		[]byte(`{"provider":"stripe","reference":"poison","outcome":"timeout","amount":"1.00","currency":"USD","at":"2020-01-01T00:00:00Z"}`)})
	p := producer{Deployment: f.Deployment, name: name}
	defer p.close()
	return p.transact(ctx, records, kgo.TryAbort, whileOpen)
}
