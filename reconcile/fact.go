package reconcile

import (
	"cmp"
	"strings"

	"github.com/zeebo/xxh3"
)

// Event is a fact and the case that it belongs to.
type Event struct {
	Identity
	Fact
}

// Fact is one thing that is known about a case. Two facts that agree on
// everything but Origin, and the row and time of their import, are the same fact.
// Texts must be valid UTF-8.
type Fact struct {
	Type    Type
	Outcome Outcome
	Status  Status
	// Borrowed means that a status, line or notice stated no time of its own.
	Borrowed bool
	// Asked means that a status answers one of Tieout's own checks, or that a check was made on request.
	Asked bool
	// Unusable means that a check was answered with nothing to go by.
	Unusable bool
	// DateOnly means that only a day was given. At is then its midnight in UTC.
	DateOnly bool
	Category Category
	Currency Currency
	// NetCurrency is given where a line was paid in another currency, and Rate if it says at what rate.
	NetCurrency Currency
	// Repeat counts the identical rows before this one in its file.
	Repeat uint32
	At     Time

	Amount, OrderAmount Optional // minor units of Currency
	Fee, Net            Optional // minor units of PaidIn
	DurationMS          Optional

	OrderID, Counterparty   string
	ProviderID, Batch, Line string
	OriginalReference       string
	// CaptureID names the part of a transaction that a status is about.
	CaptureID string
	// UTR is the bank's reference for a transfer.
	UTR string
	// Note says what a notice was, or how a check went.
	Note string
	// Alias is another id of the transaction, and OriginalID the provider's id for the payment that a refund's line returns.
	Alias, OriginalID string
	Rate, Method      string
	// Merchant tells apart batches of one account that have the same name.
	Merchant string
	// Sender is the provider that a bank entry comes from, if any.
	Sender string
	Marks  Marks

	Imported Imported
	Origin   Origin
}

// Imported says in which file a fact came. The same fact from two files is kept
// twice and counts once, so that it outlasts the withdrawal of either.
type Imported struct {
	File string
	Row  int64
	// At is when the file was last imported, in whole milliseconds.
	At Time
}

// PaidIn returns the currency of a line's fee and net.
func (f *Fact) PaidIn() Currency { return cmp.Or(f.NetCurrency, f.Currency) }

// Optional is a number that an event may leave out.
type Optional struct {
	Value int64
	Given bool
}

// Some returns an Optional that is given.
func Some(n int64) Optional { return Optional{n, true} }

// Origin is where a fact was read: a Kafka record, or a file with the line as Offset.
type Origin struct {
	// Source is a topic, a file, or one of those below.
	Source    string
	Partition int32
	Offset    int64
}

// The sources that are neither topics nor files. No topic's name starts with a colon.
const (
	SourceCheck   = ":status_check"
	SourceWebhook = ":webhook"
	SourceFile    = ":file"
	SourceFeed    = ":feed"
)

// OriginByContent returns an origin for a record that has no offset, which is the same whenever the record is.
func OriginByContent(source string, record []byte) Origin {
	return Origin{Source: source, Offset: int64(xxh3.Hash(record) >> 1)}
}

// CanBorrow reports whether facts of this type are one fact if they differ only in a borrowed time.
// Attempts at two times are two calls, whoever dated them.
func (t Type) CanBorrow() bool { return t == TypeStatus || t == TypeSettlement || t == TypeNotice }

// TakesBack reports whether facts of this type are about other facts, and name those in Imported.File.
func (t Type) TakesBack() bool { return t == TypeWithdrawal || t == TypeErasure }

// CanBeDateOnly reports whether facts of this type may give a day and no time.
func (t Type) CanBeDateOnly() bool {
	return t == TypeSettlement || t == TypeBank || t == TypeBatch || t == TypeStatement
}

// Rejected is a record or line that is not an event. Its texts have card numbers masked.
type Rejected struct {
	Origin
	Reason, Payload string
}

func (f *Fact) money() Money { return Money{Minor(f.Amount.Value), f.Currency} }

func (o Outcome) success() bool { return o == OutcomeSucceeded || o == OutcomeAlreadyRecorded }

// turnedAway reports whether the provider refused the call without trying the payment.
func (o Outcome) turnedAway() bool { return o == OutcomeNotProcessed || o == OutcomeReferenceConflict }

func (o Outcome) tieRank() Outcome {
	if o.success() {
		return OutcomeSucceeded
	}
	return o
}

// compareFacts orders facts by type and time, and attempts as our books read them.
func compareFacts(a, b *Fact) int {
	if order := compareEvents(a, b); order != 0 {
		return order
	}
	return strings.Compare(a.Imported.File, b.Imported.File)
}

// compareEvents is compareFacts, but for the file that each came in.
func compareEvents(a, b *Fact) int {
	if a.Type != b.Type {
		return cmp.Compare(a.Type, b.Type)
	}
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	}
	return cmp.Or(compareContent(a, b), compareBools(a.Borrowed, b.Borrowed), compareBools(a.DateOnly, b.DateOnly))
}

// compareContent compares what two facts of one type say, their time aside.
func compareContent(a, b *Fact) int {
	if order := cmp.Or(cmp.Compare(a.Outcome.tieRank(), b.Outcome.tieRank()), cmp.Compare(a.Status, b.Status), a.Amount.compare(b.Amount)); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(a.Outcome, b.Outcome),
		a.Currency.compare(b.Currency),
		a.Fee.compare(b.Fee),
		a.Net.compare(b.Net),
		a.OrderAmount.compare(b.OrderAmount),
		a.DurationMS.compare(b.DurationMS),
		strings.Compare(a.OrderID, b.OrderID),
		compareCounterparties(a.Counterparty, b.Counterparty),
		strings.Compare(a.ProviderID, b.ProviderID),
		strings.Compare(a.Batch, b.Batch),
		strings.Compare(a.Line, b.Line),
		strings.Compare(a.OriginalReference, b.OriginalReference),
		strings.Compare(a.CaptureID, b.CaptureID),
		strings.Compare(a.UTR, b.UTR),
		strings.Compare(a.Note, b.Note),
		compareBools(a.Asked, b.Asked),
		compareBools(a.Unusable, b.Unusable),
		cmp.Compare(a.Category, b.Category),
		a.NetCurrency.compare(b.NetCurrency),
		strings.Compare(a.Alias, b.Alias),
		strings.Compare(a.OriginalID, b.OriginalID),
		strings.Compare(a.Rate, b.Rate),
		strings.Compare(a.Method, b.Method),
		strings.Compare(a.Merchant, b.Merchant),
		strings.Compare(a.Sender, b.Sender),
		strings.Compare(string(a.Marks), string(b.Marks)),
		cmp.Compare(a.Repeat, b.Repeat),
	)
}

func (o Optional) compare(p Optional) int {
	return cmp.Or(compareBools(o.Given, p.Given), cmp.Compare(o.Value, p.Value))
}

func (o Origin) compare(p Origin) int {
	return cmp.Or(strings.Compare(o.Source, p.Source), cmp.Compare(o.Partition, p.Partition), cmp.Compare(o.Offset, p.Offset))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
