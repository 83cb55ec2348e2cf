package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

// A format sets a rig up for one way of writing events, and returns it.
type format func(ctx context.Context, r *rig) (encode func([]byte, *reconcile.Event) []byte, err error)

func nativeEvents(context.Context, *rig) (func([]byte, *reconcile.Event) []byte, error) {
	return decode.Encode, nil
}

func mappedJSON(_ context.Context, r *rig) (func([]byte, *reconcile.Event) []byte, error) {
	topics := fmt.Sprintf("topics: {%s: {mapping: foreign}, %s: {mapping: foreign}}", r.Names.Attempts, r.Names.Feed)
	return traffic.ForeignJSON, r.usePolicy(traffic.ForeignMappings + topics)
}

func mappedAvro(ctx context.Context, r *rig) (func([]byte, *reconcile.Event) []byte, error) {
	registry := srfake.New()
	context.AfterFunc(ctx, registry.Close)
	r.settings = append(r.settings, "TIEOUT_SCHEMA_REGISTRY_URL="+registry.URL())
	id, _, err := registry.RegisterSchema("foreign", sr.Schema{Schema: traffic.ForeignSchema})
	if err == nil {
		_, err = mappedJSON(ctx, r)
	}
	return func(b []byte, e *reconcile.Event) []byte {
		return traffic.ForeignAvro(binary.BigEndian.AppendUint32(append(b, 0), uint32(id)), e)
	}, err
}

// throughput times one replica on filled topics, from its start to its last write.
func throughput(s shape) func(context.Context, *rig, uint64) ([]float64, error) {
	return func(ctx context.Context, r *rig, seed uint64) ([]float64, error) {
		plan := traffic.Traffic{Seed: seed, Stories: *orders, FaultEvery: cmp.Or(s.faultEvery, 100), ShortReferences: s.shortReferences, Now: time.Now()}
		if s.partitions > 0 {
			r.Deployment = testbed.NewDeployment(r.Cluster.Brokers[0], r.DSN)
			r.settings = append(r.settings, fmt.Sprint("TIEOUT_FACTS_PARTITIONS=", s.partitions))
			if err := r.CreateInputs(ctx, s.partitions, s.partitions); err != nil {
				return nil, err
			}
		}
		published := plan.Events()
		if s.skewed {
			published = withHotKeys(published)
		}
		events, err := r.fill(ctx, published, s.format)
		if err != nil {
			return nil, err
		}
		debug.FreeOSMemory() // so that this process collects no garbage during the run

		began := time.Now()
		replica, err := r.startReplica(ctx)
		if err != nil {
			return nil, err
		}
		finished, err := traffic.AwaitRest(ctx, 0, replica.Addr)
		if err != nil {
			return nil, fmt.Errorf("%w\n%s", err, replica.Log())
		}
		peak, err := peakMiBOf(replica.PID())
		if err := cmp.Or(err, replica.Stop()); err != nil {
			return nil, err
		}
		found, err := traffic.Found(ctx, r.db)
		if err != nil {
			return nil, err
		}
		if err := check(plan.Planted(), found); err != nil {
			return nil, err
		}

		took := finished.Sub(began).Seconds()
		fmt.Printf("%d events in %.1f s, with %.1f µs of service CPU each and at most %.0f MiB; %d payments and %d findings, all right\n",
			events, took, replica.CPU().Seconds()*1e6/float64(events), peak, len(found.States), len(found.Findings))
		return []float64{float64(events) / took}, r.printDisk(ctx, len(found.States))
	}
}

// printDisk merges each table whole, as time would, and counts all that is on disk.
func (r *rig) printDisk(ctx context.Context, payments int) error {
	bytesEach := func() (each uint64, err error) {
		err = r.db.Query(ctx, "SELECT intDiv(sum(bytes_on_disk), ?) FROM system.parts WHERE active AND database = currentDatabase()",
			[]any{payments}, []any{&each}, func() error { return nil })
		return each, err
	}
	unmerged, err := bytesEach()
	if err != nil {
		return err
	}
	for _, table := range []string{"case_rows", "payment_rows", "finding_rows"} {
		if err := r.db.Exec(ctx, "OPTIMIZE TABLE "+table+" FINAL"); err != nil {
			return err
		}
	}
	merged, err := bytesEach()
	fmt.Printf("%d bytes of disk a payment, and %d before the last merges\n", merged, unmerged)
	return err
}

func (r *rig) fill(ctx context.Context, events iter.Seq[*reconcile.Event], f format) (int, error) {
	encode, err := f(ctx, r)
	if err != nil {
		return 0, err
	}
	return r.publish(ctx, r.encoded(events, encode, everyEvent))
}

func everyEvent(*reconcile.Event) bool { return true }

// encoded gives the topic and the record of each event that is wanted.
func (r *rig) encoded(events iter.Seq[*reconcile.Event], encode func([]byte, *reconcile.Event) []byte, wanted func(*reconcile.Event) bool) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var value []byte
		for e := range events {
			if !wanted(e) {
				continue
			}
			if value = encode(value[:0], e); !yield(r.Names.TopicFor(e.Type), slices.Clone(value)) {
				return
			}
		}
	}
}
