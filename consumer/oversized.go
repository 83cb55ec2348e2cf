package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

const (
	maxBatchBytes = 256 << 20
	// oversizedBatch starts the reason of a reject that stands for many records.
	oversizedBatch = "the batch of offsets "
)

// passOversized rejects each batch that is too large to decompress. The client reads no further in its partition until told to.
func (in *intake) passOversized(ctx context.Context, m *member, fetches kgo.Fetches) error {
	for _, fault := range fetches.Errors() {
		batch, isOversized := errors.AsType[*kgo.ErrDecompressTooLarge](fault.Err)
		if !isOversized {
			continue
		}
		// A poll that is full may have left records before the batch unread, so those are fetched again.
		next, met := kgo.EpochOffset{Epoch: batch.Epoch, Offset: batch.NextOffset}, true
		for r := range fetches.RecordsAll() {
			if r.Topic == batch.Topic && r.Partition == batch.Partition {
				next, met = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}, false
			}
		}
		if met {
			in.delivery.reject(reconcile.Rejected{
				Origin: reconcile.Origin{Source: batch.Topic, Partition: batch.Partition, Offset: batch.Offset},
				Reason: fmt.Sprintf(oversizedBatch+"%d to %d decompresses to over the limit of %d MiB", batch.Offset, batch.NextOffset-1, maxBatchBytes>>20),
			})
			if err := in.delivery.flush(ctx); err != nil {
				return err
			}
		}
		m.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{batch.Topic: {batch.Partition: next}})
		committing, cancel := context.WithTimeout(ctx, 10*time.Second)
		err := m.client.CommitRecords(committing, &kgo.Record{Topic: batch.Topic, Partition: batch.Partition, LeaderEpoch: next.Epoch, Offset: next.Offset - 1})
		cancel()
		in.Health.Report(health.Task{Server: health.Kafka, Doing: "committing as group " + m.group}, err)
	}
	return nil
}
