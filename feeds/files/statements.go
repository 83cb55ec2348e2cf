package files

import (
	"cmp"
	"io"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/statement"
	"github.com/tieout/tieout/reconcile"
)

// statements turns what a reader of bank statements finds into events.
type statements struct {
	*reading
	name    string
	repeats repeats
	event   reconcile.Event
	// earliest is the first date among the current statement's entries.
	earliest string
}

func (f *reading) readStatements(s source, format string, read func(io.Reader, statement.Visitor) error) error {
	text, err := s.text()
	if err != nil {
		return err
	}
	f.summary.noteFormat(format)
	found := &statements{reading: f, name: s.name}
	return read(text, statement.Visitor{
		Entry: found.entry, Statement: found.statement,
		Rejected: func(line int64, reason error) { f.reject(found.at(line), reason) },
	})
}

func (s *statements) at(line int64) reconcile.Origin {
	return reconcile.Origin{Source: s.name, Offset: line}
}

func (s *statements) entry(entry *statement.Entry) error {
	err := s.decode(&decode.Fields{
		decode.FieldType: reconcile.TypeBank.String(), decode.FieldAccount: entry.Account, decode.FieldAt: entry.Date,
		decode.FieldAmount: entry.Amount, decode.FieldCurrency: entry.Currency,
		decode.FieldReference: entry.Reference, decode.FieldLine: entry.BankReference,
		decode.FieldCounterparty: entry.Counterparty, decode.FieldDescription: entry.Text,
	}, &s.event)
	if err != nil {
		s.reject(s.at(entry.Line), err)
		return nil
	}
	if err := s.repeats.numberByContent(&s.event); err != nil {
		return err
	}
	s.earliest = min(cmp.Or(s.earliest, entry.Date), entry.Date)
	s.deliver(&s.event, s.at(entry.Line))
	s.accept()
	return s.stopped
}

func (s *statements) statement(found *statement.Statement) error {
	from := cmp.Or(found.From, s.earliest, found.To)
	s.earliest = ""
	if found.Problem != "" {
		s.problem(s.at(found.Line), found.Problem)
	}
	if from == "" || found.Currency == "" {
		return nil
	}
	fields := decode.Fields{
		decode.FieldType: reconcile.TypeStatement.String(), decode.FieldAccount: found.Account, decode.FieldCurrency: found.Currency, decode.FieldAt: from,
	}
	if err := s.decode(&fields, &s.event); err != nil {
		s.problem(s.at(found.Line), "the statement's "+err.Error())
		return nil
	}
	if found.Number > 0 {
		year := cmp.Or(found.To, from)[:len("2027")]
		s.summary.noteNumber(s.event.Account+"/"+year, found.Number)
	}
	s.deliver(&s.event, s.at(found.Line))
	return s.stopped
}
