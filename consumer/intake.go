package consumer

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/registry"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

const (
	intakeBatch = 20_000
	// intakeLinger lets a trickle of records gather into bundles.
	intakeLinger = 20 * time.Millisecond
)

// Dialect says how to read a topic that does not hold Tieout's own events.
type Dialect struct {
	Mapping *mapping.Mapping
	// Provider is for events that name none.
	Provider string
}

// intake decodes the users' records and re-keys them into the facts topic.
// Producers hash keys in different ways, so their partitions say nothing.
type intake struct {
	*Pipeline
	delivery *delivery
	reader   mapping.Reader
	// origin and events describe the record in hand.
	origin reconcile.Origin
	events int
}

func (p *Pipeline) newIntake() *intake {
	in := &intake{Pipeline: p, delivery: p.newDelivery()}
	in.reader = mapping.Reader{Decoder: decode.Decoder{Policy: p.Policy}, Event: in.accept}
	return in
}

func (p *Pipeline) runIntake(stop, work context.Context, topics []string) error {
	order := fetchOrder{reached: map[topicPartition]int64{}}
	m, err := p.join(p.Names.IntakeGroup(), topics, order.options()...)
	if err != nil {
		return err
	}
	defer m.leave()
	in := p.newIntake()
	for stop.Err() == nil {
		began := time.Now()
		fetches, err := m.poll(stop, began.Add(time.Second), intakeBatch)
		if err != nil {
			return err
		}
		order.note(fetches)
		for r := range fetches.RecordsAll() {
			if err := in.read(work, r); err != nil {
				return err
			}
		}
		if err := in.delivery.flush(work); err != nil {
			return err
		}
		if err := in.passOversized(work, m, fetches); err != nil {
			return err
		}
		if m.release(work); fetches.NumRecords() < intakeBatch/10 {
			health.Sleep(stop, intakeLinger-time.Since(began))
		}
	}
	return nil
}

func (in *intake) accept(e *reconcile.Event) {
	e.Origin = in.origin
	in.events++
	in.delivery.add(e)
}

// read fails only if ctx ends while it waits for the schema registry.
func (in *intake) read(ctx context.Context, r *kgo.Record) error {
	if r.Attrs.IsControl() {
		return nil
	}
	dialect := in.Dialects[r.Topic]
	if len(r.Headers) > 0 && r.Headers[0].Key == ownFormat[0].Key {
		dialect = Dialect{}
		for _, header := range r.Headers[1:] {
			var i reconcile.Import
			if header.Key == importHeader && json.Unmarshal(header.Value, &i) == nil {
				in.delivery.imports = append(in.delivery.imports, i)
			}
		}
	}
	in.reader.Mapping, in.reader.Decoder.Defaults.Provider = dialect.Mapping, dialect.Provider
	in.origin, in.events = reconcile.Origin{Source: r.Topic, Partition: r.Partition, Offset: r.Offset}, 0

	var fault error
	if !registry.IsFramed(r.Value) {
		fault = in.reader.ReadJSON(r.Value, r.Timestamp)
	} else if fault = in.readFramed(ctx, r); errors.Is(fault, context.Canceled) {
		return fault
	}
	if fault != nil {
		in.delivery.reject(reconcile.Rejected{Origin: in.origin, Reason: fault.Error(), Payload: in.reader.KeptPayload(r.Value)})
	} else if in.events == 0 {
		in.metrics.filtered.Inc()
	}
	return nil
}

var errNoRegistry = errors.New("the record is in a Schema Registry's framing: set TIEOUT_SCHEMA_REGISTRY_URL")

func (in *intake) readFramed(ctx context.Context, r *kgo.Record) error {
	if in.Schemas == nil {
		return errNoRegistry
	}
	payload, fault := in.Schemas.Decode(ctx, r.Value)
	if errors.Is(fault, registry.ErrUnavailable) {
		err := in.Health.Retry(ctx, health.Task{Server: health.SchemaRegistry, Doing: "fetching a schema"}, func() error {
			if payload, fault = in.Schemas.Decode(ctx, r.Value); errors.Is(fault, registry.ErrUnavailable) {
				return fault
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	switch {
	case fault != nil:
		return fault
	case payload.JSON != nil:
		return in.reader.ReadJSON(payload.JSON, r.Timestamp)
	}
	return in.reader.ReadValue(payload.Value, r.Timestamp)
}
