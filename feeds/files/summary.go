package files

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// summary works out what a file comes to.
type summary struct {
	reconcile.Import
	formats  []string
	sums     map[reconcile.Currency]*sums
	numbered map[reconcile.Numbered]bool
	// lastBatch saves looking at the batch of every line.
	lastBatch batchID
}

type sums struct {
	credits, debits       reconcile.Amount
	creditRows, debitRows int64
}

type batchID struct{ provider, account, batch string }

func newSummary(name string) *summary {
	return &summary{Import: reconcile.Import{Name: name}, sums: map[reconcile.Currency]*sums{}, numbered: map[reconcile.Numbered]bool{}}
}

func (s *summary) noteFormat(format string) {
	if !slices.Contains(s.formats, format) {
		s.formats = append(s.formats, format)
	}
}

func (s *summary) add(e *reconcile.Event) {
	switch e.Type {
	case reconcile.TypeBatch:
		s.noteBatch(e)
	case reconcile.TypeSettlement:
		s.noteBatch(e)
		s.sum(e.NetOrImplied(e.Operation), e.PaidIn())
	default:
		if e.Amount.Given {
			s.sum(e.Amount.Value, e.Currency)
		}
	}
}

func (s *summary) sum(units int64, currency reconcile.Currency) {
	total := s.sums[currency]
	if total == nil {
		total = &sums{}
		s.sums[currency] = total
	}
	if units < 0 {
		total.debits, total.debitRows = total.debits.Minus(reconcile.Minor(units)), total.debitRows+1
	} else {
		total.credits, total.creditRows = total.credits.Plus(reconcile.Minor(units)), total.creditRows+1
	}
}

func (s *summary) noteBatch(e *reconcile.Event) {
	const longestNumber = len("999999")
	id := batchID{e.Provider, cmp.Or(e.Merchant, e.Account), e.Batch}
	if id == s.lastBatch || len(strings.TrimLeft(id.batch, "0")) > longestNumber {
		return
	}
	s.lastBatch = batchID{strings.Clone(id.provider), strings.Clone(id.account), strings.Clone(id.batch)}
	if number, err := strconv.ParseUint(id.batch, 10, 32); err == nil {
		s.noteNumber(reconcile.AccountID{Provider: s.lastBatch.provider, Account: s.lastBatch.account}.String(), int64(number))
	}
}

func (s *summary) noteNumber(series string, number int64) {
	if n := (reconcile.Numbered{Series: series, Number: number}); !s.numbered[n] && len(s.Numbers) < reconcile.MaxNumbers {
		s.numbered[n], s.Numbers = true, append(s.Numbers, n)
	}
}

func (s *summary) result() reconcile.Import {
	result := s.Import
	result.Format = strings.Join(s.formats, ", ")
	for currency, total := range s.sums {
		result.Totals = append(result.Totals, reconcile.Total{
			Currency: currency.String(), CreditRows: total.creditRows, DebitRows: total.debitRows,
			Credits: reconcile.Money{Amount: total.credits, Currency: currency}.Decimal(),
			Debits:  reconcile.Money{Amount: total.debits, Currency: currency}.Decimal(),
		})
	}
	slices.SortFunc(result.Totals, func(a, b reconcile.Total) int { return strings.Compare(a.Currency, b.Currency) })
	return result
}
