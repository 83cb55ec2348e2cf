package consumer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/webhook"
	"github.com/tieout/tieout/reconcile"
)

// Replayed counts what became of the rejected records.
type Replayed struct {
	Read, StillRejected int
	// Gone counts those that Kafka no longer has, or that were never in it and are not kept whole.
	Gone int
}

// Replay reads the rejected records again under today's policy: those of one topic, or all for "".
func (p *Pipeline) Replay(ctx context.Context, only string, endpoints []webhook.Endpoint) (Replayed, error) {
	r := replay{intake: p.newIntake()}
	wanted := map[topicPartition][]int64{}
	err := p.Store.EachRejected(ctx, func(kept reconcile.Rejected, at time.Time) error {
		switch where := (topicPartition{kept.Source, kept.Partition}); {
		case only != "" && kept.Source != only:
		case strings.HasPrefix(kept.Reason, oversizedBatch):
			r.StillRejected++
		case slices.Contains(p.Names.Inputs(), kept.Source):
			wanted[where] = append(wanted[where], kept.Offset)
		default:
			r.readWebhook(kept, at, endpoints)
		}
		return r.flush(ctx, intakeBatch)
	})
	for _, where := range slices.Collect(maps.Keys(wanted)) {
		if err == nil {
			err = r.readPartition(ctx, where, slices.Sorted(slices.Values(wanted[where])))
		}
	}
	if err == nil {
		err = r.flush(ctx, 0)
	}
	return r.Replayed, err
}

type replay struct {
	*intake
	Replayed
	mended []reconcile.Origin
}

// flush forgets a reject only once its events are durable.
func (r *replay) flush(ctx context.Context, over int) error {
	if len(r.mended)+len(r.delivery.rejected) < over {
		return nil
	}
	if err := r.delivery.flush(ctx); err != nil {
		return err
	}
	mended := r.mended
	r.mended = nil
	return r.Store.ForgetRejected(ctx, mended)
}

func (r *replay) note(origin reconcile.Origin, isRead bool) {
	if !isRead {
		r.StillRejected++
		return
	}
	r.Read, r.mended = r.Read+1, append(r.mended, origin)
}

// readWebhook has only the stored payload to go by, so an event that has any of its masking in it is not believed.
func (r *replay) readWebhook(kept reconcile.Rejected, arrived time.Time, endpoints []webhook.Endpoint) {
	i := slices.IndexFunc(endpoints, func(e webhook.Endpoint) bool { return e.Source() == kept.Source })
	if i < 0 {
		r.Gone++
		return
	}
	events, err := endpoints[i].Read(r.Policy, []byte(kept.Payload), arrived)
	if slices.ContainsFunc(events, func(e reconcile.Event) bool { return strings.Contains(string(decode.Encode(nil, &e)), "***") }) {
		r.Gone++
		return
	}
	for i := range events {
		r.delivery.add(&events[i])
	}
	r.note(kept.Origin, err == nil)
}

func (r *replay) readPartition(ctx context.Context, where topicPartition, wanted []int64) error {
	admin := kadm.NewClient(r.producer)
	starts, startErr := listedOffsets(admin.ListStartOffsets(ctx, where.topic))
	ends, endErr := listedOffsets(admin.ListCommittedOffsets(ctx, where.topic))
	asked := len(wanted)
	wanted = slices.DeleteFunc(wanted, func(offset int64) bool { return offset < starts[where] || offset >= ends[where] })
	if r.Gone += asked - len(wanted); len(wanted) == 0 || startErr != nil || endErr != nil {
		return errors.Join(startErr, endErr)
	}
	client, err := r.Cluster.Client(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{where.topic: {where.partition: kgo.NewOffset().At(wanted[0])}}))
	if err != nil {
		return err
	}
	defer client.Close()
	for len(wanted) > 0 {
		waiting, cancel := context.WithTimeout(ctx, time.Minute)
		fetches := client.PollFetches(waiting)
		if cancel(); fetches.Err() != nil {
			return fetches.Err()
		}
		for record := range fetches.RecordsAll() {
			for len(wanted) > 0 && wanted[0] < record.Offset { // it has been compacted away
				wanted, r.Gone = wanted[1:], r.Gone+1
			}
			if len(wanted) == 0 || wanted[0] != record.Offset {
				continue
			}
			rejected := len(r.delivery.rejected)
			if err := r.read(ctx, record); err != nil {
				return err
			}
			r.note(r.origin, len(r.delivery.rejected) == rejected)
			wanted = wanted[1:]
		}
		if len(wanted) > 0 {
			client.SetOffsets(map[string]map[int32]kgo.EpochOffset{where.topic: {where.partition: {Epoch: -1, Offset: wanted[0]}}})
		}
		if err := r.flush(ctx, intakeBatch); err != nil {
			return err
		}
	}
	return nil
}
