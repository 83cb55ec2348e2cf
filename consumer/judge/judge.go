// Package judge keeps the cases of some partitions judged: it merges messages
// into them, wakes them at their deadlines, and has them stored in an order
// that survives a crash at any point. It knows no Kafka and no SQL.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/reconcile"
)

// Judge owns the cases of a fixed set of partitions. When ownership changes it
// is closed and a new one made, since another owner may have written meanwhile.
type Judge struct {
	Config
	partitions   []int32
	examiner     reconcile.Examiner
	evidence     *reconcile.Evidence
	fingerprints map[*reconcile.Terms]uint32

	// clock is the latest proven time, or zero.
	clock reconcile.Time
	// coverageIsStale means that other owners may have stored proofs that are older than the clock.
	coverageIsStale bool
	coverageMark    reconcile.Time
	// coverageHeard is when each account's proofs last changed.
	coverageHeard map[reconcile.AccountID]reconcile.Time
	// standings saves working out the above for each case.
	standings    map[reconcile.AccountID]*standing
	lastStanding *standing
	// unexplained holds the accounts whose coverage has changed since users were last shown it.
	unexplained map[reconcile.AccountID]bool

	cache   cache
	census  census
	budget  budget
	agenda  agenda
	surveys surveys
	touched touched
	batch   *reconcile.Batch
	saving  saving

	// The rest is reused from one case to the next.
	record          reconcile.Record
	messages        []reconcile.Message
	news, unchanged []reconcile.Forward
	encoded         []byte
	cached, missing []int
}

// New returns a Judge with nothing in memory, for partitions that are given in order.
func New(config Config, partitions []int32) *Judge {
	censusBytes := config.CacheBytes / 3
	j := &Judge{
		Config:          config,
		partitions:      partitions,
		fingerprints:    map[*reconcile.Terms]uint32{},
		coverageIsStale: true,
		coverageHeard:   map[reconcile.AccountID]reconcile.Time{},
		standings:       map[reconcile.AccountID]*standing{},
		unexplained:     map[reconcile.AccountID]bool{},
		cache:           newCache(config.CacheBytes - censusBytes),
		census:          newCensus(censusBytes, partitions, config.Partitions),
		budget:          newBudget(config.StepBytes),
		agenda:          newAgenda(),
		surveys:         newSurveys(),
		touched:         touched{shown: map[int][]*reconcile.Published{}},
		batch:           newBatch(),
		saving:          saving{batch: newBatch()},
	}
	if config.DistrustsCensus {
		j.census.room = 0
	}
	j.evidence = reconcile.NewEvidence(j.noteNewCoverage)
	j.examiner.Rule = reconcile.Rule{Policy: config.Policy, Coverage: j.evidence.Coverage}
	return j
}

// Close gives up the partitions.
func (j *Judge) Close() {
	_ = j.saving.wait() // its messages are not committed either way
	j.surveys.stop()
	for key := range j.agenda.asking {
		j.Checker.Drop(key)
	}
}

// Receive takes a run of messages from a partition's log for the next Step.
// They must come in the log's order, and may repeat.
func (j *Judge) Receive(partition int32, logged reconcile.Time, messages []byte) error {
	return j.touched.addMessages(messages, partition, logged)
}

// Received returns the number of messages that wait for Step.
func (j *Judge) Received() int { return j.touched.bag.Messages() }

// Prove moves the clock. The caller vouches that every message that stems from
// input published before t has been received, or stored by an earlier owner.
// inputGrew says whether any such input is new since the last call.
func (j *Judge) Prove(t reconcile.Time, inputGrew bool) {
	j.clock = max(j.clock, t)
	j.coverageIsStale = j.coverageIsStale || inputGrew
}

// JudgedUntil returns a time before which all input and all deadlines have been dealt with.
func (j *Judge) JudgedUntil() reconcile.Time {
	return min(j.clock, j.agenda.completeUntil(), j.agenda.earliest)
}

// Rejudging reports whether some stored verdicts may rest on an earlier policy or coverage.
func (j *Judge) Rejudging() bool { return j.surveys.basisChanged || j.surveys.isHurried() }

// Stats describes one Step.
type Stats struct {
	Messages, Cases, Loaded int
	// DeepestHop is the highest Hop among the forwards that it sent.
	DeepestHop uint8
	Receipt    reconcile.Receipt
	// Opened holds the findings that were not open before.
	Opened []reconcile.Kind
}

// Step judges the cases that have new messages or have fallen due. When it returns,
// they are being stored, and those of the step before are durable. After an error the Judge must be closed.
func (j *Judge) Step(ctx context.Context) (Stats, error) {
	stats := Stats{Messages: j.Received()}
	if err := j.refreshCoverage(ctx); err != nil {
		return stats, err
	}
	if err := j.acceptSurvey(); err != nil {
		return stats, err
	}
	if j.census.isCounting() {
		if err := cmp.Or(j.saving.wait(), j.census.advance(ctx, j.Store)); err != nil {
			return stats, err
		}
	}
	j.agenda.wake(j.clock, &j.touched, j.budget.cases())
	j.batch.At = j.Now()
	if err := j.judgeTouched(ctx, &stats); err != nil {
		return stats, err
	}
	if stats.Cases = len(j.batch.Entries); stats.Cases > 0 {
		stats.Receipt = reconcile.Receipt{Hash: j.batch.Entries[0].Key.Hash(), Version: j.batch.Entries[0].Version}
	}
	j.budget.note(j.batch.Entries)
	j.touched.reset()
	return stats, j.startSaving(ctx)
}

func (j *Judge) refreshCoverage(ctx context.Context) error {
	// Once ProofBareID is stored, no step may store a payment that has not claimed its ids.
	if !j.coverageIsStale && j.Received() == 0 {
		return nil
	}
	stored, mark, err := j.Store.Coverage(ctx, j.coverageMark)
	for witness, proofs := range stored {
		j.evidence.Note(witness, proofs)
	}
	j.coverageIsStale, j.coverageMark = false, mark
	return err
}

// judgeTouched judges the cases that are new or in the cache while one query fetches the rest.
func (j *Judge) judgeTouched(ctx context.Context, stats *Stats) error {
	var keys []reconcile.Key
	j.batch.Entries = slices.Grow(j.batch.Entries, len(j.touched.cases))
	j.cached, j.missing = j.cached[:0], j.missing[:0]
	for n := range j.touched.cases {
		// A case that a search names may be a frozen owner's, which the census has missed.
		c := &j.touched.cases[n]
		if isNew := j.census.admit(c.hash) && !c.visited; isNew || j.cache.get(c.hash, &c.Stored) {
			j.cached = append(j.cached, n)
		} else {
			j.missing, keys, c.isMissing = append(j.missing, n), append(keys, c.Key), true
		}
	}
	var loading errgroup.Group
	if stats.Loaded = len(keys); len(keys) > 0 {
		loading.Go(func() error {
			// The cache may have dropped a case of the last step.
			if err := j.saving.wait(); err != nil {
				return err
			}
			return j.Store.Load(ctx, keys, j.touched.noteCopy)
		})
	}
	if err := cmp.Or(j.judgeEach(j.cached, stats), loading.Wait()); err != nil {
		return err
	}
	return j.judgeEach(j.missing, stats)
}

func (j *Judge) judgeEach(cases []int, stats *Stats) error {
	for _, n := range cases {
		if err := j.judge(n, stats); err != nil {
			id := j.touched.cases[n].Key.Identity()
			return fmt.Errorf("judging %q of %q: %w", id.Reference, id.AccountID(), err)
		}
	}
	return nil
}
