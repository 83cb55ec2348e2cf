package consumer

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

const (
	// A step is one insert into each table. ClickHouse wants few and large ones.
	stepInterval  = 250 * time.Millisecond
	longestGather = 600 * time.Millisecond
	// idleTick is how soon a new proof is acted on when no message comes.
	idleTick       = 50 * time.Millisecond
	bundlesPerPoll = 16
)

// loop feeds the facts topic to a judge, and commits what it has stored.
type loop struct {
	*member
	prover     *prover
	assignment *assignment
	// judge is nil while this replica has no partitions.
	judge *judge.Judge
	// read is how far the judge has each of its partitions, in memory or in the store.
	read offsets
	// assignedAt is when the judge took over. Only a later proof covers all that the last owner did.
	assignedAt reconcile.Time
	// provenEnds is where the facts topic ended at the last proof.
	provenEnds offsets
	echoes     echoes
	lastWrite  time.Time
	// unstored is the step that is being stored, if one is. No rebalance goes ahead meanwhile.
	unstored       *step
	rebalanceWaits atomic.Bool
	// receipt is that of the last step that wrote, and checkedReceipt one from before the last check.
	receipt, checkedReceipt reconcile.Receipt
	receiptCheckedAt        time.Time
	lateness                rate.Sometimes
	// stopLeading is set while this replica leads, which the owner of the first partition does.
	stopLeading func()
}

func (p *Pipeline) runJudge(stop, work context.Context, prover *prover) (err error) {
	l := loop{prover: prover, assignment: &assignment{owned: map[int32]bool{}}, lateness: rate.Sometimes{Interval: lateAfter}}
	l.member, err = p.join(p.Names.JudgeGroup(), []string{p.Names.Facts()},
		kgo.OnPartitionsAssigned(l.assignment.setter(true)), kgo.OnPartitionsRevoked(l.assignment.setter(false)), kgo.OnPartitionsLost(l.assignment.setter(false)),
		kgo.OnPartitionsCallbackBlocked(func(context.Context, *kgo.Client) { l.rebalanceWaits.Store(true) }))
	if err != nil {
		return err
	}
	defer l.leave()
	defer l.dismissJudge()
	defer l.setLeading(work, false)

	for stop.Err() == nil || l.unstored != nil {
		isBehind, err := l.gather(stop, work)
		if err == nil {
			err = l.step(work, isBehind && stop.Err() == nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gather hands the judge messages until it is time for a step, and reports whether more are waiting.
func (l *loop) gather(stop, work context.Context) (isBehind bool, err error) {
	began := time.Now()
	until := later(l.lastWrite.Add(stepInterval), began.Add(idleTick))
	for {
		fetches, err := l.poll(stop, until, bundlesPerPoll)
		if err == nil {
			err = l.followAssignment(work)
		}
		if err != nil || l.judge == nil {
			return false, err
		}
		for r := range fetches.RecordsAll() {
			if err := l.receive(r); err != nil {
				return false, fmt.Errorf("%s partition %d offset %d: %w", r.Topic, r.Partition, r.Offset, err)
			}
		}
		// A step that began now would only wait for the last, and end up small.
		if isBehind = hasMore(fetches); isBehind && time.Since(began) < longestGather || l.judge.IsSaving() {
			until = later(until, time.Now().Add(idleTick))
		}
		if stop.Err() != nil || l.judge.IsFull() || time.Now().After(until) {
			return isBehind, nil
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// hasMore reports whether a poll stopped short of a partition's end, so that a larger step is to be had at once.
func hasMore(fetches kgo.Fetches) bool {
	behind := false
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		behind = behind || len(p.Records) > 0 && p.Records[len(p.Records)-1].Offset+1 < p.HighWatermark
	})
	return behind
}

func (l *loop) receive(r *kgo.Record) error {
	l.read[topicPartition{r.Topic, r.Partition}] = r.Offset + 1
	switch {
	case r.Attrs.IsControl():
		return nil
	case len(r.Value) == 0 || r.Value[0] > ' ':
		return fmt.Errorf("%w: only Tieout may write to this topic", reconcile.ErrCorrupt)
	case r.Value[0] != bundleFormat:
		return reconcile.ErrNewerFormat
	}
	return l.judge.Receive(r.Partition, reconcile.FromMilli(r.Timestamp.UnixMilli()), r.Value[1:])
}

// followAssignment starts afresh if partitions have come or gone. That happens
// only between steps, when everything that was read has been stored.
func (l *loop) followAssignment(ctx context.Context) error {
	kept, changed := l.assignment.takeChange()
	if !changed {
		return nil
	}
	l.dismissJudge()
	partitions, readBefore := slices.Sorted(maps.Keys(kept)), l.read
	l.read, l.provenEnds, l.assignedAt = offsets{}, nil, l.Clock.Now()
	l.echoes = echoes{owner: rand.Int64()}
	l.Log.Info("judging", "partitions", len(partitions), "of", l.FactsPartitions)
	l.metrics.partitions.Set(float64(len(partitions)))
	l.shareRates(len(partitions))
	l.setLeading(ctx, slices.Contains(partitions, 0))
	if len(partitions) == 0 {
		return nil
	}

	var commits offsets
	err := l.Health.Retry(ctx, health.Task{Server: health.Kafka, Doing: "taking over partitions"}, func() (err error) {
		commits, _, err = fetchCommits(ctx, l.prover.admin, l.group)
		return err
	})
	for _, partition := range partitions {
		p := topicPartition{l.Names.Facts(), partition}
		// The client carries on where it was in a partition that it keeps, even if the last commit failed.
		if l.read[p] = commits[p]; kept[partition] {
			l.read[p] = max(commits[p], readBefore[p])
		}
	}
	l.judge = judge.New(judge.Config{
		Policy: l.Policy, Store: patientStore{l.Store, l.Health}, Forwarder: l.newOutbox(), Checker: l.checker,
		Now: l.Clock.Now, CacheBytes: l.CacheBytes, StepBytes: l.StepBytes, Partitions: l.FactsPartitions,
		DistrustsCensus: l.hasSeenRestore,
	}, partitions)
	return err
}

func (l *loop) setLeading(ctx context.Context, on bool) {
	if on && l.stopLeading == nil {
		l.stopLeading = l.lead(ctx, l.prover)
	} else if !on && l.stopLeading != nil {
		l.stopLeading()
		l.stopLeading = nil
	}
}

func (l *loop) dismissJudge() {
	if l.judge != nil {
		l.judge.Close()
		l.judge, l.unstored = nil, nil
	}
}
