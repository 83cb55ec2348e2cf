package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/reconcile"
)

// Replica is what only the running service can do.
type Replica interface {
	// StoredUntil returns a time before which all input has been judged and stored, or zero.
	StoredUntil() reconcile.Time
	// AwaitStored returns such a time that is later than after, unless ctx ends first.
	AwaitStored(ctx context.Context, after reconcile.Time) (reconcile.Time, bool)
	CanAsk(reconcile.Key, reconcile.Request) bool
	// Ask returns once the provider's answer is published, or ctx ends.
	Ask(context.Context, reconcile.Key, reconcile.Request) status.Result
}

const (
	// behindAfter is how far what is stored may trail the present before all advice is to wait.
	behindAfter = 5 * time.Second
	// longestProof is how long an answer waits for all that came before its question to be stored.
	longestProof = 2 * time.Second
)

// inquiry is one reading of the store.
type inquiry struct {
	reconcile.Inquiry
	desk *Desk
	// asOf is a time before which all input was stored when the reading began, or zero. If isProven, it is later than the question.
	asOf               reconcile.Time
	isProven, isBehind bool
	// keys are the payments that the question is about.
	keys []reconcile.Key
}

// look reads the payments that pick names. If one might be retried, or with mustProve, what it
// returns was read after all input from before the call had been stored, or else is behind.
func (d *Desk) look(ctx context.Context, mustProve bool, pick func(*inquiry) []reconcile.Key) (*inquiry, error) {
	arrived := reconcile.TimeOf(d.Now())
	patience, cancel := context.WithTimeout(ctx, longestProof)
	defer cancel()
	q := &inquiry{desk: d}
	if d.Replica != nil && mustProve {
		q.asOf, q.isProven = d.Replica.AwaitStored(patience, arrived)
	}
	if d.Replica != nil && !q.isProven {
		q.asOf = d.Replica.StoredUntil()
		q.isBehind = mustProve || q.asOf < arrived.Add(-behindAfter)
	}
	for {
		awaitsProof, err := q.read(ctx, pick)
		if err != nil || !awaitsProof {
			return q, err
		}
		stored, isStored := d.Replica.AwaitStored(patience, max(arrived, q.asOf))
		if !isStored {
			q.isBehind = !q.isProven
			return q, nil
		}
		q = &inquiry{desk: d, asOf: stored, isProven: true}
	}
}

func (q *inquiry) read(ctx context.Context, pick func(*inquiry) []reconcile.Key) (awaitsProof bool, err error) {
	if q.Policy, q.Now = q.desk.Policy, reconcile.TimeOf(q.desk.Now()); q.isProven {
		q.Now = q.asOf
	}
	if q.Coverage, err = q.desk.DB.Covered(ctx); err != nil {
		return false, err
	}
	err = q.complete(ctx, func() {
		q.keys, awaitsProof = pick(q), false
		for _, key := range q.keys {
			ground := q.ground(key)
			awaitsProof = awaitsProof || ground == reconcile.GroundJustChanged || ground == reconcile.GroundRejudging
		}
	})
	if err == nil && q.desk.Replica == nil {
		err = q.readSchedules(ctx)
	}
	return awaitsProof, err
}

// readSchedules is for a desk outside the service, whose policy has no status clients, since those need secrets.
func (q *inquiry) readSchedules(ctx context.Context) (err error) {
	q.Schedules = map[reconcile.Key]reconcile.Schedule{}
	for i := 0; i < len(q.keys) && err == nil; i++ {
		q.Schedules[q.keys[i]], err = q.desk.DB.Schedule(ctx, q.keys[i], q.Record(q.keys[i]).Born)
	}
	return err
}

// complete repeats some questions until they lack no case.
func (q *inquiry) complete(ctx context.Context, ask func()) error {
	for {
		ask()
		wanted := q.Wanted()
		if len(wanted) == 0 {
			return nil
		}
		latest, err := q.desk.DB.Latest(ctx, wanted)
		for _, key := range wanted {
			err = cmp.Or(err, q.Add(key, latest[key].Record))
		}
		if err != nil {
			return err
		}
	}
}

func (q *inquiry) ground(key reconcile.Key) reconcile.Ground {
	switch {
	case q.isBehind:
		return reconcile.GroundBehind
	case q.isProven:
		return q.Advise(key, q.asOf)
	}
	ground := q.Advise(key, 0)
	if q.desk.Replica == nil && ground == reconcile.GroundJustChanged {
		return reconcile.GroundUnproven
	}
	return ground
}

// findingsWith returns those of the ids that exist, the most urgent first.
func (d *Desk) findingsWith(ctx context.Context, ids []string) (findings []Finding, err error) {
	if findings = []Finding{}; len(ids) == 0 {
		return findings, nil
	}
	order, _ := Sorts[0].sql()
	err = d.eachFinding(ctx, condition{"id IN (?)" + order, []any{slices.Compact(slices.Sorted(slices.Values(ids)))}}, func(f Finding) error {
		findings = append(findings, f)
		return nil
	})
	return findings, err
}
