package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tieout/tieout/reconcile"
)

// gaps says, by topic, how records were lost before they were read. Such a topic is not read on: that would make findings false.
type gaps map[string]string

func (g gaps) lines() (lines []string) {
	for _, topic := range slices.Sorted(maps.Keys(g)) {
		lines = append(lines, fmt.Sprintf("%s is stopped, and no finding opens: %s. Publish what was lost again if you can, then run: tieout accept-gap %[1]s", topic, g[topic]))
	}
	return lines
}

// logs is how the topics stand, and how far they have been read.
type logs struct {
	ids, recordedIDs      map[string]string
	starts, ends, commits offsets
	heard                 heardEchoes
	recorded              map[topicPartition]reconcile.Progress
}

// readLogs reads starts before commits before ends, so that a consumer at work is never seen outside its log.
func (p *Pipeline) readLogs(ctx context.Context, admin *kadm.Client) (l logs, err error) {
	details, err := admin.ListTopics(ctx, append(p.Names.Inputs(), p.Names.Facts())...)
	if err != nil {
		return l, err
	}
	l.ids, l.recorded = map[string]string{}, map[topicPartition]reconcile.Progress{}
	for topic, detail := range details {
		if detail.Err == nil {
			l.ids[topic] = detail.ID.String()
		} else if !errors.Is(detail.Err, kerr.UnknownTopicOrPartition) {
			return l, fmt.Errorf("topic %s: %w", topic, detail.Err)
		}
	}
	recorded, progressErr := p.Store.Progress(ctx)
	for _, read := range recorded {
		l.recorded[topicPartition{read.Topic, read.Partition}] = read
	}
	if l.recordedIDs, err = p.Store.TopicIDs(ctx); cmp.Or(progressErr, err) != nil {
		return l, storeError{cmp.Or(progressErr, err)}
	}
	if len(l.ids) == 0 {
		return l, nil // listing no topic would list them all
	}
	topics := slices.Collect(maps.Keys(l.ids))
	if l.starts, err = listedOffsets(admin.ListStartOffsets(ctx, topics...)); err != nil {
		return l, err
	}
	if l.commits, l.heard, err = p.Names.commits(ctx, admin); err != nil {
		return l, err
	}
	l.ends, err = listedOffsets(admin.ListEndOffsets(ctx, topics...))
	return l, err
}

func (l *logs) isRecreated(topic string) bool {
	return l.recordedIDs[topic] != "" && l.recordedIDs[topic] != l.ids[topic]
}

// gapIn goes by the store's record where there is no commit: Kafka forgets a stopped group's about as soon as it forgets records.
func (l *logs) gapIn(where topicPartition) string {
	read, isCommitted := l.commits[where]
	recorded, isRecorded := l.recorded[where]
	if !isCommitted {
		read = recorded.Offset
	}
	switch {
	case l.isRecreated(where.topic):
		return "the topic has been made anew, and records of the old one may be unread"
	case !isCommitted && !isRecorded:
	case l.starts[where] > read:
		return fmt.Sprintf("offsets %d to %d of partition %d were deleted before they were read", read, l.starts[where]-1, where.partition)
	case l.ends[where] < read:
		return fmt.Sprintf("partition %d was read to offset %d, and now ends at %d", where.partition, read, l.ends[where])
	}
	return ""
}

func (l *logs) gaps(names Names) gaps {
	found := gaps{}
	for _, topic := range append(names.Inputs(), names.Facts()) {
		if l.ids[topic] == "" {
			found[topic] = "the topic has been deleted, and must be made again"
		}
	}
	for where := range l.starts {
		if gap := l.gapIn(where); gap != "" {
			found[where.topic] = max(found[where.topic], gap)
		}
	}
	return found
}

// recordNewLogs notes where the topics and partitions that are met for the first time start.
func (p *Pipeline) recordNewLogs(ctx context.Context, l *logs) error {
	starts, ids := maps.Clone(l.starts), maps.Clone(l.ids)
	maps.DeleteFunc(starts, func(where topicPartition, _ int64) bool { _, known := l.recorded[where]; return known })
	maps.DeleteFunc(ids, func(topic, _ string) bool { return l.recordedIDs[topic] != "" })
	if err := cmp.Or(p.saveProgress(ctx, starts), p.Store.SaveTopicIDs(ctx, ids)); err != nil {
		return storeError{err}
	}
	return nil
}

// AcceptGap has a stopped topic read on from what is left of it, and returns what was lost.
func (p *Pipeline) AcceptGap(ctx context.Context, topic string) (lost string, err error) {
	l, err := p.readLogs(ctx, kadm.NewClient(p.producer))
	if err != nil {
		return "", err
	}
	switch found := l.gaps(p.Names); {
	case len(found) == 0:
		return "", errors.New("no topic has a gap")
	case found[topic] == "":
		return "", fmt.Errorf("%s has no gap: name one of %v", topic, slices.Sorted(maps.Keys(found)))
	case l.ids[topic] == "":
		return "", fmt.Errorf("topic %s does not exist: create it first", topic)
	default:
		lost = found[topic]
	}
	var seeks []reconcile.Seek
	for where, start := range l.starts {
		seek := reconcile.Seek{Position: reconcile.Position{Topic: where.topic, Partition: where.partition, Offset: start}, Reason: l.gapIn(where)}
		switch {
		case where.topic == topic && seek.Reason != "":
			seeks = append(seeks, seek)
		case topic == p.Names.Facts() && where.topic != topic && seek.Reason == "":
			seek.Reason = "read again, to make good the gap in " + topic
			seeks = append(seeks, seek)
		}
	}
	if l.isRecreated(topic) {
		if err := p.Store.SetRejectsAside(ctx, topic, "deleted:"+topic+":"+l.recordedIDs[topic]); err != nil {
			return "", err
		}
	}
	if err := p.requestSeeks(ctx, seeks); err != nil {
		return "", err
	}
	return lost, p.Store.SaveTopicIDs(ctx, map[string]string{topic: l.ids[topic]})
}
