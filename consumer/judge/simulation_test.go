package judge_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/internal/tangle"
	"github.com/tieout/tieout/reconcile"
)

var (
	seeds    = flag.Uint64("seeds", 300, "simulate this many seeds")
	onlySeed = flag.Int64("seed", -1, "simulate only this seed, and print what happens")
)

func TestSimulation(t *testing.T) {
	if *onlySeed >= 0 {
		t.Log("\n" + strings.Join(simulate(t, uint64(*onlySeed)).trace, "\n"))
		return
	}
	failures, opened := 0, 0
	for seed := uint64(0); seed < *seeds && failures < 10; seed++ {
		s := simulate(t, seed)
		if opened += len(s.vouched); s.failure != "" {
			failures++
		}
	}
	if opened == 0 {
		t.Error("no finding ever opened")
	}
}

// The seed has an order that is paid through an account whose payments are still claiming their ids.
func TestNoRetryIsAdvisedWhileAnotherAccountMayHavePaidTheOrder(t *testing.T) { simulate(t, 3931) }

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range *seeds / 10 {
		if !slices.Equal(simulate(t, seed).trace, simulate(t, seed).trace) {
			t.Errorf("two runs of seed %d differ", seed)
		}
	}
}

// simulation is a whole deployment. One goroutine runs at a time, and the dice choose which.
type simulation struct {
	dice
	kafka
	oracle
	store   *memory
	now     reconcile.Time
	policy  *reconcile.Policy
	unsent  []reconcile.Event
	tenants []*tenant
	started int
	// resting means that the faults are over.
	resting bool
	// writesPerFault aims faults at the middle of a step's writes, where owners spend little of their time.
	writesPerFault int

	// claiming is the accounts that the tie-out listed at claimingAt.
	claiming   []reconcile.AccountID
	claimingAt reconcile.Time

	batches []*reconcile.Batch
	trace   []string
	failure string

	// The race detector does not see that a judge which waits for a WaitGroup has stopped reading now.
	nowLock sync.Mutex
}

func simulate(t *testing.T, seed uint64) *simulation {
	t.Helper()
	d := dice{rand.New(rand.NewPCG(seed, 5))}
	s := &simulation{dice: d, store: newMemory(), policy: d.policy(), unsent: d.input(), now: tangle.Start.Add(pick(d, 0, time.Hour, 9*day, 40*day))}
	s.vouched = map[advice]bool{}
	synctest.Test(t, func(*testing.T) {
		s.suffer()
		s.rest()
		s.compareWithLedger()
		for len(s.tenants) > 0 {
			s.tenants[0].kill()
		}
	})
	if s.failure != "" {
		t.Errorf("seed %d: %s\nreplay it with: go test ./consumer/judge -v -run 'TestSimulation$' -seed %d", seed, s.failure, seed)
	}
	return s
}

func (s *simulation) time() reconcile.Time {
	s.nowLock.Lock()
	defer s.nowLock.Unlock()
	return s.now
}

func (s *simulation) pass(d time.Duration) {
	s.nowLock.Lock()
	defer s.nowLock.Unlock()
	s.now = s.now.Add(d)
}

func (s *simulation) note(format string, args ...any) {
	s.trace = append(s.trace, s.now.String()+" "+fmt.Sprintf(format, args...))
}

func (s *simulation) fail(format string, args ...any) {
	if s.note("FAULT: "+format, args...); s.failure == "" {
		s.failure = fmt.Sprintf(format, args...)
	}
}

func (s *simulation) check(err error) {
	if err != nil {
		s.fail("%v", err)
	}
}

// suffer publishes the input amid faults. Each seed has its own pace and mix of them, so that none drowns out the rest.
func (s *simulation) suffer() {
	type action struct {
		weight int
		do     func()
	}
	s.writesPerFault = pick(s.dice, 6, 20, 1000)
	var bag []func()
	for _, a := range []action{
		{400, s.toAny(s.advanceTenant)}, {pick(s.dice, 2, 8), s.publish}, {pick(s.dice, 4, 30), s.takeIn}, {30, s.tick}, {10, s.assign},
		{pick(s.dice, 0, 1, 4), s.toAny(s.crash)}, {pick(s.dice, 0, 1, 4), s.toAny(s.freeze)}, {pick(s.dice, 0, 2), s.toAny(s.rebalance)},
		{pick(s.dice, 0, 10), s.toAny(evict)}, {pick(s.dice, 0, 1), s.changePolicy}, {pick(s.dice, 0, 1, 4), s.letTimePass},
	} {
		bag = append(bag, slices.Repeat([]func(){a.do}, a.weight)...)
	}
	for after := s.IntN(600); after > 0; {
		if pick(s.dice, bag...)(); len(s.unsent) == 0 {
			after--
		}
	}
}

func (s *simulation) toAny(do func(*tenant)) func() {
	return func() {
		if len(s.tenants) > 0 {
			do(pick(s.dice, s.tenants...))
		}
	}
}

func (s *simulation) advanceTenant(o *tenant) {
	switch {
	case o.frozenFor > 0:
		o.frozenFor--
	case o.zombie && !o.stepping && o.oneIn(4): // it learns of its loss
		o.kill()
	default:
		notes := len(s.trace)
		if o.advance(); len(s.trace) > notes && s.oneIn(s.writesPerFault) {
			pick(s.dice, s.crash, s.freeze)(o)
		}
	}
}

func (s *simulation) publish() {
	for range min(len(s.unsent), pick(s.dice, 1, 1, 2, 6)) {
		e := &s.unsent[0]
		s.note("published %s: %s %s%s", nameOf(reconcile.Key(e.AppendKey(nil))), e.Type, e.Outcome, e.Status)
		s.unsent, s.published = s.unsent[1:], append(s.published, publication{e, s.now})
		p := s.IntN(inputPartitions)
		s.inputs[p] = append(s.inputs[p], e)
	}
}

func (s *simulation) takeIn() {
	s.intake(s.IntN(inputPartitions), pick(s.dice, 1, 100), !s.oneIn(4), s.now)
}

func (s *simulation) tick() {
	s.pass(time.Duration(pick(s.dice, 1, 1, 2, 125)) * time.Millisecond)
	s.prove(s.now)
	s.announceClaims()
}

// announceClaims does as the tie-out does, once all that came before its last look is stored.
func (s *simulation) announceClaims() {
	if s.provenAt(s.committed, everyPartition).at <= s.claimingAt {
		return
	}
	for _, account := range s.claiming {
		if f := reconcile.AllClaimed(account); !s.store.hasUnclaimed(account) {
			s.note("all of %s have claimed", account)
			s.produce(f.To, reconcile.AppendForward(nil, &f), s.now)
		}
	}
	s.claiming, s.claimingAt = s.store.claiming(), s.now
}

func (s *simulation) letTimePass() {
	s.pass(pick(s.dice, time.Minute, time.Minute, 15*time.Minute, day))
}

// assign gives a new owner some of the partitions that have none.
func (s *simulation) assign() {
	free := slices.DeleteFunc(slices.Clone(everyPartition), func(p int32) bool {
		return slices.ContainsFunc(s.tenants, func(o *tenant) bool { return !o.zombie && slices.Contains(o.partitions, p) })
	})
	if len(free) == 0 {
		return
	}
	s.started++
	o := &tenant{
		simulation: s, name: s.started, terms: s.policy, partitions: free[s.IntN(len(free)):],
		assignedAt: s.now, read: s.committed, echo: echo{owner: s.started},
	}
	o.judge = judge.New(judge.Config{
		Policy: o.terms, Store: o, Forwarder: o, Checker: o, Now: s.time, CacheBytes: 1, Partitions: factsPartitions,
	}, o.partitions)
	s.tenants = append(s.tenants, o)
	s.note("%d takes %v", o.name, o.partitions)
}

func (s *simulation) crash(o *tenant) {
	s.note("%d crashes", o.name)
	o.kill()
}

func (s *simulation) freeze(o *tenant) {
	o.frozenFor, o.zombie = pick(s.dice, 0, 30, 150, 1000), o.zombie || !s.oneIn(4)
	s.note("%d freezes, and has lost its partitions: %t", o.name, o.zombie)
}

// rebalance is orderly, and so waits for the end of a step.
func (s *simulation) rebalance(o *tenant) {
	for o.leaving = true; o.isBusy(); {
		o.advance()
	}
	s.note("%d leaves", o.name)
	o.kill()
}

func evict(o *tenant) { o.judge.Evict() }

// changePolicy starts a rolling update: only new owners have the new policy.
func (s *simulation) changePolicy() {
	s.note("the policy changes")
	s.policy = s.dice.policy()
}

// rest ends the faults. Owners that are sound stay on, since a restart would mend things that they must mend themselves.
// Zombies get their last word after the others have caught up.
func (s *simulation) rest() {
	s.resting = true
	s.note("the faults end")
	var zombies []*tenant
	for _, o := range slices.Clone(s.tenants) {
		if o.zombie {
			zombies = append(zombies, o)
		} else if o.terms != s.policy {
			o.kill()
		}
	}
	s.settle(time.Second)
	for _, o := range zombies {
		for range s.IntN(30) {
			o.advance()
		}
		o.kill()
	}
	for range 3 {
		s.settle(11 * time.Minute) // past the longest pause between audits
	}
	for s.settle(time.Second) && s.failure == "" {
	}
}

func (o *tenant) isBusy() bool { return o.stepping || o.unstored != nil || o.uncommitted != nil }

func (o *tenant) finishStep() {
	for o.advance(); o.isBusy() || o.surveyCall != nil; {
		o.advance()
	}
}

// settle moves the time, and runs the owners until they have nothing to do. It reports whether they had anything.
func (s *simulation) settle(pause time.Duration) bool {
	s.pass(pause)
	before := len(s.trace)
	for quiet := 0; quiet < 6; quiet++ {
		notes := len(s.trace)
		s.assign()
		for p := range inputPartitions {
			s.intake(p, len(s.inputs[p]), true, s.now)
		}
		s.prove(s.now)
		s.announceClaims()
		for _, o := range s.tenants {
			if !o.zombie {
				o.finishStep()
			}
		}
		if len(s.trace) > 50_000 {
			s.fail("the owners never come to rest")
			break
		} else if len(s.trace) > notes {
			quiet = 0
		}
	}
	return len(s.trace) > before
}
