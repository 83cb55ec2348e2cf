package consumer

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// A record of the facts topic is a format byte and a run of messages: one record
// for each message would cost more than judging it.
const (
	bundleFormat = 1
	bundleBytes  = 128 << 10
)

// outbox gathers messages by the partition of their case, and writes them to the facts topic.
type outbox struct {
	*Pipeline
	// filling holds each partition's last bundle.
	filling []*kgo.Record
	bundles []*kgo.Record
	// lastSize is the size of a recent bundle, and so a good guess at the next.
	lastSize int
}

func (p *Pipeline) newOutbox() *outbox {
	return &outbox{Pipeline: p, filling: make([]*kgo.Record, p.FactsPartitions)}
}

func (o *outbox) bundleFor(keyHash uint64) *kgo.Record {
	partition := reconcile.PartitionOf(keyHash, o.FactsPartitions)
	bundle := o.filling[partition]
	if bundle == nil || len(bundle.Value) > bundleBytes {
		bundle = &kgo.Record{Topic: o.Names.Facts(), Partition: partition, Value: append(make([]byte, 0, o.lastSize), bundleFormat)}
		o.filling[partition], o.bundles = bundle, append(o.bundles, bundle)
	}
	return bundle
}

func (o *outbox) addFact(key []byte, f *reconcile.Fact) {
	bundle := o.bundleFor(reconcile.HashOfKey(key))
	bundle.Value = reconcile.AppendEvent(bundle.Value, key, f)
}

// Forward implements judge.Forwarder.
func (o *outbox) Forward(f *reconcile.Forward) {
	bundle := o.bundleFor(f.To.Hash())
	bundle.Value = reconcile.AppendForward(bundle.Value, f)
}

// Flush returns once Kafka has acknowledged every message.
func (o *outbox) Flush(ctx context.Context) error {
	unsent := o.bundles
	o.bundles = nil
	clear(o.filling)
	if len(unsent) == 0 {
		return nil
	}
	o.lastSize = len(unsent[0].Value) * 9 / 8
	return o.Health.Retry(ctx, health.Task{Server: health.Kafka, Doing: "writing to " + o.Names.Facts()}, func() error {
		results := o.producer.ProduceSync(ctx, unsent...)
		unsent = nil
		for _, result := range results {
			if r := result.Record; result.Err != nil {
				unsent = append(unsent, &kgo.Record{Topic: r.Topic, Partition: r.Partition, Value: r.Value})
			}
		}
		return results.FirstErr()
	})
}
