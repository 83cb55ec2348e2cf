package reconcile

import (
	"fmt"
	"slices"
	"strings"
)

// Standing is where a batch or a deposit stands.
type Standing string

// The standings.
const (
	Deposited Standing = "deposited"
	// Mismatched is a payout that reached the bank for another amount.
	Mismatched Standing = "mismatched"
	InTransit  Standing = "in_transit"
	Missing    Standing = "missing"
	// CarriedForward is a batch that pays nothing out.
	CarriedForward Standing = "carried_forward"
	// Unchecked is from before the other side's files begin, or has its check turned off.
	Unchecked Standing = "unchecked"

	Matched Standing = "matched"
	// AwaitingReport is a deposit whose report may still come.
	AwaitingReport Standing = "awaiting_report"
	Unknown        Standing = "unknown"
	// Suggested is an entry that is listed only because it may be a payout's.
	Suggested Standing = "suggested"
)

// Place is where the settlement summary puts settled money.
type Place uint8

// The places. Their values are stored.
const (
	PlaceInTransit Place = iota
	PlaceDeposited
	PlaceUnexplained
)

// Shifts moves money between the places, and so adds up to zero.
type Shifts [3]Amount

func (s *Shifts) move(amount Amount, from, to Place) {
	s[from] = s[from].Minus(amount)
	s[to] = s[to].Plus(amount)
}

// BatchTie is a batch, its payout, and what became of that.
type BatchTie struct {
	BatchKey
	Lines
	// Day is the payout's, or with none the last line's. Due is the last day for its deposit.
	Day, Due Date
	// Payout is what the provider says it paid, or else what the lines give.
	Payout, Deposited Amount
	Standing          Standing
	MatchedBy         Match
	Deposits          []*DepositTie
	// Hand is the id of the match by hand that it is in.
	Hand string
	// Suggested is a deposit that a person may find to be this payout.
	Suggested *DepositTie
	Hint      Hint
	// Owed is the lines' net, less what earlier batches left owing.
	Owed        Amount
	CarriedInto *BatchTie
	// Place is where the lines' money is, and Shifts accounts for all that differs from the lines.
	Place  Place
	Shifts Shifts

	terms *Terms
	marks Marks
	from  Date
	// stated counts the payouts whose amount the provider gave.
	stated int
	// apart holds the entries that a person has said are not its deposit.
	apart []*DepositTie
	// contested means that several payouts or deposits of its amount could be each other.
	contested bool
}

func (b *BatchTie) money(amount Amount) Money { return Money{amount, b.Currency} }

func (b *BatchTie) readPayout(f *Fact) {
	b.Day, b.marks = max(b.Day, b.terms.Calendar.dayOfFact(f)), b.marks+f.Marks
	if f.Amount.Given {
		b.Payout, b.stated = b.Payout.Plus(Minor(f.Amount.Value)), b.stated+1
	}
}

// setWindow allows a day early, since the bank's day may not be the provider's.
// With no payout to date it, a batch may be paid as late as its last line may be settled.
func (b *BatchTie) setWindow() {
	days := b.terms.DepositWithin.Value
	if b.Day == 0 {
		b.Day, days = b.Last, days+b.terms.SettlesIn.Value
	}
	b.from, b.Due = b.Day-1, b.terms.Calendar.businessDaysAfter(b.Day, days)
}

func (b *BatchTie) awaitsDeposit() bool {
	return !b.Payout.IsZero() && b.MatchedBy == 0 && !b.contested
}

func (b *BatchTie) mayBePaidBy(e *DepositTie) bool { return b.fits(e) && !b.isKeptFrom(e) }

// isKeptFrom reports whether a person's word rules the pair out.
func (b *BatchTie) isKeptFrom(e *DepositTie) bool {
	return b.Hand != e.Hand || slices.Contains(b.apart, e)
}

// fits reports whether an entry names no provider, or one that goes by the same words as the batch's.
func (b *BatchTie) fits(e *DepositTie) bool {
	return e.Currency == b.Currency && (e.Sender == "" || b.isFrom(e))
}

func (b *BatchTie) isFrom(e *DepositTie) bool {
	return e.Sender == b.Provider || slices.ContainsFunc(b.terms.BankText, func(text string) bool {
		return e.Sender != "" && slices.ContainsFunc(e.terms.BankText, func(theirs string) bool { return strings.EqualFold(text, theirs) })
	})
}

// Key returns what the batch's findings are filed under.
func (b BatchKey) Key() Key {
	return Identity{Subject: SubjectBatch, Provider: b.Provider, Account: b.Account, Reference: b.Name, Qualifier: b.Currency.String() + b.Merchant}.Key()
}

// DepositTie is a bank entry that concerns a provider.
type DepositTie struct {
	// ID is its date and a short hash.
	ID, BankAccount string
	// Entry is the whole hash, and the same under any policy.
	Entry string
	// AccountID is that of its payout, or else the sender's only or usual one.
	AccountID
	Sender, Text string
	Day          Date
	// At is zero if the bank gave only a date.
	At Time
	Money
	Standing  Standing
	MatchedBy Match
	Batches   []*BatchTie
	Hand      string
	Suggested []*BatchTie
	Shifts    Shifts

	terms     *Terms
	marks     Marks
	contested bool
}

func newDeposit(key Key, f *Fact, policy *Policy) *DepositTie {
	terms := policy.For(f.Sender)
	day := terms.Calendar.dayOfFact(f)
	e := &DepositTie{
		ID: fmt.Sprintf("%s/%010x", day, key.Hash()>>24), BankAccount: key.Identity().Account, AccountID: AccountID{f.Sender, terms.Account},
		Entry: key.Entry(), Sender: f.Sender, Text: f.Note, Day: day, Money: f.money(), terms: terms, marks: f.Marks,
	}
	if !f.DateOnly {
		e.At = f.At
	}
	return e
}

func (e *DepositTie) isFree() bool { return e.MatchedBy == 0 && !e.contested }

// reportDue is when the report for a deposit should have come.
func (e *DepositTie) reportDue() Time {
	return e.terms.Calendar.EndOf(e.terms.Calendar.businessDaysAfter(e.Day, e.terms.DepositWithin.Value))
}

// Key returns what the deposit's finding is filed under.
func (e *DepositTie) Key() Key {
	return Identity{Subject: SubjectBank, Provider: e.Sender, Account: e.terms.Account, Reference: e.ID}.Key()
}
