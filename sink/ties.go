package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/shopspring/decimal"
	"github.com/zeebo/xxh3"

	"github.com/tieout/tieout/reconcile"
)

// tieRow is a batch or a deposit. It holds no pointer, so that its digest is of its values.
type tieRow struct {
	key string
	reconcile.AccountID
	isDeposit                  bool
	name, merchant, bank, text string
	currency                   reconcile.Currency
	day, due                   reconcile.Date
	lines                      int64
	net, payout, deposited     reconcile.Amount
	standing                   reconcile.Standing
	matchedBy                  reconcile.Match
	matches                    []string
	hand, carriedInto          string
	suggested                  []string
	hint                       reconcile.Hint
	owed                       reconcile.Amount
	bookedAt                   reconcile.Time
	place                      reconcile.Place
	shifts                     reconcile.Shifts

	// digest is zero for a row that is gone.
	digest uint64
}

func batchRow(b *reconcile.BatchTie) tieRow {
	row := tieRow{
		key: string(b.Key()), AccountID: b.AccountID, name: b.Name, merchant: b.Merchant, currency: b.Currency, day: b.Day, due: b.Due,
		lines: b.Count, net: b.Net, payout: b.Payout, deposited: b.Deposited, standing: b.Standing, matchedBy: b.MatchedBy, place: b.Place, shifts: b.Shifts,
		hand: b.Hand, hint: b.Hint, owed: b.Owed,
	}
	for _, e := range b.Deposits {
		row.matches = append(row.matches, e.ID)
	}
	if b.Suggested != nil {
		row.suggested = []string{b.Suggested.ID}
	}
	if b.CarriedInto != nil {
		row.carriedInto = string(b.CarriedInto.Key())
	}
	return row
}

func depositRow(e *reconcile.DepositTie) tieRow {
	row := tieRow{
		key: e.Entry, AccountID: e.AccountID, isDeposit: true, name: e.ID, bank: e.BankAccount, text: e.Text, currency: e.Currency, day: e.Day,
		deposited: e.Amount, standing: e.Standing, matchedBy: e.MatchedBy, shifts: e.Shifts, hand: e.Hand, bookedAt: e.At,
	}
	for _, b := range e.Batches {
		row.matches = append(row.matches, b.Name)
	}
	for _, b := range e.Suggested {
		row.suggested = append(row.suggested, b.Name)
	}
	return row
}

// SaveTies makes the batches and deposits views show what was tied as of a time. It writes only the rows that differ.
func (db *DB) SaveTies(ctx context.Context, tied *reconcile.Tied, asOf reconcile.Time) error {
	var (
		shown  = map[string]uint64{}
		days   = map[string]reconcile.Date{}
		key    string
		digest uint64
		day    time.Time
	)
	err := db.Query(ctx, "SELECT key, digest, day FROM tie_rows FINAL WHERE digest != 0", nil, []any{&key, &digest, &day}, func() error {
		shown[key], days[key] = digest, reconcile.DateOf(day)
		return nil
	})
	if err != nil {
		return err
	}
	var rows []tieRow
	add := func(row tieRow) {
		if row.digest = xxh3.Hash(fmt.Appendf(nil, "%#v", row)) | 1; row.digest != shown[row.key] {
			rows = append(rows, row)
		}
		delete(shown, row.key)
	}
	for _, b := range tied.Batches {
		add(batchRow(b))
	}
	for _, e := range tied.Deposits {
		add(depositRow(e))
	}
	for key := range shown {
		rows = append(rows, tieRow{key: key, day: days[key]})
	}
	return db.insertTies(ctx, rows, asOf)
}

func (db *DB) insertTies(ctx context.Context, rows []tieRow, asOf reconcile.Time) error {
	type row = tieRow
	amount := func(name string, of func(*row) reconcile.Amount) column[row] {
		return columnOf(name, func(r *row) decimal.Decimal { return majorUnits(reconcile.Money{Amount: of(r), Currency: r.currency}) })
	}
	return insert(ctx, db, "tie_rows", rows,
		columnOf("key", func(r *row) string { return r.key }),
		columnOf("version", func(*row) int64 { return int64(asOf) }),
		columnOf("digest", func(r *row) uint64 { return r.digest }),
		columnOf("is_deposit", func(r *row) bool { return r.isDeposit }),
		columnOf("provider", func(r *row) string { return r.Provider }),
		columnOf("account", func(r *row) string { return r.Account }),
		columnOf("merchant", func(r *row) string { return r.merchant }),
		columnOf("name", func(r *row) string { return r.name }),
		columnOf("bank_account", func(r *row) string { return r.bank }),
		columnOf("description", func(r *row) string { return r.text }),
		columnOf("currency", func(r *row) string { return r.currency.String() }),
		columnOf("day", func(r *row) time.Time { return r.day.Start().UTC() }),
		columnOf("due", func(r *row) time.Time { return r.due.Start().UTC() }),
		columnOf("lines", func(r *row) int64 { return r.lines }),
		amount("net", func(r *row) reconcile.Amount { return r.net }),
		amount("payout", func(r *row) reconcile.Amount { return r.payout }),
		amount("deposited", func(r *row) reconcile.Amount { return r.deposited }),
		columnOf("state", func(r *row) string { return string(r.standing) }),
		columnOf("matched_by", func(r *row) string { return r.matchedBy.String() }),
		columnOf("matches", func(r *row) []string { return r.matches }),
		columnOf("hand_match", func(r *row) string { return r.hand }),
		columnOf("suggested", func(r *row) []string { return r.suggested }),
		columnOf("hint", func(r *row) string { return string(r.hint) }),
		amount("owed", func(r *row) reconcile.Amount { return r.owed }),
		columnOf("carried_into", func(r *row) string { return r.carriedInto }),
		columnOf("booked_at", func(r *row) int64 { return int64(r.bookedAt) }),
		columnOf("place", func(r *row) int8 { return int8(r.place) }),
		amount("to_in_transit", func(r *row) reconcile.Amount { return r.shifts[reconcile.PlaceInTransit] }),
		amount("to_deposited", func(r *row) reconcile.Amount { return r.shifts[reconcile.PlaceDeposited] }),
		amount("to_unexplained", func(r *row) reconcile.Amount { return r.shifts[reconcile.PlaceUnexplained] }),
	)
}

// LateReports returns the reports that are overdue as a whole. It reads every payment.
func (db *DB) LateReports(ctx context.Context) (late []reconcile.LateReport, err error) {
	var (
		r        reconcile.LateReport
		due      time.Time
		currency string
		total    decimal.Decimal
	)
	err = db.Query(ctx, "SELECT provider, account, currency, due, toInt64(payments), amount FROM late_reports", nil,
		[]any{&r.Provider, &r.Account, &currency, &due, &r.Payments, &total}, func() error {
			r.Currency, _ = reconcile.ParseCurrency(currency)
			r.Due, r.Amount = reconcile.DateOf(due), reconcile.AmountOf(total.Shift(int32(r.Currency.Decimals())).BigInt())
			late = append(late, r)
			return nil
		})
	return late, err
}
