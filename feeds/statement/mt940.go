package statement

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

var (
	accountField = regexp.MustCompile(`[\r\n] *:25P?:|^:25P?:`)
	laterField   = regexp.MustCompile(`[\r\n] *:(28C?|34F|60[FM]?|61):`)
	// The type of a message is in its SWIFT header, or in a bank's own line before it.
	otherMessageType = regexp.MustCompile(`\{2:[IO](94[12])|^:(94[12]):|^(94[12])(?: 00)? *$`)
)

// IsMT940 reports whether a file that begins with start is for ReadMT940. That
// includes MT942, which ReadMT940 refuses by name.
func IsMT940(start []byte) bool {
	return !bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) && accountField.Match(start) && laterField.Match(start)
}

// ReadMT940 reads every MT940 statement in r. Each page is a Statement of its own.
func ReadMT940(r io.Reader, v Visitor) error {
	m := mt940Reader{tally: tally{visitor: v}}
	if err := eachLine(r, m.read); err != nil {
		return err
	}
	if m.stage == beforeFirst {
		return errors.New("the file has no MT940 statement")
	}
	var fault string
	if m.tally.closing.interim {
		fault = "has no final balance: the file ends at a page break (:62M:), so entries may be missing"
	}
	if err := m.endStatement(fault); err != nil {
		return err
	}
	if m.envelopeLine > 0 {
		return fmt.Errorf("line %d: %w", m.envelopeLine, errCutShort)
	}
	return nil
}

type stage int

const (
	beforeFirst stage = iota
	inHeader
	inEntries
	afterClosing
)

type mt940Reader struct {
	tally        tally
	stage        stage
	entry        *mt940Entry // the entry being read
	padded       bool        // the statement's lines end in spaces that mean nothing
	envelopeLine int64       // of an envelope whose message has not begun
}

func (m *mt940Reader) read(l, next line) error {
	if m.entry != nil && !endsEntry(l, next) {
		if m.padded {
			l.text, l.value = strings.TrimRight(l.text, " "), strings.TrimRight(l.value, " ")
		}
		return m.entry.add(l)
	}
	if err := m.readEnvelope(l); err != nil {
		return err
	}
	switch l.tag {
	case "20", "25", "25P", "28", "28C", "60", "60F", "60M":
		return m.readHeader(l)
	case "61":
		return m.startEntry(l)
	case "62", "62F", "62M":
		return m.readClosing(l)
	case "34F":
		return refuseMessage(l.number, "942")
	case "90C", "90D":
		if m.stage != afterClosing && m.tally.opening == (balance{}) {
			return refuseMessage(l.number, "942")
		}
	}
	return nil
}

// endsEntry tells a field from text that looks like one, such as a time wrapped before ":20:15".
func endsEntry(l, next line) bool {
	switch l.tag {
	case "60F", "60M", "61", "62", "62F", "62M", "90C", "90D":
		return true
	case "20", "25", "25P":
		return slices.Contains([]string{"21", "25", "25P", "28", "28C", "34F", "60F", "60M"}, next.tag) && next.tag > l.tag
	}
	return false
}

func (m *mt940Reader) readEnvelope(l line) error {
	envelope := strings.TrimSuffix(l.text, l.value)
	if envelope == "" || m.stage == inHeader || m.stage == inEntries {
		return nil
	}
	if strings.Contains(envelope, "{1:") {
		m.envelopeLine = l.number
	}
	if match := otherMessageType.FindStringSubmatch(envelope); match != nil {
		return refuseMessage(l.number, strings.Join(match[1:], ""))
	}
	return nil
}

func refuseMessage(line int64, messageType string) error {
	if messageType == "941" {
		return notAStatement(line, "an MT941 balance report", "MT940")
	}
	return notAStatement(line, "an MT942 intraday report", "MT940")
}

func (m *mt940Reader) readHeader(l line) error {
	if l.tag == "20" || m.stage != inHeader {
		if err := m.startStatement(l); err != nil {
			return err
		}
	}
	value := strings.TrimSpace(l.value)
	switch l.tag {
	case "20":
		m.tally.ID = value
	case "25", "25P":
		m.tally.Account = value
	case "28", "28C":
		// ABN AMRO writes the day of the year and a run, so 17601 follows 17501.
		if number, _, _ := strings.Cut(value, "/"); !strings.HasPrefix(m.tally.ID, "ABN AMRO") {
			m.tally.Number = sequenceNumber(number)
		}
	default:
		m.tally.opening = parseBalance(l, m.tally.previous.balance.Currency)
		m.stage, m.padded = inEntries, strings.HasSuffix(l.value, " ")
	}
	return nil
}

func (m *mt940Reader) startEntry(l line) error {
	if err := m.endEntry(); err != nil {
		return err
	}
	if m.stage == beforeFirst || m.stage == afterClosing {
		if err := m.startStatement(l); err != nil {
			return err
		}
	}
	m.stage, m.entry = inEntries, &mt940Entry{first: l, field: l.tag}
	return nil
}

func (m *mt940Reader) endEntry() error {
	e := m.entry
	if e == nil {
		return nil
	}
	m.entry = nil
	entry, money, err := e.parse(m.tally.opening)
	if err != nil {
		m.tally.reject(e.first.number, err)
		return nil
	}
	return m.tally.book(entry, money)
}

func (m *mt940Reader) readClosing(l line) error {
	if err := m.endEntry(); err != nil {
		return err
	}
	if m.stage == beforeFirst || m.stage == afterClosing && !m.tally.closing.interim {
		if err := m.startStatement(l); err != nil {
			return err
		}
	}
	m.stage, m.tally.closing = afterClosing, parseBalance(l, m.tally.opening.Currency)
	return nil
}

func (m *mt940Reader) startStatement(l line) error {
	if m.stage != beforeFirst {
		if err := m.endStatement(""); err != nil {
			return err
		}
	}
	next := m.tally.next(l.number)
	// Some banks give the header once for several days or pages.
	if m.stage == afterClosing && l.tag != "20" {
		next.ID, next.Account = m.tally.ID, m.tally.Account
	}
	m.tally, m.stage, m.envelopeLine = next, inHeader, 0
	return nil
}

func (m *mt940Reader) endStatement(lesserFault string) error {
	// With half its reference or text, the entry would pass for a new one when the whole file comes.
	if m.entry != nil && !m.entry.dropMessageEnd() {
		m.tally.reject(m.entry.first.number, errors.New("the statement breaks off in this entry (:61:), which may not be whole"))
		m.entry = nil
	}
	if err := m.endEntry(); err != nil {
		return err
	}
	return m.tally.finish(lesserFault)
}
