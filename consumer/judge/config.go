package judge

import (
	"context"

	"github.com/tieout/tieout/reconcile"
)

// Store holds what is known. A read sees every earlier Save. Its methods wait
// out outages, so an error from one ends the Judge.
type Store interface {
	// Load calls found for every stored copy of the given cases.
	Load(ctx context.Context, keys []reconcile.Key, found func(reconcile.Stored)) error
	// Hashes returns the lowest hashes of stored cases within a range, in order. Some may repeat.
	Hashes(ctx context.Context, within reconcile.HashRange, limit int) ([]uint64, error)
	// Save makes a batch durable, its proofs and findings before the rest.
	Save(ctx context.Context, batch *reconcile.Batch) error
	// Coverage returns at least the proofs stored since an earlier call gave the mark, or all for 0, and a new mark.
	Coverage(ctx context.Context, mark reconcile.Time) (reconcile.Testimony, reconcile.Time, error)

	// Deadlines returns the cases with the earliest deadlines before a time.
	Deadlines(ctx context.Context, partitions []int32, before reconcile.Time, limit int) ([]reconcile.Visit, error)
	// Checks returns each account's most pressing status checks that are due before a time.
	Checks(ctx context.Context, partitions []int32, before reconcile.Time, limitEach int) ([]reconcile.Visit, error)
	// Stretch returns a time by which about so many payments have been born since from, or Never if fewer have.
	Stretch(ctx context.Context, from reconcile.Time, payments int) (reconcile.Time, error)
	// Outdated returns the payments born between two times, or at them, that were judged under another basis, oldest first.
	Outdated(ctx context.Context, partitions []int32, bases []reconcile.Basis, from, until reconcile.Time, limit int) ([]reconcile.Visit, error)
	// Shown returns a page of the findings that users see as open.
	Shown(ctx context.Context, partitions []int32, afterID string, limit int) ([]reconcile.Visit, error)
}

// Forwarder carries forwards to the owners of their cases.
type Forwarder interface {
	Forward(f *reconcile.Forward)
	// Flush returns once every forward is durable.
	Flush(ctx context.Context) error
}

// Checker asks providers about payments. Its answers come back as messages.
type Checker interface {
	// Want queues a due check in place of any other for the key. It reports false if the queue is full.
	Want(key reconcile.Key, check reconcile.Check) bool
	Drop(key reconcile.Key)
}

// Config is what a Judge works with.
type Config struct {
	Policy    *reconcile.Policy
	Store     Store
	Forwarder Forwarder
	Checker   Checker
	// Now is the clock that proofs are dated by. It never goes back.
	Now func() reconcile.Time
	// CacheBytes is for the cache and the census together.
	CacheBytes int
	// StepBytes is about the most memory that one step takes.
	StepBytes int
	// DistrustsCensus has every case looked for, since some may reach the store behind the Judge's back.
	DistrustsCensus bool
	// Partitions is how many the facts topic has.
	Partitions int32
}
