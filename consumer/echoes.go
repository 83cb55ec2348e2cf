package consumer

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// echoes counts the forwards that a judge has sent because of other forwards. It goes with each
// commit, so that a proof can skip the later hops when nothing has taken them, as is usual.
type echoes struct {
	// owner differs from one judge to the next. The last may have sent some, and died before saying so.
	owner int64
	// relays may cause more forwards. An order's answers never do.
	relays, answers int
}

func (e echoes) onCommits(ctx context.Context) context.Context {
	metadata := fmt.Sprintf("%d %d/%d", e.owner, e.relays, e.answers)
	return kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].Metadata = &metadata
			}
		}
		return nil
	})
}

// heardEchoes holds the metadata of the judges' commits.
type heardEchoes map[topicPartition]string

func (h heardEchoes) since(before heardEchoes) (relays, answers bool) {
	for partition, now := range h {
		relaysNow, _, isOurs := strings.Cut(now, "/")
		relaysBefore, _, _ := strings.Cut(before[partition], "/")
		relays, answers = relays || !isOurs || relaysNow != relaysBefore, answers || now != before[partition]
	}
	return relays, answers
}
