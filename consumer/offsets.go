package consumer

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

type topicPartition struct {
	topic     string
	partition int32
}

func (p topicPartition) String() string { return fmt.Sprintf("%s partition %d", p.topic, p.partition) }

// offsets holds, for each partition, the offset just past some point in its log.
type offsets map[topicPartition]int64

// short returns a partition in which o has not reached target, if there is one.
func (o offsets) short(target offsets) (topicPartition, bool) {
	for p, offset := range target {
		if o[p] < offset {
			return p, true
		}
	}
	return topicPartition{}, false
}

// fetchCommits asks for no stable offsets: Tieout's groups commit outside transactions.
func fetchCommits(ctx context.Context, admin *kadm.Client, group string) (offsets, heardEchoes, error) {
	fetched, err := admin.FetchOffsets(ctx, group)
	if err == nil {
		err = fetched.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil, fmt.Errorf("reading the offsets of group %s: %w", group, err)
	}
	commits, metadata := offsets{}, heardEchoes{}
	fetched.Each(func(o kadm.OffsetResponse) {
		if o.At >= 0 {
			p := topicPartition{o.Topic, o.Partition}
			commits[p], metadata[p] = o.At, o.Metadata
		}
	})
	return commits, metadata, nil
}

func listedOffsets(listed kadm.ListedOffsets, err error) (offsets, error) {
	if err != nil {
		return nil, err
	}
	found := offsets{}
	for _, partitions := range listed {
		for _, o := range partitions {
			if o.Err != nil {
				return nil, fmt.Errorf("topic %s: %w", o.Topic, o.Err)
			}
			found[topicPartition{o.Topic, o.Partition}] = o.Offset
		}
	}
	return found, nil
}
