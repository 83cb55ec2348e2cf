package consumer

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tieout/tieout/reconcile"
)

// liveWithin is how near the present an event must be dated to say how its provider is doing now.
const liveWithin = 15 * time.Minute

// The signs of a provider's health.
const (
	callAnswered = iota
	callUnanswered
	feedHeard
	signs
)

// flowCounters has an entry for each provider that the policy lists, and a last one for all others.
type flowCounters struct {
	providers []string
	counters  [][signs]prometheus.Counter
}

func newFlowCounters(registry prometheus.Registerer, policy *reconcile.Policy) flowCounters {
	calls := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tieout_payment_calls_total", Help: "Our own calls to a provider, as they happen: answered or unanswered.",
	}, []string{"provider", "result"})
	heard := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tieout_feed_events_total", Help: "Statuses and notices from a provider, as they happen. Answers to Tieout's look-ups are left out.",
	}, []string{"provider"})
	f := flowCounters{providers: slices.Sorted(maps.Keys(policy.Providers))}
	for _, provider := range append(slices.Clone(f.providers), reconcile.OtherProvider) {
		f.counters = append(f.counters, [signs]prometheus.Counter{
			calls.WithLabelValues(provider, "answered"), calls.WithLabelValues(provider, "unanswered"), heard.WithLabelValues(provider),
		})
	}
	return f
}

// flow tallies a batch of events, so that each costs neither a hash nor an atomic.
type flow struct {
	*flowCounters
	from, until reconcile.Time
	tallies     [][signs]int
}

func (f *flowCounters) newFlow() flow {
	batch := flow{flowCounters: f, tallies: make([][signs]int, len(f.counters))}
	batch.flush()
	return batch
}

func (f *flow) note(e *reconcile.Event) {
	if e.At < f.from || e.At > f.until {
		return
	}
	sign := callAnswered
	switch {
	case e.Type == reconcile.TypeStatus && !e.Asked, e.Type == reconcile.TypeNotice:
		sign = feedHeard
	case e.Type != reconcile.TypeAttempt, e.Outcome == reconcile.OutcomeSent:
		return
	case e.Outcome == reconcile.OutcomeTimeout, e.Outcome == reconcile.OutcomeNotProcessed:
		sign = callUnanswered
	}
	i := 0
	for i < len(f.providers) && f.providers[i] != e.Provider {
		i++
	}
	f.tallies[i][sign]++
}

// flush counts the batch, and starts the next.
func (f *flow) flush() {
	for i, tally := range f.tallies {
		for sign, count := range tally {
			if count > 0 {
				f.counters[i][sign].Add(float64(count))
			}
		}
	}
	clear(f.tallies)
	now := reconcile.TimeOf(time.Now())
	f.from, f.until = now.Add(-liveWithin), now.Add(liveWithin)
}
