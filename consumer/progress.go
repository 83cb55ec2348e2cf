package consumer

import (
	"context"
	"maps"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/reconcile"
)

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
	var rows []reconcile.Position
	for where, offset := range read {
		rows = append(rows, reconcile.Position{Topic: where.topic, Partition: where.partition, Offset: offset})
	}
	return p.Store.SaveProgress(ctx, rows)
}
