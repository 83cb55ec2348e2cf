package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/tieout/tieout/reconcile"
)

// Result is what a request to ask the provider came to.
type Result string

// The results. Only the first four made a call.
const (
	Answered Result = "answered"
	Unusable Result = "unusable"
	Failed   Result = "error"
	// UnderWay means that the call outlasts the wait for it. Its answer is still published.
	UnderWay    Result = "under_way"
	BreakerOpen Result = "breaker_open"
	RateLimited Result = "rate_limited"
	NoClient    Result = "no_status_client"
	// AskedRecently and NotAsked are decided by what is stored, before it comes to a Checker.
	AskedRecently Result = "asked_recently"
	NotAsked      Result = "not_asked"
)

const (
	// longestTurn is how long a request waits for the rate to allow it, and longestPublish for Kafka to take its answer.
	longestTurn, longestPublish = 2 * time.Second, 30 * time.Second
	// mostRequests may be at a provider or its rate limit at once, which leaves the ladder its turns.
	mostRequests = 4
)

// request is one call, for all who ask about its payment while it is made or shortly after.
type request struct {
	ended  chan struct{}
	result Result
}

// CanAsk reports whether there is a client for a request.
func (c *Checker) CanAsk(key reconcile.Key, asked reconcile.Request) bool {
	return c.callers[key.Identity().AccountID()] != nil && asked.Possible
}

// Ask asks about a payment now, within its account's rate and breaker. It returns once the answer is published, or ctx ends.
func (c *Checker) Ask(ctx context.Context, key reconcile.Key, asked reconcile.Request) Result {
	if !c.CanAsk(key, asked) {
		return NoClient
	}
	caller := c.callers[key.Identity().AccountID()]
	entry, isShared := caller.requests.LoadOrStore(key, &request{ended: make(chan struct{})})
	r := entry.(*request)
	if !isShared {
		go func() {
			r.result = caller.serve(context.WithoutCancel(ctx), key, asked)
			close(r.ended)
			time.AfterFunc(reconcile.FirstRequestPause, func() { caller.requests.Delete(key) })
		}()
	}
	select {
	case <-r.ended:
		return r.result
	case <-ctx.Done():
		return UnderWay
	}
}

func (c *caller) serve(ctx context.Context, key reconcile.Key, asked reconcile.Request) Result {
	if c.breaker.State() == gobreaker.StateOpen {
		return BreakerOpen
	}
	turn, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	if c.requestSlots.Acquire(turn, 1) != nil {
		return RateLimited
	}
	defer c.requestSlots.Release(1)
	if c.limiter.Wait(turn) != nil || time.Until(*c.quietUntil.Load()) > 0 {
		return RateLimited
	}
	done, err := c.breaker.Allow()
	if err != nil {
		return BreakerOpen
	}

	payment := key.Identity()
	statuses, record, err := c.call(ctx, Question{payment, asked.ProviderID}, c.checker.Now(), done)
	isAbsence := func(s reconcile.Fact) bool { return s.Status == reconcile.StatusNotFound }
	if record.Asked = true; record.At < asked.AbsenceFrom && slices.ContainsFunc(statuses, isAbsence) {
		statuses, record.Note = slices.DeleteFunc(statuses, isAbsence), record.Note+", too soon to prove anything"
	}
	ctx, cancel = context.WithTimeout(ctx, longestPublish)
	defer cancel()
	switch {
	case c.checker.Publish(ctx, eventsOf(payment, statuses, record), nil) != nil:
		return Failed
	case errors.Is(err, ErrUnusable):
		return Unusable
	case err != nil:
		return Failed
	}
	return Answered
}
