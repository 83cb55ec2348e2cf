package main

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/testbed"
)

func TestAPartitionThatWasJustAddedHoldsTheClock(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	r := d.start("", 0)
	// Where the addition falls between two of the service's looks at the topic is chance, so there are several.
	for i := range int32(2) {
		r.rest()
		_, err := kadm.NewClient(d.producer).CreatePartitions(t.Context(), 1, d.Names.Attempts)
		testbed.Check(t, err)
		reference := fmt.Sprint("R", i)
		inNewPartition := &kgo.Record{Topic: d.Names.Attempts, Partition: 3 + i, Value: []byte(event("acme", reference, booked, hourAgo))}
		testbed.Await(t, "the new partition", func() bool {
			return d.client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)).ProduceSync(t.Context(), inNewPartition).FirstErr() == nil
		})
		d.send(d.Names.Feed, event("acme", reference, timedOut, hourAgo.Add(-1)))
		d.await("SELECT count() FROM events", fmt.Sprint(2*i+2))
	}
	r.rest()
	d.want("SELECT reference, kind FROM findings")
}
