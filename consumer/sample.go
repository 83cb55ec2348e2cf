package consumer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/reconcile"
)

// Sample is what intake would make of a topic's newest records.
type Sample struct {
	// Records counts those that were read. Filtered counts those that their mapping made no event of.
	Records, Filtered int
	Rejected          []reconcile.Rejected
	// Unfilled names the mapped fields that no record had a value for.
	Unfilled []string
	// IsWhole means that the topic holds no other record.
	IsWhole bool
}

// Sample decodes a topic's newest records, with no group and no write. The pipeline need not be open.
// Each event is valid only until found returns. After an error, the sample holds what was read before it.
func (p *Pipeline) Sample(ctx context.Context, topic string, most int64, found func(*reconcile.Event)) (s Sample, err error) {
	client, err := p.Cluster.Client(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(8<<20), kgo.MaxDecompressBatchBytes(maxBatchBytes))
	if err != nil {
		return s, err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	starts, startErr := listedOffsets(admin.ListStartOffsets(ctx, topic))
	ends, endErr := listedOffsets(admin.ListCommittedOffsets(ctx, topic))
	if err := cmp.Or(startErr, endErr); err != nil {
		return s, err
	}
	from, unread := newest(starts, ends, most), map[int32]kgo.Offset{}
	for where, offset := range from {
		if offset < ends[where] {
			unread[where.partition] = kgo.NewOffset().At(offset)
		}
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: maps.Clone(unread)})

	in := (&Pipeline{
		Policy: p.Policy, Dialects: p.Dialects, Schemas: p.Schemas, Health: p.Health, metrics: newMetrics(prometheus.NewRegistry(), p.Policy),
	}).newIntake()
	events := 0
	in.reader.Event = func(e *reconcile.Event) { events++; found(e) }
	for len(unread) > 0 && err == nil {
		fetches := client.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			end := ends[topicPartition{topic, r.Partition}]
			if r.Offset+1 >= end {
				delete(unread, r.Partition)
				client.PauseFetchPartitions(map[string][]int32{topic: {r.Partition}})
			}
			if r.Offset >= end || r.Attrs.IsControl() {
				continue
			}
			events, in.delivery.rejected = 0, nil
			if err = errors.Join(in.read(ctx, r), ctx.Err()); err != nil {
				break
			}
			s.count(events, in.delivery.rejected)
		}
		err = cmp.Or(err, fetches.Err())
	}
	s.Unfilled, s.IsWhole = in.reader.Unfilled(), err == nil && maps.Equal(from, starts)
	return s, err
}

func (s *Sample) count(events int, rejected []reconcile.Rejected) {
	if s.Records++; events+len(rejected) == 0 {
		s.Filtered++
	}
	for _, r := range rejected {
		s.Rejected = append(s.Rejected, reconcile.Rejected{Origin: r.Origin, Reason: r.Reason})
	}
}

// newest returns where the last records start. What a short partition leaves of its share goes to the others.
func newest(starts, ends offsets, records int64) offsets {
	length := func(where topicPartition) int64 { return ends[where] - starts[where] }
	shortestFirst := slices.SortedFunc(maps.Keys(ends), func(a, b topicPartition) int { return cmp.Compare(length(a), length(b)) })
	from := offsets{}
	for i, where := range shortestFirst {
		share := min(length(where), records/int64(len(shortestFirst)-i))
		from[where], records = ends[where]-share, records-share
	}
	return from
}

// Backlog returns what Gaps would, and how many offsets of each topic are yet to be read. It changes nothing.
func (p *Pipeline) Backlog(ctx context.Context, client *kgo.Client) (gaps []string, unread map[string]int64, err error) {
	l, err := p.readLogs(ctx, kadm.NewClient(client))
	if err != nil {
		return nil, nil, err
	}
	unread = map[string]int64{}
	for where, end := range l.ends {
		unread[where.topic] += max(0, end-max(l.commits[where], l.starts[where]))
	}
	return l.gaps(p.Names).lines(), unread, nil
}
