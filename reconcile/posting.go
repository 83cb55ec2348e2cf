package reconcile

import (
	"encoding/binary"
	"slices"
)

// Posting is a case's part in the settlement summary. In each currency and day, a case's postings balance:
//
//	collected - refunded - paid out - fees - chargebacks + adjustments + exchanged = settled + awaited + overdue + unexplained
type Posting struct {
	Measure Measure
	// Day is the day that it counts on: the payment's, or that of a line which is not a sale.
	Day Date
	// On is the date of a settled line. For what is collected or overdue, it is the day that settlement is due.
	On Date
	Money
	// Batch is that of a settled line.
	Batch BatchName
}

// Measure is what a posting counts.
type Measure uint8

// The measures. Their values are stored.
const (
	Collected Measure = iota + 1
	Refunded
	PaidOut
	Fees
	Chargebacks
	Adjustments
	// Exchanged takes a sale out of its own currency, and puts it into the one that it was paid in.
	Exchanged
	Settled
	Awaited
	Overdue
	Unexplained
)

// Signed returns the posting's amount with the sign that makes a case's postings add up to zero.
func (p *Posting) Signed() Amount {
	if p.Measure == Collected || p.Measure == Adjustments || p.Measure == Exchanged {
		return p.Amount
	}
	return p.Amount.negated()
}

// madeAt returns when the payment was made. A line's date may be that of its report, so it is the last resort.
func (p *payment) madeAt() Time {
	switch first := p.view.firstSuccess(); {
	case first != nil && len(p.view.statuses) > 0:
		return first.reached[StatusSucceeded]
	case p.books.stand != booksEmpty:
		return p.books.decider().At
	}
	return p.FirstAt
}

func (p *payment) day() Date {
	if p.books.stand == booksEmpty && len(p.view.statuses) == 0 && len(p.view.billed) > 0 {
		return p.terms.Calendar.dayOfFact(p.view.billed[0])
	}
	return p.terms.Calendar.dayOf(p.madeAt())
}

func (p *payment) post() {
	if !p.paid && len(p.view.billed) == 0 {
		return
	}
	day, due := p.day(), Date(0)
	if p.paid && p.id.Operation == Payment {
		due = p.terms.Calendar.dayOf(p.terms.settlementDue(p.madeAt()) - 1)
	}
	p.postAmount(Posting{Measure: Measure(slices.Index([]Operation{Payment, Refund, Payout}, p.id.Operation)) + Collected, Day: day, On: due, Money: p.recognised()})
	for _, line := range p.view.billed {
		p.postLine(line, day)
	}

	rest := Posting{Measure: Unexplained, Day: day}
	switch isOpen := func(kind Kind) bool {
		return slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Kind == kind })
	}; {
	case isOpen(MissingSettlement):
		rest.Measure, rest.On = Overdue, due
	case p.paid && len(p.view.lines) < p.linesExpected() && !isOpen(SettlementMismatch):
		rest.Measure = Awaited
	}
	balanced := make([]Currency, 0, 2)
	for i := range len(p.Postings) {
		if rest.Money = (Money{Currency: p.Postings[i].Currency}); slices.Contains(balanced, rest.Currency) {
			continue
		}
		balanced = append(balanced, rest.Currency)
		for j := range p.Postings {
			if other := &p.Postings[j]; other.Currency == rest.Currency {
				rest.Amount = rest.Amount.Plus(other.Signed())
			}
		}
		p.postAmount(rest)
	}
}

// recognised returns what was collected, and whatever was settled before it was reversed: a refund's line takes that back.
func (p *payment) recognised() Money {
	currency := p.collected.Currency
	settled := grossOfSales(p.view.billed, p.id.Operation, currency)
	if p.id.Operation != Payment {
		settled = settled.negated()
	}
	beyond := settled.over(p.collected.Amount)
	return p.collected.with(p.collected.Amount.Plus(beyond.Minus(beyond.over(p.view.tally(StatusReversed, currency).sum))))
}

func (p *payment) postLine(line *Fact, paymentDay Date) {
	on := p.terms.Calendar.dayOfFact(line)
	day := on
	if line.isSale() {
		day = paymentDay
	}
	post := func(measure Measure, amount Amount, currency Currency) {
		p.postAmount(Posting{Measure: measure, Day: day, Money: Money{amount, currency}})
	}
	net, fee := Minor(line.NetOrImplied(p.id.Operation)), line.feeOrImplied(p.id.Operation)
	p.Postings = append(p.Postings, Posting{Settled, day, on, Money{net, line.PaidIn()}, line.batchName()})
	post(Fees, fee, line.PaidIn())

	switch moved := net.Plus(fee); line.Category {
	case 0, CategoryReversal:
		if len(p.view.lines) == 0 { // it gives back a sale that is not known
			post(Adjustments, moved, line.PaidIn())
		} else if line.NetCurrency.Given() {
			post(Exchanged, Minor(-line.gross(p.id.Operation)), line.Currency)
			post(Exchanged, moved.Minus(line.netError(p.id.Operation)), line.NetCurrency)
		}
	case CategoryChargeback, CategoryChargebackReversal:
		post(Chargebacks, moved.negated(), line.PaidIn())
	case CategoryFee:
		post(Fees, moved.negated(), line.PaidIn())
	default:
		post(Adjustments, moved, line.PaidIn())
	}
}

func (p *payment) postAmount(posting Posting) {
	if !posting.Amount.IsZero() {
		p.Postings = append(p.Postings, posting)
	}
}

// append appends the form that SQL reads, which refers to the batch by its number.
// It has 27 bytes: 0 measure, 1 day, 3 on, 5 batch, 7 currency, 10 decimals, 11 amount.
func (p *Posting) append(b []byte, batch int) []byte {
	b = append(b, byte(p.Measure))
	for _, n := range [...]uint16{uint16(p.Day), uint16(p.On), uint16(batch)} {
		b = binary.LittleEndian.AppendUint16(b, n)
	}
	b = binary.LittleEndian.AppendUint64(appendCurrency(b, p.Currency), p.Amount.low)
	return binary.LittleEndian.AppendUint64(b, uint64(p.Amount.high))
}

// Stored returns the merchant and name as one text that SQL can split.
func (b BatchName) Stored() string { return b.Merchant + separator + b.Name }
