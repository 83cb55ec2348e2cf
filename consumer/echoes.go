package consumer

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/reconcile"
)

// echoes counts, for each hop, the steps in which a judge sent a forward that far down a chain. It
// goes with each commit, so that a proof can skip the hops that nothing has taken, as is usual.
type echoes struct {
	// owner differs from one judge to the next. The last may have sent anything, and died before saying so.
	owner int64
	steps [reconcile.MaxHops]int
}

func (e *echoes) note(deepestHop uint8) {
	for hop := range deepestHop {
		e.steps[hop]++
	}
}

func (e *echoes) metadata() string { return fmt.Sprint(e.steps, e.owner) }

func (e *echoes) onCommits(ctx context.Context, receipt reconcile.Receipt) context.Context {
	metadata := e.metadata() + ";" + spellReceipt(receipt)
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

func echoesIn(metadata string) []string {
	echoes, _, _ := strings.Cut(metadata, ";")
	return strings.Fields(echoes)
}

// reachedSince reports whether a forward may have been sent at the given hop, or a later one, since before.
func (h heardEchoes) reachedSince(before heardEchoes, hop int) bool {
	for partition, metadata := range h {
		now, then := echoesIn(metadata), echoesIn(before[partition])
		if len(now) != reconcile.MaxHops+1 || len(then) != len(now) || now[hop-1] != then[hop-1] || now[reconcile.MaxHops] != then[reconcile.MaxHops] {
			return true
		}
	}
	return false
}
