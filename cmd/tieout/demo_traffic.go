package main

import (
	"iter"
	"time"

	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

// upToNow stretches traffic over the last two weeks, which it would leave empty, so that the console has a whole month to show.
func upToNow(plan traffic.Traffic) iter.Seq[*reconcile.Event] {
	return func(yield func(*reconcile.Event) bool) {
		for n := range plan.Stories {
			story := plan.Part(n, n+1)
			story.Now = plan.Now.Add(leeway(story, n%plan.FaultEvery == 0) / time.Duration(plan.Stories) * time.Duration(n))
			for e := range story.Events() {
				e.At = min(e.At, reconcile.TimeOf(plan.Now.Truncate(time.Second))) // the last days' lines come early
				if !yield(e) {
					return
				}
			}
		}
	}
}

// leeway is how much later a story may be, with the deadlines that it needs still past.
func leeway(story traffic.Traffic, isFault bool) time.Duration {
	const day = 24 * time.Hour
	if !isFault {
		return 14*day - time.Minute
	}
	for f := range story.Planted().Findings {
		if f.Kind == "missing_settlement" {
			return 0
		}
	}
	return 11 * day // its line comes two days after it
}
