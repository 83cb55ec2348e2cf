package consumer

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// fetchOrder has a backlog read oldest first, across topics. A payment's attempt and status then
// meet in one step, where topics that drift apart would have it loaded and written once for each.
type fetchOrder struct {
	mu sync.Mutex
	// reached is the time of the last record read, in the partitions that have more.
	reached map[topicPartition]int64
}

func (o *fetchOrder) options() []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumePreferringLagFn(o.arrange),
		// A broker serves a session's partitions in an order of its own.
		kgo.DisableFetchSessions(),
		// The order decides only while a fetch is too small for every partition.
		kgo.FetchMaxBytes(2 << 20),
		kgo.FetchMaxPartitionBytes(384 << 10),
	}
}

func (o *fetchOrder) note(fetches kgo.Fetches) {
	o.mu.Lock()
	defer o.mu.Unlock()
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) == 0 {
			return
		}
		// A record dated ahead must not put its partition last for ever.
		last, where := p.Records[len(p.Records)-1], topicPartition{p.Topic, p.Partition}
		if o.reached[where] = min(last.Timestamp.UnixMilli(), time.Now().UnixMilli()); last.Offset+1 >= p.HighWatermark {
			delete(o.reached, where)
		}
	})
}

// arrange puts first the partitions that are not known to be behind, which have little to give.
// A request is grouped by topic, so a topic goes by the oldest of those that are.
func (o *fetchOrder) arrange(_ map[string]map[int32]int64, topics []string, partitions map[string][]int32) ([]string, map[string][]int32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	oldest := map[string]int64{}
	partitions = maps.Clone(partitions)
	for topic, numbers := range partitions {
		reached := func(partition int32) int64 { return o.reached[topicPartition{topic, partition}] }
		partitions[topic] = slices.SortedStableFunc(slices.Values(numbers), func(a, b int32) int { return cmp.Compare(reached(a), reached(b)) })
		for _, partition := range partitions[topic] {
			oldest[topic] = cmp.Or(oldest[topic], reached(partition))
		}
	}
	return slices.SortedStableFunc(slices.Values(topics), func(a, b string) int { return cmp.Compare(oldest[a], oldest[b]) }), partitions
}
