package consumer

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// changeStore keeps the log of findings' changes. Times are the server's.
type changeStore interface {
	FindingsDigest(ctx context.Context) (uint64, error)
	LogChanges(ctx context.Context, since time.Time) error
	MarkPublished(ctx context.Context, changes []reconcile.Change) error
}

const (
	changesPause = 400 * time.Millisecond
	// A row is stamped before it can be read, so each comparison goes back this far. One that took longer is found when all are compared.
	changesOverlap, compareAllEvery = 20 * time.Second, 10 * time.Minute
	changesPerPage                  = 10_000
)

// herald logs each change to a finding, and then publishes it. The log goes on while the topic fails.
type herald struct {
	*Pipeline
	decisions *decisionReader
	digest    uint64
	// since is the time of the last comparison, and nextAll when all findings are next compared.
	since, nextAll time.Time

	mu sync.Mutex
	// loggedUntil is a time before which every change is logged, and comparisons counts those that may have logged one.
	loggedUntil time.Time
	comparisons int

	// drained is that count when the log last had nothing to publish.
	drained  int
	producer *kgo.Client
}

func (p *Pipeline) runHerald(ctx context.Context, admin *kadm.Client) {
	h := herald{Pipeline: p, decisions: p.newDecisionReader(admin)}
	p.metrics.published.Set(float64(time.Now().Unix()))
	defer p.metrics.published.Set(0)
	var both sync.WaitGroup
	both.Go(func() { h.repeat(ctx, "changes to findings are not being logged", changesPause, h.log) })
	both.Go(func() { h.repeat(ctx, "changes to findings are not being published", changesPause/8, h.publish) })
	if both.Wait(); h.producer != nil {
		h.producer.Close()
	}
}

// repeat leaves the replica ready when the work fails: reconciling goes on, and webhooks must still arrive.
func (h *herald) repeat(stop context.Context, warning string, pause time.Duration, work func(context.Context) (rest time.Duration, err error)) {
	ctx, cancel := lingering(stop)
	defer cancel()
	for failing := false; ; {
		limited, cancel := context.WithTimeout(ctx, 5*time.Minute)
		rest, err := work(limited)
		if cancel(); err != nil {
			if rest = 2 * time.Second; !failing && stop.Err() == nil {
				h.Log.Warn(warning, "error", err)
			}
		}
		if failing = err != nil; !health.Sleep(stop, max(pause, rest)) {
			return
		}
	}
}

func (h *herald) log(ctx context.Context) (rest time.Duration, err error) {
	began := time.Now()
	comparesAll := began.After(h.nextAll)
	if comparesAll {
		h.decisions.topicID = "" // the store may have been restored
	}
	if err := h.decisions.catchUp(ctx); err != nil {
		return 0, err
	}
	digest, err := h.Store.FindingsDigest(ctx)
	isDue := comparesAll || digest != h.digest
	if err == nil && isDue {
		err = h.compare(ctx, comparesAll)
	}
	if err != nil {
		return 0, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.digest, h.loggedUntil = digest, began; isDue {
		h.comparisons++
	}
	// It takes about a tenth of the time at most, and never rests for long.
	return min(9*time.Since(began), 5*time.Second), nil
}

func (h *herald) compare(ctx context.Context, all bool) error {
	now, err := h.Store.Checkpoint(ctx)
	if err != nil {
		return err
	}
	since := h.since.Add(-changesOverlap)
	if all {
		since = time.Time{}
	}
	if err := h.Store.LogChanges(ctx, since); err != nil {
		return err
	}
	if h.since = now; all {
		h.nextAll = time.Now().Add(compareAllEvery)
	}
	return nil
}

func (h *herald) publish(ctx context.Context) (rest time.Duration, err error) {
	h.mu.Lock()
	loggedUntil, comparisons := h.loggedUntil, h.comparisons
	h.mu.Unlock()
	if comparisons != h.drained {
		changes, err := h.Unpublished(ctx, changesPerPage)
		if err == nil && len(changes) > 0 {
			err = h.send(ctx, changes)
		}
		if err != nil || len(changes) == changesPerPage {
			return 0, err
		}
		h.drained = comparisons
	}
	if !loggedUntil.IsZero() {
		h.metrics.published.Set(float64(loggedUntil.UnixMilli()) / 1000)
	}
	return 0, nil
}

func (h *herald) send(ctx context.Context, changes []reconcile.Change) (err error) {
	if h.producer == nil {
		// One request at a time keeps a finding's changes in order when one is repeated.
		h.producer, err = h.Cluster.Client(kgo.MaxProduceRequestsInflightPerBroker(1), kgo.ProducerLinger(0), kgo.RecordDeliveryTimeout(15*time.Second))
		if err != nil {
			return err
		}
	}
	records := make([]*kgo.Record, len(changes))
	for i, c := range changes {
		records[i] = &kgo.Record{Topic: h.Names.Findings(), Key: []byte(c.ID), Value: c.Message}
	}
	if err := h.producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
		// A client keeps to the topic that it first met, which may since have been made anew.
		h.producer.Close()
		h.producer = nil
		return fmt.Errorf("topic %s: %w", h.Names.Findings(), err)
	}
	return h.Store.MarkPublished(ctx, changes)
}
