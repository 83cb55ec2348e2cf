// Package judge keeps the cases of some partitions judged: it merges messages
// into them, wakes them at their deadlines, and has them stored in an order
// that survives a crash at any point. It knows no Kafka and no SQL.
package judge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/VictoriaMetrics/fastcache"
	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/reconcile"
)

// Judge owns the cases of a fixed set of partitions. When ownership changes it
// is closed and a new one made, since another owner may have written meanwhile.
type Judge struct {
	Config
	partitions   []int32
	rule         reconcile.Rule
	evidence     *reconcile.Evidence
	fingerprints map[*reconcile.Terms]uint32

	// clock is the latest proven time, or zero.
	clock reconcile.Time
	// coverageIsStale means that other owners may have stored proofs that are older than the clock.
	coverageIsStale bool
	coverageMark    reconcile.Time
	// coverageHeard is when each account's proofs last changed. The events that came with a proof may still be unread.
	coverageHeard map[reconcile.AccountID]reconcile.Time
	// unexplained holds the accounts whose coverage has changed since users were last shown it.
	unexplained map[reconcile.AccountID]bool

	cache   cache
	agenda  agenda
	surveys surveys
	touched touched
	batch   reconcile.Batch
	record  reconcile.Record
	encoded []byte
}

// New returns a Judge with nothing in memory.
func New(config Config, partitions []int32) *Judge {
	j := &Judge{
		Config:          config,
		partitions:      partitions,
		rule:            reconcile.Rule{Policy: config.Policy},
		fingerprints:    map[*reconcile.Terms]uint32{},
		coverageIsStale: true,
		coverageHeard:   map[reconcile.AccountID]reconcile.Time{},
		unexplained:     map[reconcile.AccountID]bool{},
		cache:           cache{cases: fastcache.New(config.CacheBytes)},
		agenda:          newAgenda(),
		surveys:         newSurveys(),
		touched:         touched{index: map[reconcile.Key]int32{}},
		batch:           reconcile.Batch{Proofs: reconcile.Testimony{}, Touched: map[reconcile.BatchID]bool{}},
	}
	j.evidence = reconcile.NewEvidence(j.noteNewCoverage)
	j.rule.Coverage = j.evidence.Coverage
	return j
}

// Close gives up the partitions.
func (j *Judge) Close() {
	j.surveys.stop()
	j.cache.cases.Reset()
	for key := range j.agenda.asking {
		j.Checker.Drop(key)
	}
}

// Receive takes a run of messages from a partition's log for the next Step.
// They must come in the log's order, and may repeat.
func (j *Judge) Receive(partition int32, logged reconcile.Time, messages string) error {
	for messages != "" {
		m, rest, err := reconcile.NextMessage(messages)
		if err != nil {
			return err
		}
		j.touched.addMessage(m, partition, logged)
		messages = rest
	}
	return nil
}

// Received returns the number of messages that wait for Step.
func (j *Judge) Received() int { return len(j.touched.messages) }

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
func (j *Judge) Rejudging() bool { return j.surveys.basisChanged || j.surveys.sweeping }

// Stats describes one Step.
type Stats struct {
	Messages, Cases, Loaded int
	// DeepestHop is the highest Hop among the forwards that it sent.
	DeepestHop uint8
	Receipt    reconcile.Receipt
	// Opened holds the findings that were not open before.
	Opened []reconcile.Kind
}

// Step judges the cases that have new messages or have fallen due. When it
// returns, the messages are durable and may be committed. After an error the
// Judge must be closed.
func (j *Judge) Step(ctx context.Context) (Stats, error) {
	stats := Stats{Messages: j.Received()}
	if err := j.refreshCoverage(ctx); err != nil {
		return stats, err
	}
	if err := j.acceptSurvey(); err != nil {
		return stats, err
	}
	j.agenda.wake(j.clock, &j.touched)
	j.batch.At = j.Now()
	if err := j.judgeTouched(ctx, &stats); err != nil {
		return stats, err
	}
	if stats.Cases = len(j.batch.Entries); stats.Cases > 0 {
		stats.Receipt = reconcile.Receipt{Hash: j.batch.Entries[0].Key.Hash(), Version: j.batch.Entries[0].Version}
	}
	if err := j.save(ctx); err != nil {
		return stats, err
	}
	j.touched.reset()
	j.startSurvey(ctx)
	return stats, nil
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

func (j *Judge) noteNewCoverage(account reconcile.AccountID) {
	j.unexplained[account], j.coverageHeard[account] = true, j.Now()
	j.surveys.noteNewBasis(j.coverageHeard[account])
}

// judgeTouched judges the cases that are in the cache while one query fetches the rest.
func (j *Judge) judgeTouched(ctx context.Context, stats *Stats) error {
	var (
		cached, missing []*touchedCase
		keys            []reconcile.Key
		loading         errgroup.Group
	)
	for i := range j.touched.cases {
		if c := &j.touched.cases[i]; j.cache.get(&c.Stored) {
			cached = append(cached, c)
		} else {
			missing, keys = append(missing, c), append(keys, c.Key)
		}
	}
	var copies []reconcile.Stored
	if stats.Loaded = len(keys); len(keys) > 0 {
		loading.Go(func() error {
			return j.Store.Load(ctx, keys, func(s reconcile.Stored) { copies = append(copies, s) })
		})
	}
	if err := cmp.Or(j.judgeEach(cached, stats), loading.Wait()); err != nil {
		return err
	}
	for _, s := range copies {
		if i, wanted := j.touched.index[s.Key]; wanted && s.Version > j.touched.cases[i].Version {
			j.touched.cases[i].Stored = s
		}
	}
	return j.judgeEach(missing, stats)
}

func (j *Judge) judgeEach(cases []*touchedCase, stats *Stats) error {
	for _, c := range cases {
		if err := j.judge(c, stats); err != nil {
			id := c.Key.Identity()
			return fmt.Errorf("judging %q of %q: %w", id.Reference, id.AccountID(), err)
		}
	}
	return nil
}

// save stores the batch. Forwards go first: once a case is stored, a replay of
// its messages changes nothing and would not send them again.
func (j *Judge) save(ctx context.Context) error {
	b := &j.batch
	for account := range j.unexplained {
		b.Checks = append(b.Checks, j.rule.Coverage.Explain(account, j.Policy)...)
	}
	if len(b.Entries) == 0 && len(b.Checks) == 0 {
		return nil
	}
	var saving errgroup.Group
	saving.Go(func() error {
		if err := j.Forwarder.Flush(ctx); err != nil {
			return err
		}
		return j.Store.Save(ctx, b)
	})
	// Nothing reads the cache or the agenda until the batch is saved, and nothing does if it is not.
	for i := range b.Entries {
		// Most ids are claimed once and never met again. One that has no facts has never been cached either.
		if e := &b.Entries[i]; e.Reportable || e.Key.Subject() != reconcile.SubjectTransaction {
			j.cache.put(e.Stored)
		}
		j.agenda.schedule(&b.Entries[i], j.clock, j.Checker)
	}
	if err := saving.Wait(); err != nil {
		return err
	}
	clear(j.unexplained)
	clear(b.Proofs)
	clear(b.Touched)
	clear(b.Entries)
	b.Entries, b.Checks = b.Entries[:0], nil
	return nil
}
