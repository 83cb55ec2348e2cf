package status

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

const (
	breakerPoll = 50 * time.Millisecond
	// A question that keeps failing backs off, so that it cannot hold the breaker open for the rest.
	firstBackoff, longestBackoff = time.Second, 5 * time.Minute
)

// caller works through one account's queue.
type caller struct {
	Account
	checker *Checker
	log     *slog.Logger
	calls   *prometheus.CounterVec

	queue   *queue
	limiter *rate.Limiter
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]
	// quietUntil is when the pause that the provider asked for ends.
	quietUntil atomic.Pointer[time.Time]
	// complaints keeps a provider's outage from flooding the log.
	complaints rate.Sometimes
	// requests holds a *request by key.
	requests     sync.Map
	requestSlots *semaphore.Weighted
}

func newCaller(checker *Checker, a Account) *caller {
	labels := prometheus.Labels{"provider": a.ID.Provider, "account": a.ID.Account}
	c := &caller{
		Account: a, checker: checker,
		log:          checker.Log.With("provider", a.ID.Provider, "account", a.ID.Account),
		calls:        checker.calls.MustCurryWith(labels),
		queue:        newQueue(checker.waiting.With(labels)),
		limiter:      rate.NewLimiter(rate.Limit(a.Rate), 1),
		complaints:   rate.Sometimes{First: 3, Interval: 30 * time.Second},
		requestSlots: semaphore.NewWeighted(mostRequests),
	}
	c.quietUntil.Store(&time.Time{})
	for _, result := range []string{"answered", "unusable", "refused", "error"} {
		c.calls.WithLabelValues(result)
	}

	open := checker.breakerOpen.With(labels)
	c.breaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:      a.BreakerOpenFor,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= a.BreakerFailures },
		IsSuccessful: func(err error) bool { return err == nil || errors.Is(err, ErrUnusable) },
		IsExcluded: func(err error) bool {
			slowDown, _ := errors.AsType[call.SlowDownError](err)
			return errors.Is(err, context.Canceled) || slowDown.Status == http.StatusTooManyRequests
		},
		OnStateChange: func(_ string, from, to gobreaker.State) {
			if from == gobreaker.StateClosed {
				open.Set(1)
				c.log.Warn("breaker opened: status checks wait")
			} else if to == gobreaker.StateClosed {
				open.Set(0)
				c.log.Info("breaker closed: status checks resume")
			}
		},
	})
	return c
}

// run keeps few calls under way until answers come, and fewer after each
// error, so that a provider that hangs gets no more than it takes to open the breaker.
func (c *caller) run(ctx context.Context) {
	most := int(min(max(2*c.Rate, 8), 256))
	allowed, underWay := min(int(c.BreakerFailures), most), 0
	ended := make(chan bool, most)
	collect := func() {
		if underWay--; <-ended {
			allowed = min(allowed+1, most)
		} else {
			allowed = max(allowed/2, 1)
		}
	}
	for c.queue.await(ctx) {
		for len(ended) > 0 || underWay >= allowed {
			collect()
		}
		if next := c.admit(ctx); next.question != nil {
			underWay++
			go func() { ended <- c.ask(ctx, next) }()
		}
	}
	for underWay > 0 {
		collect()
	}
}

// turn is a question that the breaker has let through.
type turn struct {
	*question
	probe bool
	done  func(error)
}

// admit returns the next turn, with no question unless the rate and the breaker allow one.
func (c *caller) admit(ctx context.Context) turn {
	if c.limiter.Wait(ctx) != nil {
		return turn{}
	}
	if pause := time.Until(*c.quietUntil.Load()); pause > 0 {
		health.Sleep(ctx, pause)
		return turn{}
	}
	done, err := c.breaker.Allow()
	if err != nil {
		health.Sleep(ctx, breakerPoll)
		return turn{}
	}
	probe := c.breaker.State() != gobreaker.StateClosed
	q := c.queue.take(probe)
	if q == nil {
		done(context.Canceled)
	}
	return turn{q, probe, done}
}

// ask makes one call, and reports whether the provider answered it.
func (c *caller) ask(ctx context.Context, q turn) (answered bool) {
	payment := q.key.Identity()
	statuses, record, err := c.call(ctx, Question{payment, q.ProviderID}, max(c.checker.Now(), q.Due), q.done)
	if ctx.Err() != nil || c.checker.Publish(ctx, eventsOf(payment, statuses, record), nil) != nil {
		return false
	}

	if record.Type == reconcile.TypeCheck {
		c.queue.finish(q.question)
		return true
	}
	pause := min(firstBackoff<<min(q.errors, 10), longestBackoff)
	if _, mustWait := errors.AsType[call.SlowDownError](err); !q.probe && !mustWait {
		q.errors++
	}
	c.queue.retry(q.question, pause/2+rand.N(pause/2))
	return false
}

// call looks a payment up, tells the breaker how that went, and returns the answer with a record of the call.
func (c *caller) call(ctx context.Context, q Question, sent reconcile.Time, done func(error)) (statuses []reconcile.Fact, record reconcile.Fact, err error) {
	began := time.Now()
	callCtx, cancel := context.WithTimeout(ctx, c.Timeout)
	statuses, err = c.Client.Lookup(callCtx, q)
	cancel()
	took := time.Since(began)
	if slowDown, mustWait := errors.AsType[call.SlowDownError](err); mustWait {
		c.quietUntil.Store(new(time.Now().Add(slowDown.For)))
	}
	if done(err); ctx.Err() != nil {
		return nil, record, ctx.Err()
	}

	record = reconcile.Fact{Type: reconcile.TypeCheck, At: sent, DurationMS: reconcile.Some(took.Milliseconds()), Note: describe(statuses, err)}
	result := string(Answered)
	if record.Unusable = errors.Is(err, ErrUnusable); record.Unusable {
		result = string(Unusable)
	} else if err != nil {
		result, record.Type = call.Failure(err), reconcile.TypeFailedCheck
	}
	c.calls.WithLabelValues(result).Inc()
	c.checker.Took(c.ID.Provider, took)
	if err != nil {
		c.complaints.Do(func() { c.log.Warn("status check failed", "reference", q.Reference, "error", err) })
	}
	return statuses, record, err
}

// describe says what an answer came to. Its body is not kept, since that may hold anything.
func describe(statuses []reconcile.Fact, err error) string {
	words := "nothing was found, which proves nothing"
	if err != nil {
		words = err.Error()
	} else if len(statuses) > 0 {
		said := make([]string, len(statuses))
		for i, s := range statuses {
			said[i] = s.Status.String()
		}
		words = strings.Join(said, ", ")
	}
	return decode.Excerpt(words, 300)
}

func eventsOf(payment reconcile.Identity, statuses []reconcile.Fact, record reconcile.Fact) []reconcile.Event {
	var events []reconcile.Event
	for _, s := range statuses {
		if s.Type, s.Asked, s.Origin.Source = reconcile.TypeStatus, true, reconcile.SourceCheck; s.At == 0 {
			// An absence is true of the moment of asking. Anything else happened at some time before.
			s.At, s.Borrowed = record.At, s.Status != reconcile.StatusNotFound
		}
		events = append(events, reconcile.Event{Identity: payment, Fact: s})
	}
	return append(events, reconcile.Event{Identity: payment, Fact: record})
}
