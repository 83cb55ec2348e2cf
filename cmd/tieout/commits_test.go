package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/internal/testbed"
)

// wantNoCommitWhile waits until the replica says that it is stuck at something.
func (d *deployment) wantNoCommitWhile(r replica, stuckAt, group string) {
	d.t.Helper()
	testbed.Await(d.t, "/readyz to say "+stuckAt, func() bool {
		_, body := get(d.t, "http://"+r.addr+"/readyz")
		return strings.Contains(body, stuckAt)
	})
	commits, err := kadm.NewClient(d.producer).FetchOffsets(d.t.Context(), group)
	if !errors.Is(err, kerr.GroupIDNotFound) {
		testbed.Check(d.t, err)
	}
	commits.Each(func(o kadm.OffsetResponse) {
		if o.At > 0 {
			d.t.Errorf("%s partition %d was committed while %s failed", o.Topic, o.Partition, stuckAt)
		}
	})
}

func TestFactsAreCommittedOnlyOnceTheyAreStored(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	r, db := d.start("", 0), testbed.OpenDB(t, d.DSN)
	alter := func(how string) {
		if err := db.Query(t.Context(), "ALTER TABLE case_rows "+how, nil, nil, nil); !errors.Is(err, io.EOF) {
			testbed.Check(t, err)
		}
	}
	alter("ADD CONSTRAINT broken CHECK 0")
	d.send(d.Names.Attempts, event("acme", "R1", booked, hourAgo))
	d.wantNoCommitWhile(r, "storing cases", d.Names.JudgeGroup())

	alter("DROP CONSTRAINT broken")
	d.await("SELECT reference FROM events", "R1")
}

func TestInputIsCommittedOnlyOnceItsFactsAreWritten(t *testing.T) {
	t.Parallel()
	kafka := ownKafka(t)
	d := deploymentOn(t, kafka.Addr())
	d.send(d.Names.Attempts, event("acme", "R1", booked, hourAgo))
	refusals := kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRecord, Count: -1})
	d.wantNoCommitWhile(d.start("", 0), "writing to "+d.Names.Facts(), d.Names.IntakeGroup())

	refusals.Remove()
	d.await("SELECT reference FROM events", "R1")
}

// Each payment's events land in different input partitions, and every round but the second is judged by the first replica alone.
func TestAPaymentKeepsItsEventsAsItsPartitionLeavesAndComesBack(t *testing.T) {
	t.Parallel()
	const payments = 40
	d, sent := newDeployment(t), 0
	round := func() {
		for i := range payments {
			for range 2 {
				sent++
				d.send(d.Names.Feed, event("acme", fmt.Sprint("R", i), `"status":"pending"`, hourAgo.Add(time.Duration(sent)*time.Second)))
			}
		}
	}
	first := d.start("", 0)
	owns := func(r replica, partitions float64) {
		testbed.Await(t, "the rebalance", func() bool { return metric(t, r.addr, "tieout_partitions_owned") == partitions })
	}
	round()
	first.rest()

	second := d.start("", 0)
	owns(first, 2)
	owns(second, 2)
	round()
	d.awaitRest(0, first.addr, second.addr)

	second.stop()
	owns(first, 4)
	round()
	first.rest()
	d.want("SELECT count() FROM events", fmt.Sprint(sent))
	// Two owners of one key lose an event only if their writes cross, so the partition itself is checked too.
	d.want(`SELECT count() > 0, countIf(shard != bitShiftRight(hash, 62)) FROM payment_rows
		JOIN (SELECT hash, splitByChar('\xff', key)[3] AS reference FROM case_rows) AS c USING reference`, "1 0")
}
