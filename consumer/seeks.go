package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tieout/tieout/reconcile"
)

func (p *Pipeline) requestSeeks(ctx context.Context, seeks []reconcile.Seek) error {
	now := reconcile.TimeOf(time.Now())
	for i := range seeks {
		seeks[i].At = now
	}
	return p.Store.SaveSeeks(ctx, seeks, false)
}

var errOthersReading = errors.New("waiting for the other replicas to leave the group")

// seek moves the groups' offsets, which Kafka allows only while they have no member.
// Every replica leaves when it sees a request, and the last to do so succeeds.
func (p *Pipeline) seek(ctx context.Context, admin *kadm.Client, seeks []reconcile.Seek) error {
	byGroup, moved := map[string]kadm.Offsets{p.Names.IntakeGroup(): {}, p.Names.JudgeGroup(): {}}, offsets{}
	for _, s := range seeks {
		group := byGroup[p.Names.IntakeGroup()]
		if s.Topic == p.Names.Facts() {
			group = byGroup[p.Names.JudgeGroup()]
		}
		group.AddOffset(s.Topic, s.Partition, s.Offset, -1)
		moved[topicPartition{s.Topic, s.Partition}] = s.Offset
	}
	for group, to := range byGroup {
		if len(to) == 0 {
			continue
		}
		responses, err := admin.CommitOffsets(ctx, group, to)
		if err == nil {
			err = responses.Error()
		}
		if errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.RebalanceInProgress) {
			err = errOthersReading
		}
		if err != nil {
			return fmt.Errorf("moving the offsets of %s: %w", group, err)
		}
	}
	if err := errors.Join(p.saveProgress(ctx, moved), p.Store.SaveSeeks(ctx, seeks, true)); err != nil {
		return storeError{err}
	}
	p.Log.Warn("offsets moved: see the seeks view", "partitions", len(seeks), "reason", seeks[0].Reason)
	return nil
}

// rewind asks for everything to be read again that a restored database may lack. If the facts topic no longer reaches back that far, a gap is then found.
func (p *Pipeline) rewind(ctx context.Context, l *logs) error {
	var seeks []reconcile.Seek
	for where, start := range l.starts {
		recorded := l.recorded[where]
		if where.topic == p.Names.Facts() {
			start = min(start, recorded.Offset)
		} else if l.gapIn(where) != "" {
			continue
		}
		seeks = append(seeks, reconcile.Seek{
			Position: reconcile.Position{Topic: where.topic, Partition: where.partition, Offset: max(start, min(recorded.Earlier, recorded.Offset))},
			Reason:   "the database lacks cases that were stored, as after a restore from a backup",
		})
	}
	if err := p.requestSeeks(ctx, seeks); err != nil {
		return storeError{err}
	}
	return nil
}
