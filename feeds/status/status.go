// Package status asks providers about payments in doubt. It only ever reads.
package status

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/tieout/tieout/reconcile"
)

// Question names a payment to look up.
type Question struct {
	reconcile.Identity
	// ProviderID is the provider's own id for it, if one is known.
	ProviderID string
}

// Client speaks one provider's protocol, for one account.
type Client interface {
	// Lookup returns the provider's statuses for a payment, undated unless the
	// provider dates them beyond doubt. An error is never evidence: ErrUnusable
	// spends a rung of the payment's ladder, and any other counts as an outage.
	Lookup(ctx context.Context, q Question) ([]reconcile.Fact, error)
}

// ErrUnusable means that the provider answered, with nothing that can be believed.
var ErrUnusable = errors.New("the answer cannot be used")

func unusable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnusable, fmt.Sprintf(format, args...))
}

// Account is a provider account that can be asked, and the limits on asking it.
type Account struct {
	ID     reconcile.AccountID
	Client Client
	// Rate is in calls a second, for all replicas together.
	Rate    float64
	Timeout time.Duration
	// The breaker opens after BreakerFailures in a row, and tries again after BreakerOpenFor.
	BreakerFailures uint32
	BreakerOpenFor  time.Duration
}

// Config is what a Checker works with.
type Config struct {
	Accounts []Account
	// Publish makes the facts of an answer durable.
	Publish func(context.Context, []reconcile.Event, []reconcile.Rejected) error
	// Took is told how long each call took.
	Took     func(provider string, d time.Duration)
	Now      func() reconcile.Time
	Log      *slog.Logger
	Registry prometheus.Registerer
}

// Checker makes the status checks that are due. Each account has its own queue,
// rate limit and breaker, so that one provider's trouble delays no other.
type Checker struct {
	Config
	callers map[reconcile.AccountID]*caller

	calls       *prometheus.CounterVec
	breakerOpen *prometheus.GaugeVec
	waiting     *prometheus.GaugeVec
}

// NewChecker returns a Checker that makes no calls until Run.
func NewChecker(config Config) *Checker {
	metrics, account := promauto.With(config.Registry), []string{"provider", "account"}
	c := &Checker{
		Config:  config,
		callers: map[reconcile.AccountID]*caller{},
		calls: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "tieout_status_checks_total", Help: "Calls to providers, by result: answered, unusable, refused or error.",
		}, append(account, "result")),
		breakerOpen: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tieout_breaker_open", Help: "1 while a provider account's breaker is open or probing.",
		}, account),
		waiting: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tieout_status_checks_waiting", Help: "Due status checks that this replica has queued.",
		}, account),
	}
	for _, a := range config.Accounts {
		c.callers[a.ID] = newCaller(c, a)
	}
	return c
}

// Run makes calls until ctx ends.
func (c *Checker) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, caller := range c.callers {
		running.Go(func() { caller.run(ctx) })
	}
	running.Wait()
}

// SetShare limits this replica to a fraction of each account's rate, which must be more than zero.
func (c *Checker) SetShare(share float64) {
	for _, caller := range c.callers {
		caller.limiter.SetLimit(rate.Limit(caller.Rate * share))
	}
}

// Want queues a due check in place of any other for the key. It reports false if the queue is full.
func (c *Checker) Want(key reconcile.Key, check reconcile.Check) bool {
	return c.callers[key.Identity().AccountID()].queue.add(key, check)
}

// Drop withdraws a check. A call that is already under way still has its answer published.
func (c *Checker) Drop(key reconcile.Key) { c.callers[key.Identity().AccountID()].queue.drop(key) }
