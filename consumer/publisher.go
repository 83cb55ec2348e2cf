package consumer

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// Publisher writes events to the input topics, as any other producer would.
type Publisher struct {
	client  *kgo.Client
	names   Names
	encoded []byte
	failure atomic.Pointer[error]
}

// ownFormat marks a record as an event in Tieout's own fields, which no topic's mapping applies to.
var ownFormat = []kgo.RecordHeader{{Key: "tieout"}}

// NewPublisher connects to the cluster.
func NewPublisher(ctx context.Context, cluster Cluster, names Names) (*Publisher, error) {
	client, err := cluster.Connect(ctx, kgo.RecordDeliveryTimeout(30*time.Second), kgo.MaxBufferedBytes(32<<20))
	return &Publisher{client: client, names: names}, err
}

// Client returns the Publisher's connection.
func (p *Publisher) Client() *kgo.Client { return p.client }

// Publish does not wait, and so may return the error of an earlier event.
func (p *Publisher) Publish(ctx context.Context, e *reconcile.Event) error {
	p.client.Produce(ctx, p.record(e), p.acknowledge)
	return p.err()
}

func (p *Publisher) record(e *reconcile.Event) *kgo.Record {
	p.encoded = decode.Encode(p.encoded[:0], e)
	return &kgo.Record{Topic: p.names.TopicFor(e.Type), Value: bytes.Clone(p.encoded), Headers: ownFormat}
}

func (p *Publisher) acknowledge(r *kgo.Record, err error) {
	if err != nil {
		p.failure.CompareAndSwap(nil, new(fmt.Errorf("publishing to %s: %w", r.Topic, err)))
	}
}

func (p *Publisher) err() error {
	if failure := p.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Flush returns nil once Kafka has acknowledged every event.
func (p *Publisher) Flush(ctx context.Context) error {
	if err := p.client.Flush(ctx); err != nil {
		return err
	}
	return p.err()
}

// Close gives up any event that has not been flushed.
func (p *Publisher) Close() { p.client.Close() }
