package desk

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// mostTies bounds the batches, and the deposits, of one trail.
const mostTies = 50

var payoutWords = map[reconcile.Standing]string{
	reconcile.Deposited:      "was paid out, and is in the bank",
	reconcile.Mismatched:     "was paid out, and the bank shows another amount",
	reconcile.InTransit:      "is on its way to the bank",
	reconcile.Missing:        "is overdue at the bank",
	reconcile.CarriedForward: "pays nothing out, and is carried forward",
	reconcile.Unchecked:      "is not checked against the bank",
}

var depositWords = map[reconcile.Standing]string{
	reconcile.AwaitingReport: "whose report may still come",
	reconcile.Unknown:        "that matches no payout",
	reconcile.Unchecked:      "that is not checked against payouts",
}

var fromTieOut = Source{Kind: "tie_out", Summary: "the tie-out of reports and statements"}

// trailOf follows a payment's lines to the payouts of their batches, and those to the bank.
func (d *Desk) trailOf(ctx context.Context, account reconcile.AccountID, steps []Step) ([]Step, error) {
	var batches []condition
	seen := map[[3]string]bool{}
	for _, s := range steps {
		batch := [...]string{s.told.Merchant, s.Batch, s.told.PaidIn().String()}
		if s.told.Type == reconcile.TypeSettlement && s.Batch != "" && s.Ignored == "" && !seen[batch] && len(batches) < mostTies {
			seen[batch], batches = true, append(batches, condition{"(merchant, batch, currency) = (?, ?, ?)", []any{batch[0], batch[1], batch[2]}})
		}
	}
	if len(batches) == 0 {
		return nil, nil
	}
	ofAccount := condition{"provider = ? AND account = ?", []any{account.Provider, account.Account}}
	return d.trail(ctx, joined("AND", []condition{ofAccount, joined("OR", batches)}), condition{"0", nil})
}

// trail returns the payouts of some batches, then their deposits and any others that are asked for.
func (d *Desk) trail(ctx context.Context, batches, deposits condition) (steps []Step, err error) {
	var (
		provider, name, bank, currency, state, matchedBy string
		day                                              time.Time
		amount                                           decimal.Decimal
		matches                                          []string
	)
	either := []condition{deposits}
	add := func(s Step) {
		s.At, s.DateOnly, s.Result, s.Amount, s.Currency, s.Source = reconcile.DateOf(day).Start().UTC(), true, state, amountOf(amount, currency), currency, fromTieOut
		steps = append(steps, s)
	}
	err = d.DB.Query(ctx, "SELECT provider, batch, currency, day, payout, state, deposits FROM batches WHERE "+batches.sql+" ORDER BY day, batch LIMIT ?",
		append(batches.args, mostTies), []any{&provider, &name, &currency, &day, &amount, &state, &matches}, func() error {
			add(Step{Side: Provider, Type: "batch", Batch: name, Summary: fmt.Sprintf("Batch %s of %s %s", name, provider, payoutWords[reconcile.Standing(state)])})
			for _, id := range matches[:min(len(matches), mostTies)] {
				either = append(either, condition{"id = ?", []any{id}})
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	deposits = joined("OR", either)
	err = d.DB.Query(ctx, "SELECT id, bank_account, currency, day, amount, state, matched_by, batches FROM deposits WHERE "+deposits.sql+" ORDER BY day, id LIMIT ?",
		append(deposits.args, mostTies), []any{&name, &bank, &currency, &day, &amount, &state, &matchedBy, &matches}, func() error {
			what := depositWords[reconcile.Standing(state)]
			if len(matches) > 0 {
				what = fmt.Sprintf("for batch %s, matched by %s", words.Listed(matches), spaced(matchedBy))
			}
			add(Step{Side: Bank, Type: "bank", Deposit: name, Summary: fmt.Sprintf("Our %s has an entry %s", strings.TrimSpace("bank account "+bank), what)})
			return nil
		})
	return steps, err
}
