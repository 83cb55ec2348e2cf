package statement

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
)

var camtMark = regexp.MustCompile(`[<:]BkToCstmr|camt\.05[234]\.001`)

// IsCamt reports whether a file that begins with start is for ReadCamt. That
// includes camt.052 and camt.054, which ReadCamt refuses by name.
func IsCamt(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) && camtMark.Match(start)
}

// ReadCamt reads every camt.053 statement in r. UTF-16 must have been turned into UTF-8.
func ReadCamt(r io.Reader, v Visitor) error {
	c := camtReader{xml: newXMLReader(r), tally: tally{visitor: v}}
	err := c.xml.children(c.readEnvelope)
	switch {
	case c.xml.depth > 0 || !errors.Is(err, io.EOF):
		return err
	case c.tally.Line == 0:
		return errors.New("the file has no camt.053 statement of version 02 or later (BkToCstmrStmt/Stmt)")
	}
	return nil
}

type camtReader struct {
	xml   *xmlReader
	tally tally
}

func (c *camtReader) readEnvelope(name string) error {
	switch name {
	case "BkToCstmrStmt":
		return c.xml.children(c.readMessage)
	case "BkToCstmrAcctRpt", "BkToCstmrAcctRptV01":
		return notAStatement(c.xml.line, "a camt.052 intraday report", "camt.053")
	case "BkToCstmrDbtCdtNtfctn", "BkToCstmrDbtCdtNtfctnV01":
		return notAStatement(c.xml.line, "a camt.054 debit and credit notification", "camt.053")
	}
	return c.xml.children(c.readEnvelope)
}

func (c *camtReader) readMessage(name string) error {
	if name != "Stmt" {
		return c.xml.skip()
	}
	c.tally = c.tally.next(c.xml.line)
	s := camtStatement{xml: c.xml, tally: &c.tally}
	if err := c.xml.children(s.read); err != nil {
		return err
	}
	c.tally.Number = cmp.Or(sequenceNumber(s.legalNumber), sequenceNumber(s.electronicNumber))
	c.tally.opening, c.tally.closing = s.balances.ends(s.currency)
	return c.tally.finish("")
}

// camtStatement reads the children of one Stmt.
type camtStatement struct {
	xml                           *xmlReader
	tally                         *tally
	currency                      string
	legalNumber, electronicNumber string
	balances                      camtBalances
}

func (s *camtStatement) read(name string) (err error) {
	switch name {
	case "Id":
		s.tally.ID, err = s.xml.value()
	case "LglSeqNb":
		s.legalNumber, err = s.xml.value()
	case "ElctrncSeqNb":
		s.electronicNumber, err = s.xml.value()
	case "Acct":
		err = s.xml.descendants(s.takeAccount)
	case "Bal":
		err = s.readBalance()
	case "Ntry":
		err = s.readEntry()
	default:
		err = s.xml.skip()
	}
	return err
}

func (s *camtStatement) takeAccount(e element) {
	switch e.path {
	case "Id/IBAN", "Id/Othr/Id":
		s.tally.Account = e.value()
	case "Ccy":
		s.currency = e.value()
	}
}

func (s *camtStatement) readBalance() error {
	var b camtBalance
	if err := s.xml.descendants(b.take); err != nil {
		return err
	}
	if s.balances.add(&b, s.currency); len(s.balances) > maxBalances {
		return fmt.Errorf("line %d: a statement has more than %d booked balances", s.xml.line, maxBalances)
	}
	return nil
}

func (s *camtStatement) readEntry() error {
	e := camtEntry{line: s.xml.line}
	if err := s.xml.descendants(e.take); err != nil {
		return err
	}
	switch e.status {
	case "PDNG", "INFO", "FUTR":
		return nil
	}
	entry, money, err := e.parse(s.currency)
	if err != nil {
		s.tally.reject(e.line, err)
		return nil
	}
	return s.tally.book(entry, money)
}
