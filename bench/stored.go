package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

const (
	// storedCopies is how many times over the store ends up holding the payments that were loaded.
	storedCopies = 5
	// awaitingSettlement keeps every payment of the traffic, which is up to a month old, waiting for its line.
	awaitingSettlement = "defaults: {settles_in: 40}\n"
)

// largeStore measures the service on many stored payments, and returns the rate at which old ones take their lines.
func largeStore(ctx context.Context, r *rig, seed uint64) ([]float64, error) {
	plan := traffic.Traffic{Seed: seed, Stories: *openOrders + liveOrders, Now: time.Now()}
	if err := r.usePolicy(awaitingSettlement); err != nil {
		return nil, err
	}
	if err := r.loadOpenPayments(ctx, plan.Part(0, *openOrders)); err != nil {
		return nil, err
	}
	if err := r.copyPayments(ctx); err != nil {
		return nil, err
	}
	if err := r.timeRollup(ctx); err != nil {
		return nil, err
	}
	replica, err := r.timeFirstResult(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := r.timeLiveTraffic(ctx, replica, plan.Part(*openOrders, plan.Stories)); err != nil {
		return nil, err
	}
	rate, err := r.timeLateLines(ctx, replica, plan.Part(0, *openOrders/5))
	if err != nil {
		return nil, err
	}
	peak, err := peakMiBOf(replica.PID())
	fmt.Printf("since its start, the service held at most %.0f MiB\n", peak)
	return []float64{rate}, cmp.Or(err, r.timeQuestions(ctx, replica))
}

func isLine(e *reconcile.Event) bool    { return e.Type == reconcile.TypeSettlement }
func isNotLine(e *reconcile.Event) bool { return !isLine(e) }

func (r *rig) wantCount(ctx context.Context, want int, from string) error {
	got, err := r.count(ctx, from)
	if err == nil && got != uint64(want) {
		err = fmt.Errorf("%s has %d rows, and should have %d", from, got, want)
	}
	return err
}

func (r *rig) loadOpenPayments(ctx context.Context, plan traffic.Traffic) error {
	payments := plan.Payments()
	events, err := r.publish(ctx, r.encoded(plan.Events(), decode.Encode, isNotLine))
	if err != nil {
		return err
	}
	began := time.Now()
	replica, err := r.startReplica(ctx)
	if err != nil {
		return err
	}
	finished, err := traffic.AwaitRest(ctx, 0, replica.Addr)
	peak, peakErr := peakMiBOf(replica.PID())
	if err := cmp.Or(err, peakErr, replica.Stop()); err != nil {
		return err
	}
	fmt.Printf("%d open payments were loaded at %.0f events a second, with %.1f µs of service CPU each and at most %.0f MiB\n",
		payments, float64(events)/finished.Sub(began).Seconds(), replica.CPU().Seconds()*1e6/float64(events), peak)
	return cmp.Or(r.wantCount(ctx, payments, "payments"), r.wantCount(ctx, 0, "findings"))
}

// copyPayments stores each case again under other references and earlier months, which is quicker than judging as many.
func (r *rig) copyPayments(ctx context.Context) error {
	const inLargeParts = " SETTINGS min_insert_block_size_rows = 2000000, min_insert_block_size_bytes = 0, do_not_merge_across_partitions_select_final = 0"
	for n := 1; n < storedCopies; n++ {
		// No reference or order of the traffic starts with these letters.
		mark := fmt.Sprintf("'%c'", 'u'+n)
		for _, statement := range []string{
			`INSERT INTO case_rows SELECT xxh3(copy), copy, version, record, idle_since FROM (
				SELECT *, splitByChar('\xff', key) AS parts, arrayStringConcat([parts[1], parts[2], ` + mark + ` || substring(parts[3], 2), parts[4]], '\xff') AS copy
				FROM case_rows FINAL WHERE parts[3] < 'u')`,
			fmt.Sprintf(`INSERT INTO payment_rows SELECT * REPLACE (born - toIntervalMonth(%d) AS born, %s || substring(reference, 2) AS reference, %[2]s || substring(order_id, 2) AS order_id)
				FROM (SELECT * FROM payment_rows FINAL WHERE born > now() - INTERVAL 1 DAY)`, n, mark),
		} {
			if err := r.db.Exec(ctx, statement+inLargeParts); err != nil {
				return err
			}
		}
	}
	if err := r.awaitMerges(ctx); err != nil {
		return err
	}
	payments, err := r.count(ctx, "payments")
	parts, partsErr := r.count(ctx, "system.parts WHERE active AND table = 'case_rows'")
	fmt.Printf("%d payments are stored, and their cases in %d parts\n", payments, parts)
	return cmp.Or(err, partsErr)
}

func (r *rig) awaitMerges(ctx context.Context) error {
	for calm := 0; calm < 5 && health.Sleep(ctx, time.Second); calm++ {
		if merges, err := r.count(ctx, "system.merges"); err != nil {
			return err
		} else if merges > 0 {
			calm = 0
		}
	}
	return nil
}

// timeRollup adds up what has changed at one go, as the service would have done along the way. No replica may be running.
func (r *rig) timeRollup(ctx context.Context) error {
	health.Sleep(ctx, time.Second) // rows are stamped in whole seconds
	began := time.Now()
	if err := r.db.RollUp(ctx, began); err != nil {
		return err
	}
	fmt.Printf("rolling up the days that had changed took %.1f s\n", time.Since(began).Seconds())
	payments, err := r.count(ctx, "payments WHERE state != 'before_history'")
	return cmp.Or(err, r.wantCount(ctx, 1, fmt.Sprintf("(SELECT sum(payments) AS counted FROM match_rate) WHERE counted = %d", payments)))
}

func (r *rig) timeFirstResult(ctx context.Context) (*testbed.Process, error) {
	if _, err := r.publish(ctx, r.doubleCharge("first")); err != nil {
		return nil, err
	}
	began := time.Now()
	replica, err := r.startReplica(ctx)
	if err == nil {
		err = r.awaitCount(ctx, 1, time.Minute, "payments WHERE received_at > now() - 120 AND provider = ?", probeProvider)
	}
	row := time.Since(began)
	if err == nil {
		err = r.awaitCount(ctx, 1, time.Minute, "open_findings")
	}
	fmt.Printf("from the start, a payment took %.1f s and its finding %.1f s\n", row.Seconds(), time.Since(began).Seconds())
	if err == nil {
		_, err = traffic.AwaitRest(ctx, 0, replica.Addr)
		fmt.Printf("the searches of a start were over after %.0f s\n", time.Since(began).Seconds())
	}
	return replica, err
}

// timeLateLines runs from the first line being published, which takes far less time than judging it.
func (r *rig) timeLateLines(ctx context.Context, replica *testbed.Process, plan traffic.Traffic) (float64, error) {
	var records [][]byte
	settled := map[string]bool{}
	for _, value := range r.encoded(plan.Events(), decode.Encode, func(e *reconcile.Event) bool {
		if isLine(e) {
			settled[e.Reference] = true
		}
		return isLine(e)
	}) {
		records = append(records, value)
	}
	before, err := r.count(ctx, "payments WHERE matched_by = 'reference'")
	if err != nil {
		return 0, err
	}
	began := time.Now()
	_, err = r.publish(ctx, func(yield func(string, []byte) bool) {
		for i := 0; i < len(records) && yield(r.Names.Feed, records[i]); {
			i++
		}
	})
	if err != nil {
		return 0, err
	}
	finished, err := traffic.AwaitRest(ctx, 0, replica.Addr)
	return float64(len(records)) / finished.Sub(began).Seconds(), cmp.Or(err,
		r.wantCount(ctx, int(before)+len(settled), "payments WHERE matched_by = 'reference'"),
		r.wantCount(ctx, 0, "findings WHERE provider != '"+probeProvider+"'"))
}
