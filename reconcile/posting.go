package reconcile

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// Posting is a case's part in the settlement summary. In each currency and day, a case's postings balance:
//
//	collected - refunded - paid out - fees - chargebacks + adjustments + reserved + exchanged = settled + awaited + overdue + unexplained
type Posting struct {
	Measure Measure
	// Moment is when it counts: the payment's, or that of a line which is not a sale.
	Moment
	// On is the date of a settled line. For what is collected or overdue, it is the day that settlement is due.
	On Date
	Money
	// Batch is that of a settled line.
	Batch BatchName
}

// PostingSum adds up postings that differ only in their amount, their time and a settled line's date.
type PostingSum struct {
	AccountID
	Posting
	CompanyDay Date
	Count      int64
}

// Moment is a day of the provider's, and enough of the time to tell the day in any other zone.
type Moment struct {
	Day Date
	// Quarter counts quarters of an hour, of which the day's midnight in UTC starts number 64. It is 0 if only a date was given.
	Quarter uint8
}

const quarter, quarterOfMidnight = Time(15 * time.Minute), 64

func (c *Calendar) momentOf(at Time) Moment {
	day := c.dayOf(at)
	return Moment{day, uint8(at/quarter - day.Start()/quarter + quarterOfMidnight)}
}

func (c *Calendar) momentOfFact(f *Fact) Moment {
	if f.DateOnly {
		return Moment{Day: c.dayOfFact(f)}
	}
	return c.momentOf(f.At)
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
	// Reserved is what the provider releases from its reserve, or if negative holds back.
	Reserved
)

// Signed returns the posting's amount with the sign that makes a case's postings add up to zero.
func (p *Posting) Signed() Amount {
	if p.Measure == Collected || p.Measure == Adjustments || p.Measure == Reserved || p.Measure == Exchanged {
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

func (p *payment) day() Date { return p.moment().Day }

func (p *payment) moment() Moment {
	if p.books.stand == booksEmpty && len(p.view.statuses) == 0 && len(p.view.billed) > 0 {
		return p.terms.Calendar.momentOfFact(p.view.billed[0])
	}
	at := p.madeAt()
	for _, line := range p.view.billed {
		if line.DateOnly && line.At == at && (p.books.stand == booksEmpty || p.books.decider().At != at) {
			return p.terms.Calendar.momentOfFact(line)
		}
	}
	return p.terms.Calendar.momentOf(at)
}

func (p *payment) post() {
	if !p.paid && len(p.view.billed) == 0 {
		return
	}
	made, due := p.moment(), Date(0)
	if p.paid && p.id.Operation == Payment {
		due = p.terms.Calendar.dayOf(p.terms.settlementDue(p.madeAt()) - 1)
	}
	p.postAmount(Posting{Measure: Measure(slices.Index([]Operation{Payment, Refund, Payout}, p.id.Operation)) + Collected, Moment: made, On: due, Money: p.recognised()})
	for _, line := range p.view.billed {
		p.postLine(line, made)
	}

	rest := Posting{Measure: Unexplained, Moment: made}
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

func (p *payment) postLine(line *Fact, made Moment) {
	counts := p.terms.Calendar.momentOfFact(line)
	on := counts.Day
	if line.isSale() {
		counts = made
	}
	post := func(measure Measure, amount Amount, currency Currency) {
		p.postAmount(Posting{Measure: measure, Moment: counts, Money: Money{amount, currency}})
	}
	net, fee := Minor(line.NetOrImplied(p.id.Operation)), line.feeOrImplied(p.id.Operation)
	p.Postings = append(p.Postings, Posting{Settled, counts, on, Money{net, line.PaidIn()}, line.batchName()})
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
	case CategoryReserve:
		post(Reserved, moved, line.PaidIn())
	default:
		post(Adjustments, moved, line.PaidIn())
	}
}

// weighFindings says how much of each finding is money that the payment leaves overdue or unexplained.
// That of any other, such as a wrong fee or a chargeback, has left the balance already, or was never in it.
func (p *payment) weighFindings() {
	for i := range p.Findings {
		f := &p.Findings[i]
		if f.Kind < MissingSettlement || f.Kind > SettlementMismatch {
			continue
		}
		for _, posting := range p.Postings {
			if (posting.Measure == Overdue || posting.Measure == Unexplained) && posting.Currency == f.AtRisk.Currency {
				if f.InBalance = posting.Amount.abs(); f.InBalance.Exceeds(f.AtRisk.Amount) {
					f.InBalance = f.AtRisk.Amount
				}
				if !posting.Amount.isPositive() {
					f.InBalance = f.InBalance.negated()
				}
			}
		}
	}
}

func (p *payment) postAmount(posting Posting) {
	if !posting.Amount.IsZero() {
		p.Postings = append(p.Postings, posting)
	}
}

// append appends the form that SQL reads, which refers to the batch by its number.
// It has 28 bytes: 0 measure, 1 day, 3 on, 5 batch, 7 currency, 10 decimals, 11 amount, 27 quarter.
func (p *Posting) append(b []byte, batch int) []byte {
	b = append(b, byte(p.Measure))
	for _, n := range [...]uint16{uint16(p.Day), uint16(p.On), uint16(batch)} {
		b = binary.LittleEndian.AppendUint16(b, n)
	}
	b = binary.LittleEndian.AppendUint64(appendCurrency(b, p.Currency), p.Amount.low)
	return append(binary.LittleEndian.AppendUint64(b, uint64(p.Amount.high)), p.Quarter)
}

// Stored returns the merchant and name as one text that SQL can split.
func (b BatchName) Stored() string { return b.Merchant + separator + b.Name }

// LoadBatchName reads what Stored wrote.
func LoadBatchName(stored string) (b BatchName) {
	b.Merchant, b.Name, _ = strings.Cut(stored, separator)
	return b
}
