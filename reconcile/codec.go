package reconcile

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A stored fact is a list of texts and seven numbers, which the events view reads in SQL. Both
// are given against the fact before it in its case, since one payment's facts have much in common.
//
//	numbers 1 type, outcome and status, in four bits each; 2 flags; then what it adds to the last fact's
//	        3 at, 4 amount, 5 currency, 6 partition, 7 offset. Those five are signed, and all are varints.
//	texts   1 source, 2 order_id, 3 provider_id;
//	        4 batch, 5 line, 6 fee, 7 net;
//	        8 duration_ms, 9 counterparty, 10 order_amount, 11 original_reference, 12 utr, 13 note, 14 capture_id;
//	        15 file, 16 row, 17 import time, 18 category, 19 net currency, 20 repeat,
//	        21 alias, 22 rate, 23 method, 24 merchant, 25 sender, 26 marks, 27 original id
//
// Each text ends in 0xff. The list ends in 0xfe, after the last of those four groups that has anything in it.
// Each of the first three is 0xfd where it is the same as the last fact's.

const (
	flagHasAmount = 1 << iota
	flagBorrowed
	flagAsked
	flagUnusable
	flagDateOnly
	// flagHidden marks a fact that is withdrawn, or a copy of the one before. Only SQL reads it.
	flagHidden
	// flagMilliseconds means that the time is given in those, and not in nanoseconds.
	flagMilliseconds
)

func flag(bit uint8, set bool) uint8 {
	if set {
		return bit
	}
	return 0
}

// noFact comes before the first fact of a case, and before one that travels alone. It is never changed.
var noFact Fact

func (f *Fact) appendAlone(b []byte) []byte {
	return f.appendNumbers(f.appendTexts(b, &noFact), &noFact, 0)
}

// readAlone fills in a fact that is zero.
func (f *Fact) readAlone(r *reader) {
	f.readTexts(r, &noFact)
	f.readNumbers(r, &noFact)
}

func (f *Fact) appendNumbers(b []byte, last *Fact, flags uint8) []byte {
	later := int64(f.At - last.At)
	if later%int64(time.Millisecond) == 0 {
		later, flags = later/int64(time.Millisecond), flags|flagMilliseconds
	}
	flags |= flag(flagHasAmount, f.Amount.Given) | flag(flagBorrowed, f.Borrowed) |
		flag(flagAsked, f.Asked) | flag(flagUnusable, f.Unusable) | flag(flagDateOnly, f.DateOnly)
	b = append(binary.AppendUvarint(b, uint64(f.Type)|uint64(f.Outcome)<<4|uint64(f.Status)<<8), flags)
	b = binary.AppendVarint(binary.AppendVarint(b, later), f.Amount.Value-last.Amount.Value)
	b = binary.AppendVarint(b, int64(f.Currency.packed)-int64(last.Currency.packed))
	b = binary.AppendVarint(b, int64(f.Origin.Partition)-int64(last.Origin.Partition))
	return binary.AppendVarint(b, f.Origin.Offset-last.Origin.Offset)
}

func (f *Fact) readNumbers(r *reader, last *Fact) {
	kind, flags, later := r.uvarint(), r.byte(), r.varint()
	f.Type, f.Outcome, f.Status = Type(kind&15), Outcome(kind>>4&15), Status(kind>>8&15)
	if int(f.Outcome) > len(Outcomes) || int(f.Status) > len(Statuses) {
		r.fail()
	}
	f.Borrowed, f.Asked, f.Unusable, f.DateOnly = flags&flagBorrowed != 0, flags&flagAsked != 0, flags&flagUnusable != 0, flags&flagDateOnly != 0
	if flags&flagMilliseconds != 0 {
		later *= int64(time.Millisecond)
	}
	f.At = last.At + Time(later)
	f.Amount = Optional{last.Amount.Value + r.varint(), flags&flagHasAmount != 0}
	f.Currency.packed = last.Currency.packed + uint32(r.varint())
	f.Origin.Partition = last.Origin.Partition + int32(r.varint())
	f.Origin.Offset = last.Origin.Offset + r.varint()
}

// These, like separator, cannot occur in UTF-8.
const endOfFact, ditto = 0xfe, 0xfd

func appendTextOrDitto(b []byte, text, last string) []byte {
	if text != "" && text == last {
		return append(b, ditto, separator[0])
	}
	return appendText(b, text)
}

func (r *reader) textOrDitto(last string) string {
	if !r.skip(ditto) {
		return r.text()
	}
	if !r.skip(separator[0]) {
		r.fail()
	}
	return last
}

func (f *Fact) appendTexts(b []byte, last *Fact) []byte {
	hasRare := f.Category != 0 || f.Repeat != 0 || f.NetCurrency.Given() ||
		len(f.Imported.File)+len(f.Alias)+len(f.Rate)+len(f.Method)+len(f.Merchant)+len(f.Sender)+len(f.Marks)+len(f.OriginalID) > 0
	hasDetails := hasRare || f.DurationMS.Given || f.OrderAmount.Given ||
		len(f.Counterparty)+len(f.OriginalReference)+len(f.UTR)+len(f.Note)+len(f.CaptureID) > 0

	b = appendTextOrDitto(b, f.Origin.Source, last.Origin.Source)
	b = appendTextOrDitto(appendTextOrDitto(b, f.OrderID, last.OrderID), f.ProviderID, last.ProviderID)
	if hasDetails || f.Fee.Given || f.Net.Given || len(f.Batch)+len(f.Line) > 0 {
		b = appendOptional(appendOptional(appendText(appendText(b, f.Batch), f.Line), f.Fee), f.Net)
	}
	if hasDetails {
		b = appendOptional(appendText(appendOptional(b, f.DurationMS), f.Counterparty), f.OrderAmount)
		b = appendText(appendText(appendText(appendText(b, f.OriginalReference), f.UTR), f.Note), f.CaptureID)
	}
	if hasRare {
		for _, text := range [...]string{
			f.Imported.File, digits(f.Imported.Row), digits(f.Imported.At.Milli()), f.Category.String(), f.NetCurrency.stored(), digits(int64(f.Repeat)),
			f.Alias, f.Rate, f.Method, f.Merchant, f.Sender, string(f.Marks), f.OriginalID,
		} {
			b = appendText(b, text)
		}
	}
	return append(b, endOfFact)
}

func digits(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

// stored spells a currency with its decimals, as USD2.
func (c Currency) stored() string {
	if !c.Given() {
		return ""
	}
	return c.String() + strconv.Itoa(c.Decimals())
}

// readTexts leaves the fields of the groups that are left out as they were.
func (f *Fact) readTexts(r *reader, last *Fact) {
	f.Origin.Source = r.textOrDitto(last.Origin.Source)
	if f.OrderID, f.ProviderID = r.textOrDitto(last.OrderID), r.textOrDitto(last.ProviderID); r.skip(endOfFact) {
		return
	}
	if f.Batch, f.Line, f.Fee, f.Net = r.text(), r.text(), r.optional(), r.optional(); r.skip(endOfFact) {
		return
	}
	f.DurationMS, f.Counterparty, f.OrderAmount = r.optional(), r.text(), r.optional()
	if f.OriginalReference, f.UTR, f.Note, f.CaptureID = r.text(), r.text(), r.text(), r.text(); r.skip(endOfFact) {
		return
	}
	f.Imported = Imported{r.text(), r.optional().Value, FromMilli(r.optional().Value)}
	f.Category, _ = Categories.Parse(r.text())
	f.NetCurrency, _ = ParseCurrency(strings.TrimRight(r.text(), "01234"))
	f.Repeat, f.Alias, f.Rate, f.Method = uint32(r.optional().Value), r.text(), r.text(), r.text()
	if f.Merchant, f.Sender, f.Marks, f.OriginalID = r.text(), r.text(), Marks(r.text()), r.text(); !r.skip(endOfFact) {
		r.fail()
	}
}

func (l *Link) append(b []byte) []byte {
	b = binary.AppendUvarint(appendSized(b, string(l.From)), uint64(l.Version))
	b = appendMoney(binary.AppendUvarint(append(b, byte(l.Claim), byte(l.Knowledge)), uint64(l.Paid)), l.Amount)
	b = binary.AppendUvarint(appendAmount(appendOptional(b, l.OrderAmount), l.Refunded), uint64(l.FailedRefunds))
	return appendSized(appendSized(b, string(l.Carried)), l.Owner)
}

func (r *reader) link() Link {
	return Link{
		From: r.key(), Version: uint32(r.uvarint()), Claim: Claim(r.byte()), Knowledge: Knowledge(r.byte()), Paid: Minute(r.uvarint()),
		Amount: r.money(), OrderAmount: r.optional(), Refunded: r.amount(), FailedRefunds: uint32(r.uvarint()), Carried: Carried(r.sized()), Owner: r.sized(),
	}
}

// append writes the number of facts in two bytes, their texts, their numbers, then the rest.
func (c *Case) append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(len(c.facts)))
	for i := range c.facts {
		b = c.facts[i].appendTexts(b, c.before(i))
	}
	for i, counts := range c.sifted() {
		b = c.facts[i].appendNumbers(b, c.before(i), flag(flagHidden, !counts))
	}
	b = binary.AppendUvarint(b, uint64(len(c.links)))
	for i := range c.links {
		b = c.links[i].append(b)
	}
	return binary.AppendUvarint(append(b, flag(1, c.Overflowed)), uint64(c.Changes))
}

func (c *Case) before(i int) *Fact {
	if i == 0 {
		return &noFact
	}
	return &c.facts[i-1]
}

func (c *Case) read(r *reader) {
	c.Reset()
	count := int(r.byte()) | int(r.byte())<<8
	c.facts = slices.Grow(c.facts, count)[:count]
	clear(c.facts)
	for i := range c.facts {
		c.facts[i].readTexts(r, c.before(i))
	}
	for i := range c.facts {
		c.facts[i].readNumbers(r, c.before(i))
	}
	for range r.count() {
		c.links = append(c.links, r.link())
	}
	c.Overflowed, c.Changes = r.byte() != 0, uint32(r.uvarint())
}
