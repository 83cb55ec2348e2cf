package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
)

// Files says whether the reports and statements have arrived. Having no findings means nothing if one has not.
type Files struct {
	// Imported and WithProblems count the files of the overview's days that were not withdrawn.
	Imported     uint64 `json:"imported"`
	WithProblems uint64 `json:"with_problems"`
	// Latest and Troubled are the newest few of each. A problem is a failed or unfinished import, a row that could not be read, a file that does not add up, or a gap before it.
	Latest   []ImportedFile `json:"latest"`
	Troubled []ImportedFile `json:"troubled"`
	// LateReports are of any day, the oldest first.
	LateReports []LateReport `json:"late_reports"`
}

// ImportedFile is a row of the imports view.
type ImportedFile struct {
	ID         string    `json:"id"`
	Name       string    `json:"name"`
	Format     string    `json:"format"`
	State      string    `json:"state"`
	ImportedAt time.Time `json:"imported_at"`
	Rows       int64     `json:"rows"`
	Rejected   int64     `json:"rejected"`
	Problems   []string  `json:"problems"`
	// Skipped are the batch or statement numbers that no file has, just before this one's.
	Skipped []string `json:"skipped"`
}

// LateReport is a report that is overdue as a whole. Its Total counts payments.
type LateReport struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Due      string `json:"due"`
	Total
}

const latestFiles, mostTroubledFiles = 5, 20

func (d *Desk) listImports(ctx context.Context, first reconcile.Date, zone *time.Location, files *Files) error {
	files.Latest, files.Troubled = []ImportedFile{}, []ImportedFile{}
	var f ImportedFile
	return d.DB.Query(ctx, `SELECT id, name, format, state, imported_at, rows, rejected, problems, skipped FROM imports
		WHERE state != 'withdrawn' AND toDate(imported_at, ?) >= toDate(?) ORDER BY imported_at DESC, id`, []any{zone.String(), first.String()},
		[]any{&f.ID, &f.Name, &f.Format, &f.State, &f.ImportedAt, &f.Rows, &f.Rejected, &f.Problems, &f.Skipped}, func() error {
			f.Problems, f.Skipped = append([]string{}, f.Problems...), append([]string{}, f.Skipped...)
			if files.Imported++; len(files.Latest) < latestFiles {
				files.Latest = append(files.Latest, f)
			}
			if f.State == "imported" && f.Rejected == 0 && len(f.Problems)+len(f.Skipped) == 0 {
				return nil
			}
			if files.WithProblems++; len(files.Troubled) < mostTroubledFiles {
				files.Troubled = append(files.Troubled, f)
			}
			return nil
		})
}

// lateReports is the late_reports view, as it was last rolled up.
func (d *Desk) lateReports(ctx context.Context) ([]LateReport, error) {
	var (
		days, reports = reconcile.DueDays{}, []LateReport{}
		key           reconcile.DayKey
		currency      string
		due, overdue  int64
		amount        decimal.Decimal
	)
	err := d.DB.Query(ctx, `SELECT provider, account, currency, toInt32(due), toInt32(day), toInt64(sum(counts['due'])), toInt64(sum(counts['overdue'])) AS overdue, sum(overdue_amount)
		FROM rollup_state_rows WHERE due != toDate(0) GROUP BY provider, account, currency, due, day HAVING overdue > 0`, nil,
		[]any{&key.Provider, &key.Account, &currency, (*int32)(&key.Due), (*int32)(&key.Day), &due, &overdue, &amount}, func() error {
			key.Currency, _ = reconcile.ParseCurrency(currency)
			days.Set(key, due, overdue, reconcile.AmountOf(amount.Shift(int32(key.Currency.Decimals())).BigInt()))
			return nil
		})
	for _, r := range days.Late() {
		owed := reconcile.Money{Amount: r.Amount, Currency: r.Currency}
		reports = append(reports, LateReport{r.Provider, r.Account, r.Due.String(), Total{r.Currency.String(), Amount(owed.Decimal()), uint64(r.Payments)}})
	}
	slices.SortFunc(reports, func(a, b LateReport) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Currency, b.Currency))
	})
	return reports, err
}
