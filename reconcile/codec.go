package reconcile

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// A stored fact is a header of fixed size and a fixed number of texts, so that
// the events view can read it in SQL. Numbers are little-endian.
//
//	header  0 type, 1 outcome, 2 status, 3 flags, 4 at, 12 amount,
//	        20 currency, 23 decimals, 24 partition, 28 offset
//	texts   source, order_id, counterparty, provider_id, batch, line,
//	        original_reference, utr, note, capture_id, fee, net, order_amount, duration_ms,
//	        and the rare ones
//	rare    category, net currency, repeat, file, row, import time, alias, rate, method,
//	        merchant, sender, marks, original id: each ended by 0xfe, or nothing if all are absent
const headerSize = 36

const (
	flagHasAmount = 1 << iota
	flagBorrowed
	flagAsked
	flagUnusable
	flagDateOnly
	// flagHidden marks a fact that is withdrawn, or a copy of the one before. Only SQL reads it.
	flagHidden
)

func flag(bit uint8, set bool) uint8 {
	if set {
		return bit
	}
	return 0
}

func (f *Fact) appendHeader(b []byte) []byte {
	flags := flag(flagHasAmount, f.Amount.Given) | flag(flagBorrowed, f.Borrowed) |
		flag(flagAsked, f.Asked) | flag(flagUnusable, f.Unusable) | flag(flagDateOnly, f.DateOnly)
	b = append(b, byte(f.Type), byte(f.Outcome), byte(f.Status), flags)
	b = binary.LittleEndian.AppendUint64(b, uint64(f.At))
	b = binary.LittleEndian.AppendUint64(b, uint64(f.Amount.Value))
	b = appendCurrency(b, f.Currency)
	b = binary.LittleEndian.AppendUint32(b, uint32(f.Origin.Partition))
	return binary.LittleEndian.AppendUint64(b, uint64(f.Origin.Offset))
}

func (f *Fact) readHeader(r *reader) {
	var h [headerSize]byte
	copy(h[:], r.take(headerSize))
	f.Type, f.Outcome, f.Status = Type(h[0]), Outcome(h[1]), Status(h[2])
	if int(f.Outcome) > len(Outcomes) || int(f.Status) > len(Statuses) {
		r.fail()
	}
	f.Borrowed, f.Asked, f.Unusable = h[3]&flagBorrowed != 0, h[3]&flagAsked != 0, h[3]&flagUnusable != 0
	f.DateOnly = h[3]&flagDateOnly != 0
	f.At = Time(binary.LittleEndian.Uint64(h[4:]))
	f.Amount = Optional{int64(binary.LittleEndian.Uint64(h[12:])), h[3]&flagHasAmount != 0}
	f.Currency = Currency{[3]byte(h[20:23]), h[23]}
	f.Origin.Partition = int32(binary.LittleEndian.Uint32(h[24:]))
	f.Origin.Offset = int64(binary.LittleEndian.Uint64(h[28:]))
}

func (f *Fact) appendTexts(b []byte) []byte {
	for _, text := range [...]string{f.Origin.Source, f.OrderID, f.Counterparty, f.ProviderID, f.Batch, f.Line, f.OriginalReference, f.UTR, f.Note, f.CaptureID} {
		b = appendText(b, text)
	}
	for _, number := range [...]Optional{f.Fee, f.Net, f.OrderAmount, f.DurationMS} {
		b = appendOptional(b, number)
	}
	return append(f.appendRare(b), separator...)
}

// rareSeparator, like separator, cannot occur in UTF-8.
const rareSeparator = "\xfe"

func (f *Fact) appendRare(b []byte) []byte {
	texts := len(f.Imported.File) + len(f.Alias) + len(f.Rate) + len(f.Method) + len(f.Merchant) + len(f.Sender) + len(f.Marks) + len(f.OriginalID)
	if texts == 0 && f.Category == 0 && f.Repeat == 0 && !f.NetCurrency.Given() {
		return b
	}
	for _, text := range [...]string{
		f.Category.String(), f.NetCurrency.stored(), digits(int64(f.Repeat)), f.Imported.File, digits(f.Imported.Row), digits(f.Imported.At.Milli()),
		f.Alias, f.Rate, f.Method, f.Merchant, f.Sender, string(f.Marks), f.OriginalID,
	} {
		b = append(append(b, text...), rareSeparator...)
	}
	return b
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

func (f *Fact) readRare(rare string) {
	if rare == "" {
		return
	}
	next := func() (text string) {
		text, rare, _ = strings.Cut(rare, rareSeparator)
		return text
	}
	number := func() (n int64) {
		if text := next(); text != "" {
			n, _ = strconv.ParseInt(text, 10, 64)
		}
		return n
	}
	f.Category, _ = Categories.Parse(next())
	f.NetCurrency, _ = ParseCurrency(strings.TrimRight(next(), "01234"))
	f.Repeat, f.Imported = uint32(number()), Imported{next(), number(), FromMilli(number())}
	f.Alias, f.Rate, f.Method, f.Merchant, f.Sender, f.Marks = next(), next(), next(), next(), next(), Marks(next())
	f.OriginalID = next()
}

func (f *Fact) readTexts(r *reader) {
	f.Origin.Source, f.OrderID, f.Counterparty = r.text(), r.text(), r.text()
	f.ProviderID, f.Batch, f.Line, f.OriginalReference = r.text(), r.text(), r.text(), r.text()
	f.UTR, f.Note, f.CaptureID = r.text(), r.text(), r.text()
	f.Fee, f.Net, f.OrderAmount, f.DurationMS = r.optional(), r.optional(), r.optional(), r.optional()
	f.readRare(r.text())
}

func (l *Link) append(b []byte) []byte {
	b = binary.AppendUvarint(appendSized(b, string(l.From)), uint64(l.Version))
	b = appendMoney(binary.AppendUvarint(append(b, byte(l.Claim), byte(l.Knowledge)), uint64(l.Paid)), l.Amount)
	b = appendAmount(appendOptional(b, l.OrderAmount), l.Refunded)
	return appendSized(appendSized(b, string(l.Carried)), l.Owner)
}

func (r *reader) link() Link {
	return Link{
		From: r.key(), Version: uint32(r.uvarint()), Claim: Claim(r.byte()), Knowledge: Knowledge(r.byte()), Paid: Minute(r.uvarint()),
		Amount: r.money(), OrderAmount: r.optional(), Refunded: r.amount(), Carried: Carried(r.sized()), Owner: r.sized(),
	}
}

// append writes the number of facts in two bytes, their headers, their texts, then the rest.
func (c *Case) append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(len(c.facts)))
	for i, counts := range c.sifted() {
		b = c.facts[i].appendHeader(b)
		b[len(b)-headerSize+3] |= flag(flagHidden, !counts)
	}
	for i := range c.facts {
		b = c.facts[i].appendTexts(b)
	}
	b = binary.AppendUvarint(b, uint64(len(c.links)))
	for i := range c.links {
		b = c.links[i].append(b)
	}
	return binary.AppendUvarint(append(b, flag(1, c.Overflowed)), uint64(c.Changes))
}

func (c *Case) read(r *reader) {
	c.Reset()
	count := int(r.byte()) | int(r.byte())<<8
	c.facts = slices.Grow(c.facts, count)[:count]
	clear(c.facts)
	for i := range c.facts {
		c.facts[i].readHeader(r)
	}
	for i := range c.facts {
		c.facts[i].readTexts(r)
	}
	for range r.count() {
		c.links = append(c.links, r.link())
	}
	c.Overflowed, c.Changes = r.byte() != 0, uint32(r.uvarint())
}
