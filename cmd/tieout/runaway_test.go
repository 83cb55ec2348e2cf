package main

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/testbed"
)

var repeats = flag.Int("repeats", 20_000, "how often a runaway producer repeats one reference; a tenth as many payments share one order")

func (d *deployment) sendMany(count int, spell func(i int) string) {
	d.t.Helper()
	const atOnce = 10_000
	for sent := 0; sent < count; sent += atOnce {
		values := make([]string, min(atOnce, count-sent))
		for i := range values {
			values[i] = spell(sent + i)
		}
		d.send(d.Names.Attempts, values...)
	}
}

// sendBystanders puts a payment in doubt behind whatever is in each partition, and returns the query that counts their findings.
func (d *deployment) sendBystanders() string {
	d.sendMany(50, func(i int) string { return event("other", fmt.Sprint("B", i), timedOut, hourAgo) })
	return "SELECT count() FROM open_findings WHERE provider = 'other'"
}

func TestOneReferenceRepeatedWithoutEndStallsNothing(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	// Each is older than the last, so each takes the place of one that was kept.
	d.sendMany(*repeats, func(i int) string {
		says := []string{booked, fmt.Sprintf(`"status":"succeeded","provider_id":%d`, i)}[i%2]
		return event("acme", "R1", says, hourAgo.Add(-time.Duration(i)*time.Second))
	})
	bystanders := d.sendBystanders()
	d.start("", 0).rest()
	d.want(bystanders, "50")
	d.want("SELECT overflowed FROM payments WHERE provider = 'acme'", "true")
	d.want("SELECT amount_at_risk FROM open_findings WHERE kind = 'duplicate_charge'", "24975")
	d.want("SELECT type, count() FROM events WHERE provider = 'acme' GROUP BY type", "attempt 1000", "status 1000")
}

func TestOneOrderPaidWithoutEndStallsNothing(t *testing.T) {
	t.Parallel()
	d, payments := newDeployment(t), *repeats/10
	d.sendMany(payments, func(i int) string {
		return event("acme", fmt.Sprint("R", payments-i), []string{booked, timedOut}[i%2]+`,"order_id":"O1"`, hourAgo)
	})
	bystanders := d.sendBystanders()
	d.start("", 0).rest()
	d.want(bystanders, "50")
	d.want("SELECT count() FROM payments WHERE provider = 'acme'", fmt.Sprint(payments))
	d.want("SELECT order_id FROM open_findings WHERE kind = 'duplicate_order'", "O1")
}

func TestWildDatesMoveNoClockAndBreakNoTable(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	year := func(n int) time.Time { return time.Date(n, time.December, 31, 0, 0, 0, 0, time.UTC) }
	const undated = `{"provider":"acme","reference":"undated","status":"pending"}`
	for _, wild := range []time.Time{year(1970), year(2999)} {
		for _, value := range []string{event("acme", "wild", timedOut, wild), undated, event("acme", "fresh", timedOut, time.Now())} {
			testbed.Check(t, d.producer.ProduceSync(t.Context(), &kgo.Record{Topic: d.Names.Attempts, Value: []byte(value), Timestamp: wild}).FirstErr())
		}
	}
	d.send(d.Names.Attempts, event("acme", "old", timedOut, hourAgo), event("acme", "last", booked, year(2099)),
		event("acme", "last", `"type":"settlement","batch":"B"`, year(2099)))
	r := d.start("defaults: {grace: 30m}", 0)
	r.rest()

	d.want("SELECT reference FROM open_findings", "old")
	d.want("SELECT count() FROM rejected WHERE reason LIKE 'at: %between the years 2000 and 2099'", "4")
	d.want("SELECT reference FROM payments WHERE abs(dateDiff('hour', received_at, now())) < 2", "fresh", "last", "old")
	d.want("SELECT DISTINCT toYear(at) FROM events WHERE reference = 'last'", "2099")
	if clock := metric(t, r.addr, "tieout_clock_timestamp_seconds"); clock > float64(time.Now().Unix()+1) {
		t.Errorf("the clock is at %v", clock)
	}
	d.everythingStored() // every view can be read
}
