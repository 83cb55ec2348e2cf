package main

import (
	"context"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

// publishUpToNow stretches traffic over the last two weeks, which it would leave empty, so that the console has a whole month to show.
func publishUpToNow(ctx context.Context, cluster consumer.Cluster, plan traffic.Traffic) (events int, err error) {
	publisher, err := consumer.NewPublisher(ctx, cluster, settings.DefaultNames)
	if err != nil {
		return 0, err
	}
	defer publisher.Close()
	for n := range plan.Stories {
		story := plan.Part(n, n+1)
		story.Now = plan.Now.Add(leeway(story, n%plan.FaultEvery == 0) / time.Duration(plan.Stories) * time.Duration(n))
		for e := range story.Events() {
			e.At = min(e.At, reconcile.TimeOf(plan.Now.Truncate(time.Second))) // the last days' lines come early
			if err := publisher.Publish(ctx, e); err != nil {
				return events, err
			}
			events++
		}
	}
	return events, publisher.Flush(ctx)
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
