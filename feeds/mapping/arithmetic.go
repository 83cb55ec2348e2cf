package mapping

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/feeds/decode"
)

// The language's own arithmetic is on floats and on integers that wrap, so its operators are replaced by these.

// exactly reads a number, or text that spells one.
func exactly(value Value) (decimal.Decimal, bool) {
	const mostDigits = 100
	text := strings.TrimSpace(TextAt(value))
	if len(text) > mostDigits {
		return decimal.Decimal{}, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil && number.Exponent() >= -mostDigits && number.Exponent() <= mostDigits
}

// calculate takes an operator and two values. "+" joins two texts, where "sum" adds them.
func calculate(args ...Value) (Value, error) {
	if err := firstUnreadable(args); err != nil {
		return nil, err
	}
	operator := args[0].(string)
	leftText, leftIsText := args[1].(string)
	if rightText, rightIsText := args[2].(string); operator == "+" && (leftIsText || rightIsText) {
		if !leftIsText || !rightIsText {
			return nil, errors.New("+ has text on one side only: use text() on the other")
		}
		return leftText + rightText, nil
	}
	left, leftOK := exactly(args[1])
	right, rightOK := exactly(args[2])
	if !leftOK || !rightOK {
		return nil, errors.New(decode.Quote(TextAt(args[1])) + " and " + decode.Quote(TextAt(args[2])) + " are not both numbers")
	}

	var result decimal.Decimal
	switch operator {
	case "+", "sum":
		result = left.Add(right)
	case "-":
		result = left.Sub(right)
	case "*":
		result = left.Mul(right)
	case "abs":
		result = right.Abs()
	default:
		if !right.IsZero() {
			result = left.DivRound(right, 30)
		}
		if right.IsZero() || !result.Mul(right).Equal(left) {
			return nil, errors.New("the division is not exact")
		}
	}
	if whole, err := strconv.Atoi(result.String()); err == nil {
		return whole, nil
	}
	return json.Number(result.String()), nil
}

// compare takes an operator and two values. Numbers compare exactly, even as
// text, and other texts by their order. Anything else is only unequal.
func compare(args ...Value) (Value, error) {
	if err := firstUnreadable(args); err != nil {
		return nil, err
	}
	operator := args[0].(string)
	left, leftOK := exactly(args[1])
	right, rightOK := exactly(args[2])
	leftText, leftIsText := args[1].(string)
	rightText, rightIsText := args[2].(string)
	var order int
	switch {
	case leftOK && rightOK:
		order = left.Cmp(right)
	case leftIsText && rightIsText:
		order = strings.Compare(leftText, rightText)
	default:
		return operator == "!=", nil
	}
	if operator == "!=" {
		return order != 0, nil
	}
	return strings.Contains(operator, [...]string{"<", "=", ">"}[order+1]), nil
}

// among takes a value and a list of numbers.
func among(args ...Value) (Value, error) {
	for _, candidate := range args[1:] {
		if equal, err := compare("==", args[0], candidate); equal == true || err != nil {
			return equal, err
		}
	}
	return false, nil
}
