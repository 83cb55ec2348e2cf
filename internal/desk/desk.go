// Package desk is the analysts' work: what they ask, and what they decide. The
// commands, the API and the console all go through it. Its types' JSON is the API's.
package desk

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// Desk answers from the store, and records decisions in one person's name.
type Desk struct {
	DB     *sink.DB
	Policy *reconcile.Policy
	Now    func() time.Time
	// Record returns once decisions are durable, and the views show them.
	Record func(context.Context, []reconcile.Decision) error
	// Deciding, if shared, has decisions on findings made one at a time, so that each sees the last.
	Deciding *sync.Mutex
	// Replica is nil outside the running service.
	Replica Replica

	author   reconcile.Author
	mayCheck bool
}

// As returns the desk of a person who may decide. Any other only reads.
func (d Desk) As(author reconcile.Author) *Desk {
	d.author = author
	return &d
}

// AsChecker returns a desk that only reads, but may have a provider asked.
func (d Desk) AsChecker() *Desk {
	d.author, d.mayCheck = reconcile.Author{}, true
	return &d
}

// The faults that are the caller's. Every other error is a server's.
var (
	ErrInvalid   = errors.New("invalid")
	ErrNotFound  = errors.New("not found")
	ErrForbidden = errors.New("forbidden")
	// ErrConflict means that things do not stand as the request takes them to.
	ErrConflict = errors.New("conflict")
)

type refusalError struct {
	kind    error
	message string
}

func (e refusalError) Error() string { return e.message }
func (e refusalError) Unwrap() error { return e.kind }

// Refusal returns an error of one of those kinds, whose text is all for the person.
func Refusal(kind error, format string, args ...any) error {
	return refusalError{kind, fmt.Sprintf(format, args...)}
}

// Amount is an exact decimal in major units, with its currency's decimals. It is empty where there is none.
type Amount string

func amountOf(value decimal.Decimal, currency string) Amount {
	known, _ := reconcile.ParseCurrency(currency)
	return Amount(value.StringFixed(int32(known.Decimals())))
}

func amountOrNone(value *decimal.Decimal, currency string) Amount {
	if value == nil {
		return ""
	}
	return amountOf(*value, currency)
}

// Decimal returns the amount, or zero for none.
func (a Amount) Decimal() decimal.Decimal {
	value, _ := decimal.NewFromString(string(a))
	return value
}

// Total is money in one currency, and how many things it is the sum of.
type Total struct {
	Currency string `json:"currency"`
	Amount   Amount `json:"amount"`
	Count    uint64 `json:"count"`
}
