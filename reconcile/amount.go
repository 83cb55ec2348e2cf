package reconcile

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Amount is an exact number of minor units. One event's amount fits 64 bits;
// an Amount has 128, so that no sum of them can wrap.
type Amount struct {
	high int64
	low  uint64
}

// Minor returns n minor units.
func Minor(n int64) Amount { return Amount{n >> 63, uint64(n)} }

// Plus returns a+b.
func (a Amount) Plus(b Amount) Amount {
	low, carry := bits.Add64(a.low, b.low, 0)
	return Amount{a.high + b.high + int64(carry), low}
}

// Minus returns a-b.
func (a Amount) Minus(b Amount) Amount {
	low, borrow := bits.Sub64(a.low, b.low, 0)
	return Amount{a.high - b.high - int64(borrow), low}
}

// Compare returns -1, 0 or 1 as a is less than, equal to or more than b.
func (a Amount) Compare(b Amount) int {
	return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low))
}

// Exceeds reports whether a is more than b.
func (a Amount) Exceeds(b Amount) bool { return a.high > b.high || a.high == b.high && a.low > b.low }

// IsZero reports whether a is nothing.
func (a Amount) IsZero() bool { return a == Amount{} }

// Big returns a as a big integer.
func (a Amount) Big() *big.Int {
	n := big.NewInt(a.high)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(a.low))
}

// AmountOf converts n. Anything beyond 2^120, which only an absurd rate can give, is cut to that.
func AmountOf(n *big.Int) Amount {
	const mostBits = 120
	if n.BitLen() > mostBits {
		n = new(big.Int).Lsh(big.NewInt(int64(n.Sign())), mostBits)
	}
	high := new(big.Int).Rsh(n, 64)
	return Amount{high.Int64(), new(big.Int).Sub(n, new(big.Int).Lsh(high, 64)).Uint64()}
}

func (a Amount) isPositive() bool { return a.Exceeds(Amount{}) }

func (a Amount) negated() Amount { return Amount{}.Minus(a) }

func (a Amount) abs() Amount { return a.distance(Amount{}) }

// over returns how far a exceeds b, or zero.
func (a Amount) over(b Amount) Amount {
	if a.Exceeds(b) {
		return a.Minus(b)
	}
	return Amount{}
}

func (a Amount) distance(b Amount) Amount { return a.over(b).Plus(b.over(a)) }

func (a Amount) orMore(b Amount) Amount {
	if b.Exceeds(a) {
		return b
	}
	return a
}
