package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// recordFindings keeps every row ever written about a finding, since its own table keeps only the last.
func (r *rig) recordFindings(ctx context.Context) error {
	migrated, err := sink.Open(ctx, r.DSN, nil)
	if err != nil {
		return err
	}
	defer migrated.Close() //nolint:errcheck // nothing is left to flush
	return r.clickHouse.conn.Exec(ctx, `CREATE MATERIALIZED VIEW written_findings ENGINE = MergeTree ORDER BY tuple() AS
		SELECT now64(3) AS written_at, kind, operation, reference, order_id, status, action, amount_at_risk, currency FROM finding_rows`)
}

// check compares the service's results with what was planted.
func (r *rig) check(ctx context.Context) error {
	planted, wantEvents := r.feed.plan.Planted(), distinctEvents(r.feed.plan)
	if r.shop != nil {
		planted, wantEvents[fromFiles] = planted.WithShop(r.shop.Shop), r.shop.events
	}
	db, err := sink.Open(ctx, r.DSN, nil)
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // nothing was written
	found, foundErr := traffic.Found(ctx, db)
	events, total, eventsErr := storedEvents(ctx, db)
	passing, passingErr := passingFindings(ctx, db, planted)
	rejected, rejectedErr := r.clickHouse.number(ctx, "SELECT count() FROM rejected")
	if err := errors.Join(foundErr, eventsErr, passingErr, rejectedErr); err != nil {
		return err
	}
	wrong, miscounted := planted.Differences(found), miscounts(wantEvents, events)
	say("%d events, %d payments, %d open findings", total, len(found.States), len(found.Findings))
	say("%d wrong states or findings, %d payments with events lost or doubled, %d findings ever false or cleared, %d records rejected",
		len(wrong), len(miscounted), len(passing), rejected)
	if rejected > 0 {
		wrong = append(wrong, "records were rejected")
	}
	return errors.Join(firstOf(wrong), firstOf(miscounted), firstOf(passing))
}

func firstOf(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines[:min(len(lines), 20)], "\n"))
}

// fromFiles stands for the reference of every imported event.
const fromFiles = "the shop's files"

// distinctEvents counts by reference. Some orders repeat theirs on purpose.
func distinctEvents(plan traffic.Traffic) map[string]int {
	counts, seen := map[string]int{}, map[string]bool{}
	for order := range plan.Orders() {
		clear(seen)
		for i := range order {
			if event := string(decode.Encode(nil, &order[i])); !seen[event] {
				seen[event] = true
				counts[order[i].Reference]++
			}
		}
	}
	return counts
}

func storedEvents(ctx context.Context, db *sink.DB) (counts map[string]int, total int, err error) {
	var (
		reference string
		count     uint64
	)
	counts = map[string]int{}
	err = db.Query(ctx, "SELECT if(import_file = '', reference, ?) AS owner, count() FROM events GROUP BY owner",
		[]any{fromFiles}, []any{&reference, &count}, func() error {
			counts[reference], total = int(count), total+int(count)
			return nil
		})
	return counts, total, err
}

func miscounts(want, got map[string]int) (lines []string) {
	for reference, count := range want {
		if got[reference] != count {
			lines = append(lines, fmt.Sprintf("%s has %d events, and should have %d", reference, got[reference], count))
		}
	}
	for reference, count := range got {
		if _, exists := want[reference]; !exists {
			lines = append(lines, fmt.Sprintf("%s has %d events, and should have none", reference, count))
		}
	}
	slices.Sort(lines)
	return lines
}

// passingFindings lists whatever was written of a finding, however briefly it stood, other than a planted one's being open.
// The view of findings is read too, because a kill can come between an insert and its copy.
func passingFindings(ctx context.Context, db *sink.DB, planted traffic.Result) (lines []string, err error) {
	var (
		f                   traffic.Finding
		atRisk              decimal.Decimal
		code, status, since string
	)
	const columns = "kind, operation, reference, order_id, status, action, amount_at_risk, currency"
	err = db.Query(ctx, `SELECT
			multiIf(kind = 'unknown_deposit', left(reference, 10), operation = '', 'batch ' || reference, reference = '', order_id, reference) AS subject,
			kind, action, amount_at_risk, currency, status, toString(min(written_at)) AS since
		FROM (SELECT written_at, `+columns+` FROM written_findings UNION ALL SELECT now64(3), `+columns+` FROM findings)
		GROUP BY ALL ORDER BY since`,
		nil, []any{&f.Subject, &f.Kind, &f.Action, &atRisk, &code, &status, &since}, func() error {
			currency, _ := reconcile.ParseCurrency(code)
			f.AtRisk = atRisk.StringFixed(int32(currency.Decimals())) + " " + code
			if isPlanted := planted.Findings[f] > 0; !isPlanted && status == "open" {
				lines = append(lines, fmt.Sprintf("a false finding opened at %s: %v", since, f))
			} else if isPlanted && status != "open" {
				lines = append(lines, fmt.Sprintf("a true finding was %s at %s: %v", status, since, f))
			} else if !isPlanted {
				lines = append(lines, fmt.Sprintf("a false finding was %s at %s: %v", status, since, f))
			}
			return nil
		})
	return lines, err
}
