package consumer

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// fetchOrder has a backlog read oldest first, across topics. A payment's attempt and status then
// meet in one step, where topics that drift apart would have it loaded and written once for each.
type fetchOrder struct {
	mu sync.Mutex
	// reached is the time of the last record read.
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
		o.reached[topicPartition{p.Topic, p.Partition}] = min(p.Records[len(p.Records)-1].Timestamp.UnixMilli(), time.Now().UnixMilli())
	})
}

// arrange puts first the partitions that are behind, and a topic where its oldest one is. Only the first that has anything
// is sure to be served, so one request in four goes by chance, and no backfill or large batch can starve a partition.
func (o *fetchOrder) arrange(lag map[string]map[int32]int64, topics []string, partitions map[string][]int32) ([]string, map[string][]int32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	byChance, oldest := rand.IntN(4) == 0, map[string]int64{}
	partitions = maps.Clone(partitions)
	for topic, numbers := range partitions {
		rank := map[int32]int64{}
		for _, partition := range numbers {
			if rank[partition] = math.MaxInt64; byChance {
				rank[partition] = rand.Int64()
			} else if lag[topic][partition] > 0 {
				rank[partition] = o.reached[topicPartition{topic, partition}]
			}
		}
		partitions[topic] = inOrderOf(rank, numbers)
		if len(numbers) > 0 {
			oldest[topic] = rank[partitions[topic][0]]
		}
	}
	return inOrderOf(oldest, topics), partitions
}

func inOrderOf[T comparable](rank map[T]int64, items []T) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(rank[a], rank[b]) })
}
