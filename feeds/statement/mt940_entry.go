package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

var (
	entryStart = regexp.MustCompile(`^ *(\d{6})(\d{4})? *(R?[CD])[A-Z]? *(\d[\d,.]*|,\d+) *(.*)$`)
	// What follows an amount shows that all of it was read.
	transactionType = regexp.MustCompile(`^[A-Z][A-Z\d ]{2}([A-Z\d ]|$)`)
)

// mt940Entry collects a :61: line and the lines that belong to it.
type mt940Entry struct {
	first line
	rest  []entryLine
	field string // the tag of the field being read
	bytes int
}

type entryLine struct {
	field, text string
}

func (m *mt940Entry) add(l line) error {
	if m.bytes += len(l.text) + len("\n"); m.bytes > maxEntryBytes {
		return fmt.Errorf("line %d: an entry is longer than %d MiB", m.first.number, maxEntryBytes>>20)
	}
	text := l.text
	if l.tag == "86" || l.tag == "NS" {
		m.field, text = l.tag, l.value
	}
	m.rest = append(m.rest, entryLine{m.field, text})
	return nil
}

// dropMessageEnd removes the line that ends a message, and all after it. It reports whether there was one.
func (m *mt940Entry) dropMessageEnd() bool {
	end := slices.IndexFunc(m.rest, func(l entryLine) bool { return messageEnd.MatchString(l.text) })
	if end >= 0 {
		m.rest = m.rest[:end]
	}
	return end >= 0
}

func (m *mt940Entry) lines(field string) []string {
	var lines []string
	for _, l := range m.rest {
		if l.field == field {
			lines = append(lines, l.text)
		}
	}
	return lines
}

func (m *mt940Entry) parse(opening balance) (*Entry, reconcile.Money, error) {
	match := entryStart.FindStringSubmatch(m.first.value)
	if match == nil {
		return nil, reconcile.Money{}, errors.New(":61: does not begin with a date, a mark (C, D, RC or RD) and an amount")
	}
	valueDate, entryDate, mark, digits := match[1], match[2], match[3], match[4]
	references, ok := cutTransactionType(match[5])
	if !ok {
		return nil, reconcile.Money{}, errors.New("the amount in :61: is not followed by a transaction type")
	}
	if !opening.Currency.Given() {
		return nil, reconcile.Money{}, errors.New("the currency is not known: the opening balance (:60F:) is missing or cannot be read")
	}
	money, err := swiftMoney(digits, opening.Currency, mark == "D" || mark == "RC")
	if err != nil {
		return nil, money, fmt.Errorf("the amount in :61: %w", err)
	}
	date, err := parseEntryDate(valueDate, entryDate, opening.date)
	if err != nil {
		return nil, money, err
	}
	entry := m.describe(references)
	entry.Line, entry.Date = m.first.number, date.Format(time.DateOnly)
	return entry, money, nil
}

// cutTransactionType allows for the banks that leave the type out.
func cutTransactionType(text string) (references string, ok bool) {
	if strings.HasPrefix(text, "NONREF") || strings.HasPrefix(text, "//") {
		return text, true
	}
	code := transactionType.FindString(text)
	return text[len(code):], code != ""
}

func parseEntryDate(valueDate, entryDate, openingDate string) (time.Time, error) {
	date, ok := swiftDate(valueDate)
	if !ok {
		return date, errors.New("the value date in :61: is not a date")
	}
	if entryDate == "" || entryDate == "0000" {
		return date, nil
	}
	if date, ok = bookingDate(entryDate, date, openingDate); !ok {
		return date, errors.New("the entry date in :61: is not a date")
	}
	return date, nil
}

func (m *mt940Entry) describe(references string) *Entry {
	customer, bank, _ := strings.Cut(references, "//")
	// Some banks pad a reference and go on with a name or details.
	customer, afterCustomer, _ := strings.Cut(strings.TrimSpace(customer), "  ")
	bank, afterBank, _ := strings.Cut(strings.TrimSpace(bank), "  ")
	customer, bank = customerReference(customer), reference(bank)

	details, extra := parseDetails(m.lines("86")), parseNonSwift(m.lines("NS"))
	var text phrases
	text.add(details.text...)
	text.add(extra.text...)
	text.add(m.lines("61")...)
	text.add(afterCustomer, afterBank, customer, bank)
	return &Entry{
		// :61: has room for only 16 of an end-to-end id's 35 characters.
		Reference:     cmp.Or(reference(details.endToEndID), customer),
		BankReference: bank,
		Counterparty:  cmp.Or(details.counterparty, extra.counterparty),
		Text:          text.String(),
	}
}

// customerReference drops the words that only say where in :86: the reference is.
func customerReference(text string) string {
	switch strings.TrimSuffix(text, "+") {
	case "EREF", "KREF", "MARF", "PREF":
		return ""
	}
	return reference(text)
}
