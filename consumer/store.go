package consumer

import (
	"context"
	"time"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// Store is ClickHouse, as the pipeline needs it. A call that fails may be repeated.
type Store interface {
	judge.Store
	FeedPositions(ctx context.Context) (map[reconcile.AccountID]reconcile.FeedPosition, error)
	SaveFeedPosition(ctx context.Context, account reconcile.AccountID, position reconcile.FeedPosition) error
	Now(ctx context.Context) (time.Time, error)
	progressStore
	keepingStore
	settlementStore
	importStore
	gaugeStore
	decisionStore
	changeStore
	rollupStore
}

// progressStore keeps how far the topics have been read.
type progressStore interface {
	Progress(ctx context.Context) ([]reconcile.Progress, error)
	SaveProgress(ctx context.Context, read []reconcile.Position) error
	TopicIDs(ctx context.Context) (map[string]string, error)
	SaveTopicIDs(ctx context.Context, ids map[string]string) error
	Seeks(ctx context.Context) ([]reconcile.Seek, error)
	SaveSeeks(ctx context.Context, seeks []reconcile.Seek, done bool) error
	Holds(ctx context.Context, receipts []reconcile.Receipt) (bool, error)
}

// keepingStore is for what must not be kept for ever.
type keepingStore interface {
	EachRejected(ctx context.Context, found func(reconcile.Rejected, time.Time) error) error
	ForgetRejected(ctx context.Context, origins []reconcile.Origin) error
	SetRejectsAside(ctx context.Context, topic, as string) error
	Erased(ctx context.Context) ([]string, error)
	CasesNaming(ctx context.Context, pseudonym string, found func(reconcile.Key) error) error
	PurgeErased(ctx context.Context, pseudonym string, scrubbed []reconcile.Rejected) error
	Expire(ctx context.Context, before reconcile.Date) error
}

// settlementStore is what the tier reads and writes. Times are the server's.
type settlementStore interface {
	Checkpoint(ctx context.Context) (time.Time, error)
	Claiming(ctx context.Context) ([]reconcile.AccountID, error)
	HasUnclaimed(ctx context.Context, account reconcile.AccountID) (bool, error)
	Touched(ctx context.Context, since time.Time) ([]reconcile.BatchID, error)
	SumBatches(ctx context.Context, batches []reconcile.BatchID, totals reconcile.Totals) error
	Movements(ctx context.Context, failure *error) reconcile.Movements
	CountMatchDecisions(ctx context.Context) (uint64, error)
	SaveTieMark(ctx context.Context, mark reconcile.TieMark) error
	SaveTies(ctx context.Context, tied *reconcile.Tied, asOf reconcile.Time) error
	SaveFindings(ctx context.Context, batch *reconcile.Batch) error
}

// gaugeStore is what the leader's gauges are read from.
type gaugeStore interface {
	CountFindings(ctx context.Context, now reconcile.Time, providers []string) ([]reconcile.FindingCount, error)
	SumAtRisk(ctx context.Context, now reconcile.Time, providers []string) ([]reconcile.Exposure, error)
	OverdueDigest(ctx context.Context) (uint64, error)
	LateReports(ctx context.Context) ([]reconcile.LateReport, error)
}

// importStore keeps track of files.
type importStore interface {
	SaveImports(ctx context.Context, imports []reconcile.Import) error
	ImportState(ctx context.Context, id string) (state string, hadProblems bool, err error)
	Importing(ctx context.Context, at time.Time, within time.Duration) (bool, error)
	Withdrawals(ctx context.Context) ([]reconcile.Fact, error)
	CasesOfFile(ctx context.Context, file string, found func(reconcile.Key) error) error
	SaveSweep(ctx context.Context, file string, at time.Time) error
	Pulled(ctx context.Context, source string) (map[string]string, error)
	SavePulled(ctx context.Context, source, name, version string) error
}

// patientStore waits out the store's outages.
type patientStore struct {
	store  Store
	health *health.Monitor
}

func (s patientStore) retry(ctx context.Context, doing string, try func() error) error {
	return s.health.Retry(ctx, health.Task{Server: health.ClickHouse, Doing: doing}, try)
}

func retried[T any](ctx context.Context, s patientStore, doing string, try func() (T, error)) (result T, err error) {
	err = s.retry(ctx, doing, func() (err error) {
		result, err = try()
		return err
	})
	return result, err
}

func (s patientStore) Load(ctx context.Context, keys []reconcile.Key, found func(reconcile.Stored)) error {
	return s.retry(ctx, "reading cases", func() error { return s.store.Load(ctx, keys, found) })
}

func (s patientStore) Hashes(ctx context.Context, within reconcile.HashRange, limit int) ([]uint64, error) {
	return retried(ctx, s, "counting cases", func() ([]uint64, error) { return s.store.Hashes(ctx, within, limit) })
}

func (s patientStore) Save(ctx context.Context, batch *reconcile.Batch) error {
	return s.retry(ctx, "storing cases", func() error { return s.store.Save(ctx, batch) })
}

func (s patientStore) Coverage(ctx context.Context, mark reconcile.Time) (coverage reconcile.Testimony, next reconcile.Time, err error) {
	err = s.retry(ctx, "reading coverage", func() (err error) {
		coverage, next, err = s.store.Coverage(ctx, mark)
		return err
	})
	return coverage, next, err
}

func (s patientStore) Deadlines(ctx context.Context, partitions []int32, before reconcile.Time, limit int) ([]reconcile.Visit, error) {
	return retried(ctx, s, "reading deadlines", func() ([]reconcile.Visit, error) { return s.store.Deadlines(ctx, partitions, before, limit) })
}

func (s patientStore) Checks(ctx context.Context, partitions []int32, before reconcile.Time, limitEach int) ([]reconcile.Visit, error) {
	return retried(ctx, s, "reading due checks", func() ([]reconcile.Visit, error) { return s.store.Checks(ctx, partitions, before, limitEach) })
}

func (s patientStore) Stretch(ctx context.Context, from reconcile.Time, payments int) (reconcile.Time, error) {
	return retried(ctx, s, "finding outdated verdicts", func() (reconcile.Time, error) { return s.store.Stretch(ctx, from, payments) })
}

func (s patientStore) Outdated(ctx context.Context, partitions []int32, bases []reconcile.Basis, from, until reconcile.Time, limit int) ([]reconcile.Visit, error) {
	return retried(ctx, s, "finding outdated verdicts", func() ([]reconcile.Visit, error) { return s.store.Outdated(ctx, partitions, bases, from, until, limit) })
}

func (s patientStore) Shown(ctx context.Context, partitions []int32, afterID string, limit int) ([]reconcile.Visit, error) {
	return retried(ctx, s, "auditing findings", func() ([]reconcile.Visit, error) { return s.store.Shown(ctx, partitions, afterID, limit) })
}

func (s patientStore) FeedPositions(ctx context.Context) (map[reconcile.AccountID]reconcile.FeedPosition, error) {
	return retried(ctx, s, "reading feed cursors", func() (map[reconcile.AccountID]reconcile.FeedPosition, error) { return s.store.FeedPositions(ctx) })
}

func (s patientStore) SaveFeedPosition(ctx context.Context, account reconcile.AccountID, position reconcile.FeedPosition) error {
	return s.retry(ctx, "storing a feed cursor", func() error { return s.store.SaveFeedPosition(ctx, account, position) })
}
