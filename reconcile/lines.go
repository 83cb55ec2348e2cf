package reconcile

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
)

// standingLines appends the lines that no other corrects or repeats.
func standingLines(standing []*Fact, lines []Fact) []*Fact {
	places := make([]int, len(lines))
	for i := range places {
		places[i] = i
	}
	byID := indexOf(places, func(i int) string { return lines[i].Line })
	for i := range lines {
		line, stands := &lines[i], true
		for _, j := range byID.candidates(line.Line) {
			if !stands || line.Line == "" && !line.Borrowed {
				break
			}
			other := &lines[j]
			sameID := line.Line != "" && other.Line == line.Line && other.Repeat == line.Repeat && other.Batch != ""
			corrected := sameID && j > i && other.batchName() == line.batchName()
			// A report lists a line before it is paid out, and a later one gives its batch.
			paidOutSince := sameID && line.Batch == "" && other.At == line.At && other.money() == line.money() && other.ProviderID == line.ProviderID
			stands = !corrected && !paidOutSince && (!line.Borrowed || other.Borrowed || compareContent(line, other) != 0)
		}
		if stands {
			standing = append(standing, line)
		}
	}
	return standing
}

// readSales returns the lines for the payment itself, under the ids that its statuses use, less what was given back.
// Where all of an id's were given back, one stays, and a reversal is added to the statuses.
func readSales(billed []*Fact, statuses []Fact) (sales []*Fact, _ []Fact) {
	someAlias := len(billed) > 0 && slices.ContainsFunc(statuses, func(s Fact) bool { return s.Alias != "" })
	idOf := func(line *Fact) string {
		if !someAlias && line.Alias == "" {
			return line.ProviderID
		}
		return aliased(line, statuses)
	}
	if !slices.ContainsFunc(billed, func(line *Fact) bool { return line.Category != 0 || idOf(line) != line.ProviderID }) {
		return billed, statuses
	}
	for _, line := range billed {
		if line.Category == 0 {
			sale := *line
			sale.ProviderID = idOf(line)
			sales = append(sales, &sale)
		}
	}
	reported := len(statuses)
	statuses = slices.Clip(statuses)
	for _, back := range billed {
		if back.Category != CategoryReversal {
			continue
		}
		id, isOnly := idOf(back), len(sales) == 1
		its := slices.DeleteFunc(slices.Clone(sales), func(sale *Fact) bool {
			return sale.Currency != back.Currency || sale.ProviderID != id && sale.ProviderID != "" && id != "" && !isOnly
		})
		gone := giveBack(back, its)
		if len(its) > 0 && len(gone) == len(its) {
			statuses = append(statuses, Fact{Type: TypeStatus, Status: StatusReversed, ProviderID: gone[0].ProviderID, At: back.At})
			gone = gone[1:]
		}
		sales = slices.DeleteFunc(sales, func(sale *Fact) bool { return slices.Contains(gone, sale) })
	}
	if len(statuses) > reported {
		slices.SortFunc(statuses, func(a, b Fact) int { return compareFacts(&a, &b) })
	}
	return sales, statuses
}

// giveBack takes a reversal off sales, one of its own amount first, and returns those that it takes whole.
func giveBack(back *Fact, sales []*Fact) (gone []*Fact) {
	left := back.Amount.Value
	if i := slices.IndexFunc(sales, func(sale *Fact) bool { return sale.Amount.Value == left }); i >= 0 {
		return sales[i : i+1]
	}
	for _, sale := range sales {
		if left < sale.Amount.Value {
			sale.Amount.Value, sale.Fee.Value, sale.Net.Value = sale.Amount.Value-left, sale.Fee.Value+back.Fee.Value, sale.Net.Value+back.Net.Value
			break
		}
		left, gone = left-sale.Amount.Value, append(gone, sale)
	}
	return gone
}

func aliased(line *Fact, statuses []Fact) string {
	for i := range statuses {
		if s := &statuses[i]; s.Alias != "" && s.Alias == line.ProviderID || line.Alias != "" && line.Alias == s.ProviderID {
			return s.ProviderID
		}
	}
	return line.ProviderID
}

func (f *Fact) isSale() bool { return f.Category == 0 || f.Category == CategoryReversal }

// ComesIn reports whether the amount of such a line adds to our balance.
func (c Category) ComesIn(operation Operation) bool {
	if c <= CategoryReversal {
		return (operation == Payment) != (c == CategoryReversal)
	}
	return c != CategoryChargeback && c != CategoryFee
}

// gross returns a line's amount, negative where it takes from our balance.
func (f *Fact) gross(operation Operation) int64 {
	if f.Category.ComesIn(operation) {
		return f.Amount.Value
	}
	return -f.Amount.Value
}

// NetOrImplied returns a line's net, or else what its amount and fee come to.
func (f *Fact) NetOrImplied(operation Operation) int64 {
	if f.Net.Given {
		return f.Net.Value
	}
	return f.gross(operation) - f.Fee.Value
}

// feeOrImplied returns a line's fee, or else what a sale's amount and net differ by.
func (f *Fact) feeOrImplied(operation Operation) Amount {
	if f.Fee.Given || !f.isSale() || f.NetCurrency.Given() {
		return Minor(f.Fee.Value)
	}
	return Minor(f.gross(operation)).Minus(Minor(f.NetOrImplied(operation)))
}

func grossOfSales(lines []*Fact, operation Operation, currency Currency) (sum Amount) {
	for _, line := range lines {
		if line.isSale() && line.Currency == currency {
			sum = sum.Plus(Minor(line.gross(operation)))
		}
	}
	return sum
}

// netError returns by how much a sale's net exceeds what its amount, rate and fee give.
func (f *Fact) netError(operation Operation) Amount {
	if !f.isSale() || !f.Net.Given {
		return Amount{}
	}
	moved := f.Net.Value + f.Fee.Value
	rate, hasRate := new(big.Rat), false
	if f.Rate != "" {
		_, hasRate = rate.SetString(f.Rate)
	}
	switch {
	case !f.Fee.Given, f.NetCurrency.Given() && !hasRate:
		return Amount{}
	case !f.NetCurrency.Given():
		return Minor(moved).Minus(Minor(f.gross(operation)))
	}

	// The rate is itself rounded: to its last digit, or to four where zeros may have been dropped.
	_, fraction, _ := strings.Cut(f.Rate, ".")
	gross := new(big.Rat).Mul(big.NewRat(f.gross(operation), 1), powerOfTen(f.NetCurrency.Decimals()-f.Currency.Decimals()))
	slack := new(big.Rat).Mul(new(big.Rat).Abs(gross), powerOfTen(-max(4, len(fraction))))
	slack.Add(slack.Mul(slack, big.NewRat(1, 2)), big.NewRat(1, 1))
	return excessBeyond(moved, gross.Mul(gross, rate), slack)
}

func powerOfTen(n int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		return power.Inv(power)
	}
	return power
}

// excessBeyond returns actual less the nearest whole number to exact, or zero if they are closer than slack.
func excessBeyond(actual int64, exact, slack *big.Rat) Amount {
	difference := new(big.Rat).Sub(big.NewRat(actual, 1), exact)
	if difference.Abs(difference).Cmp(slack) < 0 {
		return Amount{}
	}
	nearest := new(big.Rat).Add(exact, big.NewRat(1, 2))
	return Minor(actual).Minus(AmountOf(new(big.Int).Div(nearest.Num(), nearest.Denom())))
}

// BatchName names a batch within its provider account.
type BatchName struct{ Merchant, Name string }

func (f *Fact) batchName() BatchName { return BatchName{f.Merchant, f.Batch} }

func (b BatchName) compare(o BatchName) int {
	// By length first, so that batch 10 follows batch 9.
	return cmp.Or(strings.Compare(b.Merchant, o.Merchant), cmp.Compare(len(b.Name), len(o.Name)), strings.Compare(b.Name, o.Name))
}
