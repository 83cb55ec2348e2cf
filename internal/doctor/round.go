package doctor

import (
	"context"
	"time"
)

// rounds share the time equally, so that a server that hangs leaves some for the checks that do not need it.
const rounds = 3

type round struct {
	*exam
	ctx context.Context
	// Checks are told to stop a little before they are given up, so that they can say what they waited for.
	stopAt, giveUpAt time.Time
	waits            []func(context.Context)
}

func (e *exam) round(ctx context.Context) *round {
	share := e.Timeout / rounds
	return &round{exam: e, ctx: ctx, stopAt: time.Now().Add(share * 9 / 10), giveUpAt: time.Now().Add(share)}
}

// start runs a check. What it returns is there after wait, unless it was given up.
func start[T any](r *round, area Area, doing string, check func(context.Context, *notes) T) *T {
	n, found, done := r.notes(area), new(T), make(chan T, 1)
	go func() {
		ctx, cancel := context.WithDeadline(r.ctx, r.stopAt)
		defer cancel()
		done <- check(ctx, n)
	}()
	r.waits = append(r.waits, func(patience context.Context) {
		select {
		case *found = <-done:
		case <-patience.Done():
			if len(done) > 0 {
				*found = <-done
			} else {
				n.add(Failure, "check that the server is up and that no firewall drops its packets, or raise --timeout", "no answer in time while %s", doing)
			}
		}
	})
	return found
}

func (r *round) start(area Area, doing string, check func(context.Context, *notes)) {
	start(r, area, doing, func(ctx context.Context, n *notes) struct{} {
		check(ctx, n)
		return struct{}{}
	})
}

func (r *round) wait() {
	patience, cancel := context.WithDeadline(r.ctx, r.giveUpAt)
	defer cancel()
	for _, wait := range r.waits {
		wait(patience)
	}
}
