package judge_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing/synctest"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/reconcile"
)

// tenant is a real Judge in a stand-in for the consumer's loop. It is the Judge's Store and
// Forwarder too, and holds each call until the simulation plays it, one read or write at a time.
type tenant struct {
	*simulation
	judge      *judge.Judge
	name       int
	terms      *reconcile.Policy
	partitions []int32
	assignedAt reconcile.Time
	read       offsets
	provenEnds offsets
	echo       echo
	outbox     []reconcile.Forward

	// These are what the Judge's three threads wait for.
	stepCall, saveCall, surveyCall *call
	stepping                       bool
	// unstored is the step that is being stored, and uncommitted the last that has been.
	unstored, uncommitted *place
	// A zombie has lost its partitions without knowing. Only its commits are refused.
	zombie, dead bool
	// leaving means that a rebalance waits for it.
	leaving   bool
	frozenFor int
}

// place is what a step's commit says.
type place struct {
	read offsets
	echo echo
}

// call is a request whose effects happen one by one. Its reply comes after the last.
type call struct {
	effects []func()
	reply   chan error
}

var errKilled = errors.New("killed")

func (o *tenant) await(slot **call, effects ...func()) error {
	if o.dead {
		return errKilled
	}
	c := &call{effects, make(chan error)}
	*slot = c
	return <-c.reply
}

func (o *tenant) play(slot **call) {
	if c := *slot; len(c.effects) > 0 {
		c.effects[0]()
		c.effects = c.effects[1:]
	} else {
		*slot = nil
		c.reply <- nil
		synctest.Wait()
	}
}

// advance does the next thing that the loop would: part of a step, its commit, or the start of another.
func (o *tenant) advance() {
	switch {
	case o.surveyCall != nil && (o.resting || o.oneIn(3)):
		o.play(&o.surveyCall)
	case o.uncommitted != nil:
		o.commit()
	case o.saveCall != nil && (o.stepping && o.stepCall == nil || o.oneIn(3)):
		o.play(&o.saveCall)
	case o.stepping:
		o.play(&o.stepCall)
	default:
		o.beginStep()
	}
}

func (o *tenant) beginStep() {
	for _, p := range o.partitions {
		unread := o.facts[p][o.read[p]:]
		if !o.resting {
			unread = unread[:min(len(unread), pick(o.dice, 0, 1, 3, 100, 100))]
		}
		for _, record := range unread {
			o.check(o.judge.Receive(p, record.at, []byte(record.message)))
			o.read[p]++
		}
	}
	if pr := o.provenAt(o.read, o.partitions); pr.at > o.assignedAt {
		o.judge.Prove(pr.at, pr.target != o.provenEnds)
		o.provenEnds = pr.target
	}
	o.stepping = true
	overlaps := !o.resting && !o.leaving && o.oneIn(2)
	go func() {
		stats, err := o.judge.Step(context.Background())
		for hop := range stats.DeepestHop {
			o.echo.steps[hop]++
		}
		if err == nil {
			o.uncommitted, o.unstored = o.unstored, &place{o.read, o.echo}
		}
		if err == nil && !overlaps {
			if err = o.judge.AwaitStored(context.Background()); err == nil {
				o.uncommitted, o.unstored = o.unstored, nil
			}
		}
		if o.stepping = false; !errors.Is(err, errKilled) {
			o.check(err)
		}
	}()
	synctest.Wait()
}

func (o *tenant) commit() {
	stored := o.uncommitted
	if o.uncommitted = nil; o.zombie || !o.resting && o.oneIn(10) {
		return
	}
	for _, p := range o.partitions {
		if stored.read[p] > o.committed[p] {
			o.committed[p], o.echoes[p] = stored.read[p], stored.echo
		}
	}
}

// kill ends the process. Whatever its calls have done so far stays done, and unacknowledged.
func (o *tenant) kill() {
	o.dead = true
	for _, c := range []*call{o.stepCall, o.saveCall, o.surveyCall} {
		if c != nil {
			c.reply <- errKilled
			synctest.Wait()
		}
	}
	o.judge.Close()
	o.tenants = slices.DeleteFunc(o.tenants, func(other *tenant) bool { return other == o })
}

func (o *tenant) Forward(f *reconcile.Forward) { o.outbox = append(o.outbox, *f) }

// Flush writes to each partition apart.
func (o *tenant) Flush(context.Context) error {
	var writes []func()
	for _, p := range o.Perm(factsPartitions) {
		bundle := slices.DeleteFunc(slices.Clone(o.outbox), func(f reconcile.Forward) bool { return partitionOf(f.To) != int32(p) })
		if len(bundle) > 0 {
			writes = append(writes, func() {
				for _, f := range bundle {
					o.note("%d forwards %s to %s: claim %d, version %d, hop %d", o.name, nameOf(f.Link.From), nameOf(f.To), f.Link.Claim, f.Link.Version, f.Hop)
					o.produce(f.To, reconcile.AppendForward(nil, &f), o.now)
				}
			})
		}
	}
	o.outbox = nil
	return o.await(&o.stepCall, writes...)
}

func (o *tenant) Save(_ context.Context, saved *reconcile.Batch) error {
	b := &reconcile.Batch{At: saved.At, Entries: slices.Clone(saved.Entries), Proofs: maps.Clone(saved.Proofs)}
	writes := o.inserts(b)
	if !o.resting && o.oneIn(8) { // an acknowledgement is lost, and the Save starts again
		writes = append(o.inserts(b)[:o.IntN(len(writes)+1)], writes...)
	}
	err := o.await(&o.saveCall, writes...)
	o.batches = append(o.batches, b)
	return err
}

func (o *tenant) inserts(b *reconcile.Batch) (writes []func()) {
	for _, stage := range saveOrder {
		for _, i := range o.Perm(len(stage)) {
			writes = append(writes, func() {
				o.witness(o, stage[i], b)
				o.store.insert(stage[i], b)
			})
		}
	}
	return writes
}

func (o *tenant) Load(_ context.Context, keys []reconcile.Key, found func(reconcile.Stored)) error {
	return o.await(&o.stepCall, func() {
		for _, key := range keys {
			for _, i := range o.Perm(len(o.store.cases[key])) {
				found(o.store.cases[key][i])
			}
		}
	})
}

func (o *tenant) Hashes(_ context.Context, within reconcile.HashRange, _ int) (hashes []uint64, err error) {
	err = o.await(&o.stepCall, func() { hashes = o.store.hashes(within) })
	return hashes, err
}

func (o *tenant) Coverage(context.Context, reconcile.Time) (proofs reconcile.Testimony, _ reconcile.Time, err error) {
	err = o.await(&o.stepCall, func() { proofs = maps.Clone(o.store.proofs) })
	return proofs, 0, err
}

// survey takes no limit: no simulation has enough cases to fill a page.
func (o *tenant) survey(query func() []reconcile.Visit) (visits []reconcile.Visit, err error) {
	err = o.await(&o.surveyCall, func() { visits = query() })
	return visits, err
}

func (o *tenant) Deadlines(_ context.Context, partitions []int32, before reconcile.Time, _ int) ([]reconcile.Visit, error) {
	return o.survey(func() []reconcile.Visit { return o.store.deadlines(partitions, before) })
}

func (o *tenant) Checks(_ context.Context, partitions []int32, before reconcile.Time, _ int) ([]reconcile.Visit, error) {
	return o.survey(func() []reconcile.Visit { return o.store.checks(partitions, before) })
}

// Stretch is far shorter than it is asked to be, so that a sweep takes several searches.
func (o *tenant) Stretch(_ context.Context, from reconcile.Time, _ int) (reconcile.Time, error) {
	born, err := o.survey(func() []reconcile.Visit {
		return o.store.visits(everyPartition, func(e *reconcile.Entry) (reconcile.Time, bool) { return e.Born, e.Born >= from })
	})
	if len(born) < 8 {
		return reconcile.Never, err
	}
	return born[len(born)/2].At, err
}

func (o *tenant) Outdated(_ context.Context, partitions []int32, bases []reconcile.Basis, from, until reconcile.Time, _ int) ([]reconcile.Visit, error) {
	return o.survey(func() []reconcile.Visit { return o.store.outdated(partitions, bases, from, until) })
}

func (o *tenant) Shown(_ context.Context, partitions []int32, afterID string, _ int) ([]reconcile.Visit, error) {
	return o.survey(func() []reconcile.Visit { return o.store.shown(partitions, afterID) })
}

func (*tenant) Want(reconcile.Key, reconcile.Check) bool { return true }
func (*tenant) Drop(reconcile.Key)                       {}
