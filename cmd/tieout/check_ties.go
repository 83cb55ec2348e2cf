package main

import (
	"fmt"
	"strconv"

	"github.com/tieout/tieout/reconcile"
)

// hasBankSide reports whether there is more to say of batches than the sum of their lines.
func hasBankSide(tied *reconcile.Tied) bool {
	for _, b := range tied.Batches {
		if b.Standing != reconcile.Unchecked && b.Standing != reconcile.CarriedForward {
			return true
		}
	}
	return len(tied.Deposits) > 0
}

func (r *tableReport) batches(tied *reconcile.Tied) {
	const shown = 50
	if !hasBankSide(tied) {
		return
	}
	rows := [][]string{{"PROVIDER", "BATCH", "DAY", "LINES", "NET", "PAYOUT", "DEPOSITED", "STATE", "MATCHED BY"}}
	for _, b := range tied.Batches[max(0, len(tied.Batches)-shown):] {
		money := func(amount reconcile.Amount) string {
			return reconcile.Money{Amount: amount, Currency: b.Currency}.String()
		}
		rows = append(rows, []string{
			b.String(), b.Name, b.Day.String(), strconv.FormatInt(b.Count, 10),
			money(b.Net), money(b.Payout), money(b.Deposited), string(b.Standing), b.MatchedBy.String(),
		})
	}
	if earlier := len(tied.Batches) - shown; earlier > 0 {
		fmt.Fprintf(r.out, "After %s earlier batches, which --format jsonl lists:\n", thousands(earlier))
	}
	writeTable(r.out, rows, "LINES", "NET", "PAYOUT", "DEPOSITED")
	fmt.Fprintln(r.out)
}

func (r *jsonReport) batches(tied *reconcile.Tied) {
	if !hasBankSide(tied) {
		return
	}
	for _, b := range tied.Batches {
		decimal := func(amount reconcile.Amount) string {
			return reconcile.Money{Amount: amount, Currency: b.Currency}.Decimal()
		}
		r.begin("batch")
		for _, field := range [][2]string{
			{"provider", b.Provider}, {"account", b.Account}, {"merchant", b.Merchant}, {"batch", b.Name}, {"currency", b.Currency.String()},
			{"day", b.Day.String()}, {"net", decimal(b.Net)}, {"payout", decimal(b.Payout)}, {"due", b.Due.String()},
			{"deposited", decimal(b.Deposited)}, {"state", string(b.Standing)}, {"matched_by", b.MatchedBy.String()},
		} {
			r.field(field[0]).Str(field[1])
		}
		r.field("lines").Int64(b.Count)
		r.finish()
	}
}

func (csvReport) batches(*reconcile.Tied) {}

// uncheckedDeposits says why payouts were not looked for at the bank.
func uncheckedDeposits(tied *reconcile.Tied) []string {
	unchecked := 0
	for _, b := range tied.Batches {
		if b.Standing == reconcile.Unchecked {
			unchecked++
		}
	}
	if unchecked == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Not looked for in %s of %s: %s (deposit_within: no bank statement reaches back that far, or it is off).",
		thousands(unchecked), counted(len(tied.Batches), "payout"), reconcile.MissingDeposit)}
}
