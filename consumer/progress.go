package consumer

import (
	"context"
	"fmt"
	"maps"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/reconcile"
)

// lostError says that records are gone unread. Going on would make findings false.
func lostError(where topicPartition, how string) error {
	return fmt.Errorf("records of %s were deleted before they were read (%s), which would make findings false: "+
		"restore them, or accept the gap by setting a new TIEOUT_GROUP, which reads what is left", where, how)
}

// CheckForGaps compares the logs with how far they had been read. A consumer
// notices a gap by itself only while its commits exist, and Kafka forgets those
// of a stopped group about as soon as it forgets records.
func (p *Pipeline) CheckForGaps(ctx context.Context, client *kgo.Client) error {
	recorded, err := p.Store.Progress(ctx)
	if err != nil {
		return err
	}
	admin, topics := kadm.NewClient(client), append(p.Names.Inputs(), p.Names.Facts())
	commits, _, err := p.Names.commits(ctx, admin)
	if err != nil {
		return err
	}
	starts, err := listedOffsets(admin.ListStartOffsets(ctx, topics...))
	if err != nil {
		return err
	}
	ends, err := listedOffsets(admin.ListEndOffsets(ctx, topics...))
	if err != nil {
		return err
	}

	for _, read := range recorded {
		where := topicPartition{read.Source, read.Partition}
		start, exists := starts[where]
		switch _, committed := commits[where]; {
		case !exists || committed:
		case start > read.Offset:
			return lostError(where, fmt.Sprintf("it was read to offset %d, and now starts at %d", read.Offset, start))
		case where.topic == p.Names.Facts() && ends[where] < read.Offset:
			return lostError(where, "the topic has been made anew")
		}
		delete(starts, where)
	}
	return p.saveProgress(ctx, starts) // of the partitions that are new
}

func (n Names) commits(ctx context.Context, admin *kadm.Client) (offsets, heardEchoes, error) {
	commits, _, err := fetchCommits(ctx, admin, n.IntakeGroup())
	if err != nil {
		return nil, nil, err
	}
	judged, heard, err := fetchCommits(ctx, admin, n.JudgeGroup())
	maps.Copy(commits, judged)
	return commits, heard, err
}

func (p *Pipeline) saveProgress(ctx context.Context, read offsets) error {
	var rows []reconcile.Origin
	for where, offset := range read {
		rows = append(rows, reconcile.Origin{Source: where.topic, Partition: where.partition, Offset: offset})
	}
	return p.Store.SaveProgress(ctx, rows)
}
