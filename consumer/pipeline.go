package consumer

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/tieout/tieout/feeds/poll"
	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/feeds/registry"
	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// finishWithin is how long work in hand may take once the pipeline is told to
// stop. Whatever is then uncommitted is read again by the next owner.
const finishWithin = 10 * time.Second

// Pipeline is one replica's share of the work. Its topics must exist.
type Pipeline struct {
	Cluster         Cluster
	Names           Names
	FactsPartitions int32
	Policy          *reconcile.Policy
	// Dialects is by topic, and Schemas may be nil.
	Dialects map[string]Dialect
	Schemas  *registry.Registry
	Accounts []status.Account
	Feeds    []poll.Feed
	Sources  []pull.Source
	// ReferenceKeys is for reading Stripe's reports.
	ReferenceKeys map[string]string
	Store         Store
	// Unpublished reads the changes that are due to the findings topic.
	Unpublished func(ctx context.Context, limit int) ([]reconcile.Change, error)
	// StepBytes is about the most memory that one step of the judge takes.
	CacheBytes, StepBytes int
	Clock                 *Clock
	Health                *health.Monitor
	Log                   *slog.Logger
	Registry              prometheus.Registerer

	metrics      *metrics
	producer     *kgo.Client
	checker      *status.Checker
	poller       *poll.Poller
	puller       *pull.Puller
	caughtUp     map[string]chan struct{}
	rejectionLog rate.Sometimes
	gapLines     atomic.Pointer[[]string]
	// proving is nil unless the topics are being read.
	proving atomic.Pointer[prover]
	// wasRestored means that a judge has found the store to lack what it wrote, and nothing has been done about it yet.
	wasRestored atomic.Bool
	// hasSeenRestore stays set: a restore fills its tables one by one, and may not be over.
	hasSeenRestore bool
}

// Open makes the pipeline ready for Publish and Run.
func (p *Pipeline) Open() (err error) {
	p.metrics, p.rejectionLog = newMetrics(p.Registry, p.Policy), rate.Sometimes{Interval: 10 * time.Second}
	p.checker = status.NewChecker(status.Config{
		Accounts: p.Accounts, Publish: p.Publish, Now: p.Clock.Now, Log: p.Log, Registry: p.Registry,
		Took: func(provider string, d time.Duration) {
			if d > slowCall {
				p.countSlowCall(provider, "status_check")
			}
		},
	})
	p.shareRates(0)
	store := patientStore{p.Store, p.Health}
	p.poller = poll.New(poll.Config{
		Policy: p.Policy, Publish: p.Publish, Load: store.FeedPositions, Save: store.SaveFeedPosition,
		Now: p.Clock.Now, Log: p.Log, Registry: p.Registry,
	})
	p.openSources()
	// A write that times out is tried again by the outbox, which reports the outage.
	p.producer, err = p.Cluster.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.RecordDeliveryTimeout(15*time.Second))
	return err
}

// Close releases what Open took.
func (p *Pipeline) Close() {
	if p.producer != nil {
		p.producer.Close()
	}
}

// Run works until ctx ends, which is no error, or until going on would give wrong results.
func (p *Pipeline) Run(ctx context.Context) error {
	if err := p.syncClock(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	// The prover has its own connections, which no large write can hold up.
	// Its list of partitions must be fresh, or a proof would overlook one that has just been added.
	admin, err := p.Cluster.Client(kgo.MetadataMinAge(10 * time.Millisecond))
	if err != nil {
		return err
	}
	defer admin.Close()
	var checking sync.WaitGroup
	defer checking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	checking.Go(func() { p.checker.Run(ctx) })
	for {
		stopped, err := p.prepare(ctx, kadm.NewClient(admin))
		if err == nil {
			p.announceGaps(stopped)
			err = p.consume(ctx, &prover{Pipeline: p, admin: kadm.NewClient(admin), stopped: stopped, watchedAt: time.Now()})
		}
		if errors.Is(err, errRestart) && health.Sleep(ctx, 200*time.Millisecond) {
			p.Health.ForgetAll()
			continue
		}
		if errors.Is(err, errRestart) || errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
}

// consume reads the topics that are not stopped, until ctx ends or something fails.
func (p *Pipeline) consume(ctx context.Context, prover *prover) error {
	p.proving.Store(prover)
	defer p.proving.Store(nil)
	tasks, stop := errgroup.WithContext(ctx)
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	context.AfterFunc(stop, func() {
		health.Sleep(work, finishWithin)
		abandon()
	})
	if inputs := slices.DeleteFunc(p.Names.Inputs(), func(topic string) bool { return prover.stopped[topic] != "" }); len(inputs) > 0 {
		tasks.Go(func() error { return p.runIntake(stop, work, inputs) })
	}
	if prover.stopped[p.Names.Facts()] == "" {
		tasks.Go(func() error { return p.runJudge(stop, work, prover) })
	}
	tasks.Go(func() error { return prover.run(stop) })
	if err := tasks.Wait(); err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	prover.recordLastProgress()
	return nil
}

func (p *Pipeline) syncClock(ctx context.Context) error { return p.Clock.Sync(ctx, p.Store.Now) }

// lead does the work that only one replica should, until stop is called: it pulls feeds and files, ties out batches, and counts and publishes findings.
func (p *Pipeline) lead(ctx context.Context, prover *prover) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, feed := range p.Feeds {
		running.Go(func() { p.poller.Run(ctx, feed) })
	}
	for _, source := range p.Sources {
		running.Go(func() { p.runSource(ctx, source) })
	}
	running.Go(func() { p.runTier(ctx, prover) })
	running.Go(func() { prover.runSurveys(ctx) })
	running.Go(func() { prover.runRollup(ctx) })
	running.Go(func() { p.runHerald(ctx, prover.admin) })
	return func() {
		cancel()
		running.Wait()
	}
}
