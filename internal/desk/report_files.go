package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

func (r *reporting) readMissingFiles(ctx context.Context) error {
	return cmp.Or(r.readImports(ctx), r.readStatements(ctx))
}

// listMissingFiles adds the late reports, which the postings tell of.
func (r *reporting) listMissingFiles() {
	for _, l := range r.due.Late() {
		r.missing("late_report", l.String(), "The report that was due by %s has not come: %s, %s.",
			l.Due, words.Counted(int(l.Payments), "payment"), reconcile.Money{Amount: l.Amount, Currency: l.Currency})
	}
	slices.SortFunc(r.report.MissingFiles, func(a, b MissingFile) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail))
	})
}

func (r *reporting) missing(kind, name, format string, args ...any) {
	r.report.MissingFiles = append(r.report.MissingFiles, MissingFile{kind, name, fmt.Sprintf(format, args...)})
}

// readImports cannot tell which days a file is about, so it leaves out only the rejects of those that came before the period.
func (r *reporting) readImports(ctx context.Context) error {
	var (
		name, state, problem string
		skipped              []string
		rejected             int64
	)
	return r.DB.Query(ctx, `SELECT name, state, problems[1], skipped, if(imported_at >= fromUnixTimestamp64Milli(toInt64(?)), rejected, 0) FROM imports WHERE state != 'withdrawn'`,
		[]any{r.calendar.EndOf(r.From - 1).Milli()}, []any{&name, &state, &problem, &skipped, &rejected}, func() error {
			switch {
			case state == "unfinished":
				r.missing("unfinished_import", name, "Its import is under way, or was cut short.")
			case state == "failed":
				r.missing("failed_import", name, "Its import failed: %s.", strings.TrimSuffix(problem, "."))
			case rejected > 0:
				r.missing("rejected_rows", name, "%s could not be read.", words.Counted(int(rejected), "row"))
			}
			for _, numbers := range skipped {
				r.missing("skipped_number", name, "No file has the numbers just before this one's, in %s.", numbers)
			}
			return nil
		})
}

// readStatements looks at the bank accounts that providers have lately paid into, and at payouts in a currency that has no statement.
func (r *reporting) readStatements(ctx context.Context) (err error) {
	const lately = 90
	wanted := r.Policy.Default.Calendar.BusinessDayUntil(min(r.Until, r.dayOf(r.Now())-1))
	hasStatement := map[string]bool{}
	for account, last := range reconcile.LastBankDays(&r.calendar, r.DB.Movements(ctx, &err)(reconcile.SubjectBank)) {
		currency := account.Currency.String()
		isPaidInto := func(e Deposit) bool {
			return e.BankAccount == account.Name && e.Currency == currency && dateOf(e.Day) >= r.From-lately
		}
		if hasStatement[currency] = true; last < wanted && slices.ContainsFunc(r.sheet.deposits, isPaidInto) {
			r.missing("short_statement", strings.TrimSpace(account.Name+" "+currency), "The statements tell of no day after %s.", last)
		}
	}
	unbanked := map[string]bool{}
	for _, b := range r.sheet.batches {
		if day := dateOf(b.Day); day >= r.From-lately && day <= r.Until && !hasStatement[b.Currency] && r.Policy.For(b.Provider).DepositWithin.Mode != reconcile.Off {
			unbanked[b.Currency] = true
		}
	}
	for currency := range unbanked {
		r.missing("short_statement", currency, "There are payouts in this currency, and no statement.")
	}
	return err
}
