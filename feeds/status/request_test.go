package status_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/reconcile"
)

func (r *rig) ask(ctx context.Context, reference string) status.Result {
	return r.Ask(ctx, keyOf("a", reference), reconcile.Request{Possible: true})
}

// askAtOnce counts the results of so many requests, about so many payments.
func (r *rig) askAtOnce(ctx context.Context, requests, payments int) map[status.Result]int {
	var (
		mu      sync.Mutex
		asking  sync.WaitGroup
		results = map[status.Result]int{}
	)
	for i := range requests {
		asking.Go(func() {
			result := r.ask(ctx, fmt.Sprint("asked", i%payments))
			mu.Lock()
			defer mu.Unlock()
			results[result]++
		})
	}
	asking.Wait()
	return results
}

func TestRequestsAboutOnePaymentShareACall(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig, _ func()) {
		if got := r.askAtOnce(t.Context(), 100, 1); got[status.Answered] != 100 || len(r.a.calls()) != 1 {
			t.Errorf("got %v from %d calls", got, len(r.a.calls()))
		}
		time.Sleep(reconcile.FirstRequestPause + time.Millisecond)
		if r.ask(t.Context(), "asked0"); len(r.a.calls()) != 2 {
			t.Errorf("after the pause there are %d calls", len(r.a.calls()))
		}
	})
}

func TestRequestsAndTheLadderShareOneRate(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig, start func()) {
		r.wantMany("a", 1000)
		start()
		began := time.Now()
		got := r.askAtOnce(t.Context(), 1000, 1000)
		calls := len(r.a.calls())
		if calls > 1+int(10*time.Since(began).Seconds()) || got[status.Answered] == 0 || calls <= got[status.Answered] || got[status.Answered]+got[status.RateLimited] != 1000 {
			t.Errorf("got %v, and %d calls in %s", got, calls, time.Since(began))
		}
	})
}

func TestRequestsAndTheLadderShareOneBreaker(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig, start func()) {
		r.a.answers(fails(errors.New("HTTP 503")))
		var got []status.Result
		for i := range 6 {
			got = append(got, r.ask(t.Context(), fmt.Sprint(i)))
		}
		r.wantMany("a", 10)
		start()
		if time.Sleep(29 * time.Second); fmt.Sprint(got) != "[error error error error error breaker_open]" || len(r.a.calls()) != 5 {
			t.Errorf("got %v from %d calls", got, len(r.a.calls()))
		}
	})
}

func TestARequestKeepsThePauseThatAProviderAsksFor(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig, _ func()) {
		r.a.answers(fails(call.SlowDownError{Status: 429, For: time.Minute}))
		if got := fmt.Sprint(r.ask(t.Context(), "R1"), " ", r.ask(t.Context(), "R2"), " ", len(r.a.calls())); got != "error rate_limited 1" {
			t.Errorf("got %s", got)
		}
	})
}

func TestAnAnswerThatComesAfterItsCallerHasLeftIsPublished(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig, _ func()) {
		r.a.answers(func(ctx context.Context, _ string) ([]reconcile.Fact, error) {
			time.Sleep(20 * time.Second)
			return []reconcile.Fact{{Status: reconcile.StatusSucceeded}}, ctx.Err()
		})
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		got := r.ask(impatient, "R1")
		if time.Sleep(time.Minute); got != status.UnderWay || r.answered() != 1 {
			t.Errorf("got %s, and %d answers", got, r.answered())
		}
	})
}

func TestAnAbsenceThatIsAskedForTooSoonIsNoEvent(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig, _ func()) {
		request := reconcile.Request{Possible: true, AbsenceFrom: reconcile.TimeOf(time.Now().Add(5 * time.Second))}
		r.Ask(t.Context(), keyOf("a", "soon"), request)
		time.Sleep(5 * time.Second)
		r.Ask(t.Context(), keyOf("a", "later"), request)
		if soon, later := r.published["soon"], r.published["later"]; len(soon) != 1 || !soon[0].IsRequestedCheck() || len(later) != 2 || later[0].Status != reconcile.StatusNotFound {
			t.Errorf("published %+v, then %+v", soon, later)
		}
	})
}
