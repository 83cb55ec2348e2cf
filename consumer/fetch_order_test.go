package consumer

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A broker gives a batch that is over a fetch's limits only to the first partition that has anything.
func TestNoTopicIsStarvedByAnother(t *testing.T) {
	long := time.Now().Add(-time.Hour)
	for name, test := range map[string]struct {
		busyBytes, busyRecords int
		busyAt                 time.Time
	}{"live traffic": {1, 1, time.Now()}, "an endless backfill": {900_000, 2, long.Add(-time.Hour)}} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "busy", "report"))
			defer cluster.Close()
			order := fetchOrder{reached: map[topicPartition]int64{}}
			client, err := kgo.NewClient(append(order.options(), kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ProducerLinger(0))...)
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			publish := func(topic string, records, size int, at time.Time) {
				for range records {
					value := make([]byte, size)
					_, _ = rand.Read(value)
					if err := client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: value, Timestamp: at}).FirstErr(); err != nil {
						t.Fatal(err)
					}
				}
			}
			// The busy topic stays ahead of the fetch that the client makes in advance.
			const batches, mostFetches = 3, 150
			publish("report", batches, 900_000, long)
			publish("busy", test.busyRecords, test.busyBytes, test.busyAt)
			client.AddConsumeTopics("busy", "report")
			for read, fetched := 0, 0; read < batches; fetched++ {
				if fetched == mostFetches {
					t.Fatalf("%d fetches gave %d of the report's %d batches", fetched, read, batches)
				}
				publish("busy", 1, test.busyBytes, test.busyAt)
				fetches := client.PollFetches(ctx)
				order.note(fetches)
				fetches.EachRecord(func(r *kgo.Record) {
					if r.Topic == "report" {
						read++
					}
				})
			}
		})
	}
}
