package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/simulator"
	"github.com/tieout/tieout/internal/testbed"
)

// series returns the lines of the replicas' metrics that match a pattern and are not 0.
func series(t *testing.T, pattern string, replicas ...replica) (found []string) {
	t.Helper()
	for _, r := range replicas {
		_, metrics := get(t, "http://"+r.addr+"/metrics")
		found = append(found, regexp.MustCompile("(?m)^"+pattern+".*$").FindAllString(metrics, -1)...)
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(line string) bool { return strings.HasSuffix(line, " 0") })
}

func awaitSeries(t *testing.T, pattern string, replicas []replica, want ...string) {
	t.Helper()
	testbed.Await(t, fmt.Sprintf("%s to be %q", pattern, want), func() bool { return slices.Equal(series(t, pattern, replicas...), want) })
}

func TestOneReplicaCountsTheFindingsAndTellsNewFromHistory(t *testing.T) {
	t.Parallel()
	d, p := newDeployment(t), startProviders(t)
	for name, at := range map[string]time.Time{"old": hourAgo, "new": time.Now()} {
		d.send(d.Names.Attempts, event("adyen", name, booked, at),
			event("x-"+name, "R1", booked+`,"order_id":"`+name+`"`, at), event("x-"+name, "R2", booked+`,"order_id":"`+name+`"`, at))
		d.send(d.Names.Feed, event("adyen", name, confirmed, at), event("adyen", name, `"status":"succeeded","provider_id":"t2"`, at))
	}
	// Neither today's look-up nor today's line makes an old payment new.
	p.Tilopay.Charge("lost", "25.00", "USD")
	d.send(d.Names.Attempts, event("tilopay", "lost", timedOut, hourAgo))
	d.send(d.Names.Feed, event("adyen", "old", settled, time.Now()))

	const pattern = `tieout_open_findings\{`
	want := []string{
		`tieout_open_findings{action="book_payment",age="history",currency="USD",kind="orphaned_timeout",provider="tilopay"} 1`,
		`tieout_open_findings{action="refund",age="history",currency="USD",kind="duplicate_charge",provider="adyen"} 1`,
		`tieout_open_findings{action="refund",age="history",currency="USD",kind="duplicate_order",provider=""} 1`,
		`tieout_open_findings{action="refund",age="new",currency="USD",kind="duplicate_charge",provider="adyen"} 1`,
		`tieout_open_findings{action="refund",age="new",currency="USD",kind="duplicate_order",provider=""} 1`,
	}
	replicas := []replica{d.start(p.Policy(quickly), 0), d.start(p.Policy(quickly), 0)}
	awaitSeries(t, "tieout_partitions_owned", replicas, "tieout_partitions_owned 2", "tieout_partitions_owned 2")
	awaitSeries(t, pattern, replicas, want...)

	leader := slices.IndexFunc(replicas, func(r replica) bool { return len(series(t, pattern, r)) > 0 })
	replicas[leader].stop()
	awaitSeries(t, pattern, slices.Delete(replicas, leader, leader+1), want...)
}

func TestCallsAndFeedsAreCountedAsTheyHappen(t *testing.T) {
	t.Parallel()
	d, p := newDeployment(t), startProviders(t)
	p.Tilopay.Charge("R1", "25.00", "USD")
	now := time.Now()
	d.send(d.Names.Attempts,
		event("tilopay", "R1", `"outcome":"sent"`, now.Add(-time.Second)), event("tilopay", "R1", timedOut, now), event("tilopay", "R2", `"outcome":"not_processed"`, now),
		event("tilopay", "R3", `"outcome":"failed"`, now), event("x", "R1", booked, now), event("y", "R1", booked, now),
		event("x", "old", timedOut, hourAgo), event("x", "ahead", timedOut, now.Add(time.Hour)))
	d.send(d.Names.Feed, event("x", "R1", confirmed, now), event("x", "old", confirmed, hourAgo))
	r := d.start(p.Policy(quickly), 0)
	d.await("SELECT reference FROM events WHERE source = 'status_check'", "R1")
	r.rest()
	testbed.SameLines(t, "the counters", series(t, "tieout_(payment_calls|feed_events)_total", r), []string{
		`tieout_payment_calls_total{provider="tilopay",result="answered"} 1`, `tieout_payment_calls_total{provider="tilopay",result="unanswered"} 2`,
		`tieout_payment_calls_total{provider="other",result="answered"} 2`, `tieout_feed_events_total{provider="other"} 1`,
	})
}

func TestRefusedCredentialsAreToldFromAnOutage(t *testing.T) {
	t.Parallel()
	d, p := newDeployment(t), startProviders(t)
	p.KwikPaisa.SetFault(simulator.ErrorInside200)
	for _, provider := range []string{"tilopay", "stripe", "kwikpaisa"} {
		d.send(d.Names.Attempts, event(provider, "R1", timedOut, hourAgo))
	}
	wrong := strings.NewReplacer(simulator.TilopayPassword, "wrong", simulator.StripeKey, "wrong", simulator.UniPayClientSecret, "wrong")
	r := d.start(wrong.Replace(p.Policy(quickly)), 0)
	want := []string{
		`tieout_feed_pages_total{account="",provider="unipay",result="refused"}`, `tieout_status_checks_total{account="",provider="kwikpaisa",result="error"}`,
		`tieout_status_checks_total{account="",provider="stripe",result="refused"}`, `tieout_status_checks_total{account="",provider="tilopay",result="refused"}`,
	}
	testbed.Await(t, fmt.Sprint(want), func() bool {
		return slices.EqualFunc(series(t, "tieout_(status_checks|feed_pages)_total", r), want, strings.HasPrefix)
	})
}

func TestAnOpenTransactionIsNamedUntilItEnds(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	books := d.client(kgo.TransactionalID(testbed.UniqueName()), kgo.TransactionTimeout(testbed.Patience), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, reference := range []string{"committed", "open"} {
		testbed.Check(t, books.EndTransaction(t.Context(), kgo.TryCommit))
		testbed.Check(t, books.BeginTransaction())
		attempt := &kgo.Record{Topic: d.Names.Attempts, Partition: 2, Value: []byte(event("acme", reference, booked, hourAgo))}
		testbed.Check(t, books.ProduceSync(t.Context(), attempt).FirstErr())
	}
	replicas := []replica{d.start("", 0)}
	awaitSeries(t, "tieout_open_transaction", replicas, fmt.Sprintf(`tieout_open_transaction_offset{partition="2",topic=%q} 2`, d.Names.Attempts))
	testbed.Check(t, books.EndTransaction(t.Context(), kgo.TryCommit))
	awaitSeries(t, "tieout_open_transaction", replicas)
}
