package statement

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tieout/tieout/reconcile"
)

// balance is an opening or closing balance. The zero value is a missing one.
type balance struct {
	reconcile.Money
	date    string
	interim bool  // at a page break
	err     error // why it cannot be read
}

// tally passes one statement's entries to the visitor and adds them up.
type tally struct {
	Statement
	visitor          Visitor
	opening, closing balance
	previous         pageBreak
	sums             map[reconcile.Currency]reconcile.Amount
	rejected         int
}

// pageBreak is where an unfinished statement stood at the end of a page.
type pageBreak struct {
	account string
	balance reconcile.Money
}

// next returns the tally of the statement that follows t in the file.
func (t *tally) next(line int64) tally {
	next := tally{Statement: Statement{Line: line}, visitor: t.visitor, sums: map[reconcile.Currency]reconcile.Amount{}}
	if t.closing.interim {
		next.previous = pageBreak{t.Account, t.closing.Money}
	}
	return next
}

func (t *tally) book(e *Entry, money reconcile.Money) error {
	switch {
	case t.Account == "":
		t.reject(e.Line, errors.New("the statement names no account"))
		return nil
	case max(len(t.Account), len(e.Reference), len(e.BankReference)) > maxNameBytes:
		t.reject(e.Line, fmt.Errorf("the account or a reference is longer than %d bytes", maxNameBytes))
		return nil
	}
	e.Account, e.Amount, e.Currency = t.Account, money.Decimal(), money.Currency.String()
	e.Counterparty = clip(singleSpaced(e.Counterparty), maxNameBytes)
	t.sums[money.Currency] = t.sums[money.Currency].Plus(money.Amount)
	t.Entries++
	if t.visitor.Entry == nil {
		return nil
	}
	return t.visitor.Entry(e)
}

func (t *tally) reject(line int64, reason error) {
	t.rejected++
	if t.visitor.Rejected != nil {
		t.visitor.Rejected(line, reason)
	}
}

// finish passes the statement on. Unless a worse fault is found, lesserFault is its problem.
func (t *tally) finish(lesserFault string) error {
	s := t.Statement
	s.ID, s.Account = clip(s.ID, maxNameBytes), clip(s.Account, maxNameBytes)
	s.Currency = cmp.Or(t.opening.Currency, t.closing.Currency).String()
	s.From, s.To = t.opening.date, t.closing.date
	if fault := cmp.Or(t.fault(), lesserFault); fault != "" {
		s.Problem = s.name() + " " + fault
	}
	if t.visitor.Statement == nil {
		return nil
	}
	return t.visitor.Statement(&s)
}

func (s *Statement) name() string {
	if s.ID == "" {
		return fmt.Sprintf("the statement at line %d", s.Line)
	}
	if s.Number == 0 {
		return "statement " + s.ID
	}
	return fmt.Sprintf("statement %s (number %d)", s.ID, s.Number)
}

func (t *tally) fault() string {
	opening, closing, currency := t.opening.Money, t.closing.Money, t.opening.Currency
	switch {
	case t.opening.err != nil:
		return fmt.Sprintf("has an opening balance that cannot be read: %v", t.opening.err)
	case t.closing.err != nil:
		return fmt.Sprintf("has a closing balance that cannot be read: %v", t.closing.err)
	case !closing.Currency.Given():
		return "has no closing balance, so entries may be missing"
	case !currency.Given():
		return "has no opening balance, so entries may be missing"
	case closing.Currency != currency:
		return fmt.Sprintf("opens at %v and closes in another currency, at %v", opening, closing)
	}
	reached := reconcile.Money{Amount: opening.Amount.Plus(t.sums[currency]), Currency: currency}
	if reached != closing {
		difference := reconcile.Money{Amount: closing.Amount.Minus(reached.Amount), Currency: currency}
		return fmt.Sprintf("opens at %v and closes at %v, but its entries lead to %v, a difference of %v%s",
			opening, closing, reached, difference, t.leftOut())
	}
	if before := t.previous.balance; t.previous.account == t.Account && before.Currency == currency && before != opening {
		return fmt.Sprintf("opens at %v, but the page before closed at %v, so a page may be missing", opening, before)
	}
	return ""
}

func (t *tally) leftOut() string {
	if t.rejected > 0 {
		return " (not counting entries that cannot be read)"
	}
	for currency := range t.sums {
		if currency != t.opening.Currency {
			return " (not counting entries in another currency)"
		}
	}
	return ""
}
