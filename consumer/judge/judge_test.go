package judge_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

var bed testbed.Servers

func TestMain(m *testing.M) { os.Exit(bed.Run(m)) }

const start = reconcile.Time(1800000000 * time.Second)

var usd, _ = reconcile.ParseCurrency("USD")

// world is one partition's log and a real store, with a clock that the test moves.
type world struct {
	t                     *testing.T
	db                    *sink.DB
	log                   []string
	now                   reconcile.Time
	cacheBytes, stepBytes int
}

func newWorld(t *testing.T) *world {
	return &world{t: t, db: testbed.OpenDB(t, bed.NewDSN()), now: start.Add(time.Hour)}
}

func (w *world) Forward(f *reconcile.Forward) {
	w.log = append(w.log, string(reconcile.AppendForward(nil, f)))
}
func (*world) Flush(context.Context) error              { return nil }
func (*world) Want(reconcile.Key, reconcile.Check) bool { return true }
func (*world) Drop(reconcile.Key)                       {}

func (w *world) add(reference string, f reconcile.Fact) {
	w.addAt("acme", reference, time.Duration(len(w.log)), f)
}

func attempt(o reconcile.Outcome) reconcile.Fact {
	return reconcile.Fact{Type: reconcile.TypeAttempt, Outcome: o, OrderID: "O1"}
}

func status(s reconcile.Status, id string) reconcile.Fact {
	return reconcile.Fact{Type: reconcile.TypeStatus, Status: s, ProviderID: id}
}

func (w *world) want(query string, want ...string) {
	w.t.Helper()
	testbed.SameLines(w.t, "the rows of "+query, testbed.Rows(w.t, w.db, query), want)
}

// crashingStore lets a test decide what becomes of the next Save.
type crashingStore struct {
	judge.Store
	save            func(context.Context, *reconcile.Batch) error
	saves, slowness atomic.Int64
}

func (s *crashingStore) Save(ctx context.Context, b *reconcile.Batch) error {
	pause := time.Duration(s.slowness.Load())
	s.saves.Add(1)
	time.Sleep(pause)
	return s.save(ctx, b)
}

type owner struct {
	*judge.Judge
	*world
	store *crashingStore
	read  int
}

// takeOver returns an owner that reads the log from the given offset.
func (w *world) takeOver(offset int) *owner {
	terms := reconcile.DefaultTerms()
	o := &owner{world: w, read: offset, store: &crashingStore{Store: w.db, save: w.db.Save}}
	o.Judge = judge.New(judge.Config{
		Policy: &reconcile.Policy{Default: &terms}, Store: o.store, Forwarder: w, Checker: w,
		Now: func() reconcile.Time { return w.now }, CacheBytes: w.cacheBytes, StepBytes: w.stepBytes, Partitions: 1,
	}, []int32{0})
	w.t.Cleanup(o.Close)
	return o
}

func (o *owner) tryStep() (judge.Stats, error) {
	testbed.Check(o.t, o.Receive(0, start, []byte(strings.Join(o.log[o.read:], ""))))
	o.read = len(o.log)
	stats, err := o.Step(o.t.Context())
	if err == nil {
		err = o.AwaitStored(o.t.Context())
	}
	return stats, err
}

func (o *owner) step() judge.Stats {
	o.t.Helper()
	stats, err := o.tryStep()
	testbed.Check(o.t, err)
	return stats
}

// catchUp reads the log to its end, then proves a later time and acts on it.
func (o *owner) catchUp() {
	o.t.Helper()
	for o.step(); o.read < len(o.log); {
		o.step()
	}
	o.now = o.now.Add(time.Second)
	o.Prove(o.now, true)
	testbed.Await(o.t, "the deadlines", func() bool { return o.step().Cases == 0 && o.JudgedUntil() == o.now })
}

func TestNoFindingOpensUntilATimeAfterItsFactsIsProven(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	o.catchUp()
	w.add("R1", status(reconcile.StatusSucceeded, "t1"))
	w.add("R1", status(reconcile.StatusSucceeded, "t2"))
	o.step()
	o.step()
	w.want("SELECT state, (SELECT count() FROM findings) FROM payments", "collected 0")

	o.catchUp()
	w.want("SELECT kind FROM open_findings", "duplicate_charge", "unknown_reference")
}

func TestARepeatMeetsAPaymentThatHasLeftMemory(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	w.add("R1", attempt(reconcile.OutcomeSucceeded))
	w.add("R1", status(reconcile.StatusSucceeded, "t1"))
	o.catchUp()
	w.add("R1", status(reconcile.StatusPending, "t1"))
	if stats := o.step(); stats.Loaded != 0 {
		t.Fatal("the payment was never in memory")
	}

	long := strings.Repeat("x", 1000) + strconv.Itoa(len(w.log))
	for i := range 20_000 { // twice the smallest cache
		w.add(fmt.Sprint(i), reconcile.Fact{Type: reconcile.TypeCheck, ProviderID: long, Batch: long, Line: long})
	}
	o.step()
	w.add("R1", status(reconcile.StatusSucceeded, "t2"))
	if stats := o.step(); stats.Loaded != 1 {
		t.Fatal("the payment is still in memory")
	}
	o.catchUp()
	w.want("SELECT reference, kind FROM open_findings", "R1 duplicate_charge")
}

func TestACaseTooLargeToCacheIsNotServedStale(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	for _, count := range []int{1, 300, 1} {
		for range count {
			w.add("R1", status(reconcile.StatusPending, strings.Repeat("x", 1000)+strconv.Itoa(len(w.log))))
		}
		o.step()
	}
	w.want("SELECT count() FROM events", "302")
}

func TestAFrozenOwnerLosesAndItsFindingIsCleared(t *testing.T) {
	w := newWorld(t)
	w.add("R1", attempt(reconcile.OutcomeTimeout))
	frozen := w.takeOver(0)
	frozen.step()
	frozen.step()

	w.add("R1", attempt(reconcile.OutcomeSucceeded))
	seen := frozen.read
	w.takeOver(seen).catchUp()

	// It wakes with a proof from before it froze, and with the case still in its cache.
	w.log = w.log[:seen]
	w.log = append(w.log, w.log[0])
	frozen.Prove(w.now, false)
	frozen.step()
	w.want("SELECT state, kind FROM payments JOIN open_findings USING reference", "collected orphaned_timeout")

	next := w.takeOver(len(w.log))
	next.catchUp()
	testbed.Await(t, "the audit", func() bool {
		return next.step().Cases > 0 || len(testbed.Rows(t, w.db, "SELECT id FROM open_findings")) == 0
	})
	w.want("SELECT state, status FROM payments JOIN findings USING reference", "collected cleared")
}

func TestAClaimSentBeforeACrashIsTakenBack(t *testing.T) {
	w := newWorld(t)
	w.add("R1", attempt(reconcile.OutcomeSucceeded))
	w.add("R2", attempt(reconcile.OutcomeFailed))
	crashing := w.takeOver(0)
	crashing.catchUp()
	committed := len(w.log)

	// R2 tells its order that it is paid, and is not stored.
	w.add("R2", status(reconcile.StatusSucceeded, "t2"))
	crashing.store.save = func(context.Context, *reconcile.Batch) error { return errors.New("killed") }
	if _, err := crashing.tryStep(); err == nil || len(w.log) != committed+2 {
		t.Fatalf("got %v, and %d new messages", err, len(w.log)-committed)
	}

	// The next owner sees it paid and unpaid again in one step.
	w.add("R2", status(reconcile.StatusReversed, "t2"))
	w.takeOver(committed).catchUp()
	w.want("SELECT kind FROM findings")
}

func TestOneReferenceRepeatedIsWrittenOnceAStep(t *testing.T) {
	w := newWorld(t)
	for range 20 * reconcile.MaxFacts {
		w.add("R1", reconcile.Fact{Type: reconcile.TypeAttempt, Outcome: reconcile.OutcomeSent})
	}
	w.add("R1", status(reconcile.StatusSucceeded, "t1"))
	if stats := w.takeOver(0).step(); stats.Cases != 1 {
		t.Errorf("wrote %d cases", stats.Cases)
	}
	w.want("SELECT state, overflowed, (SELECT count() FROM events) FROM payments", fmt.Sprint("collected true ", reconcile.MaxFacts+1))
}
