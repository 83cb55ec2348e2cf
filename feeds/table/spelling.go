package table

import (
	"errors"
	"strings"
)

// DateOrder says how to read a date such as 03/04/2027. The zero value does not say.
type DateOrder uint8

// The orders.
const (
	DayFirst DateOrder = iota + 1
	MonthFirst
)

// ParseDateOrder reads dmy or mdy.
func ParseDateOrder(text string) (DateOrder, error) {
	switch strings.ToLower(text) {
	case "dmy":
		return DayFirst, nil
	case "mdy":
		return MonthFirst, nil
	}
	return 0, errors.New("must be dmy or mdy")
}

// DecimalMark says how to read a number such as 1,234. The zero value does not say.
type DecimalMark uint8

// The marks.
const (
	Point DecimalMark = iota + 1
	Comma
)

// ParseDecimalMark reads point or comma.
func ParseDecimalMark(text string) (DecimalMark, error) {
	switch strings.ToLower(text) {
	case "point":
		return Point, nil
	case "comma":
		return Comma, nil
	}
	return 0, errors.New("must be point or comma")
}
