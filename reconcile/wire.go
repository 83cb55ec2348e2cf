package reconcile

import (
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
)

// ErrCorrupt means that stored bytes are not what Tieout wrote.
var ErrCorrupt = errors.New("stored data is damaged")

func appendText(b []byte, text string) []byte { return append(append(b, text...), separator[0]) }

func appendSized(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// appendOptional writes a number as text, so that it costs one byte when absent.
func appendOptional(b []byte, o Optional) []byte {
	if o.Given {
		b = strconv.AppendInt(b, o.Value, 10)
	}
	return append(b, separator...)
}

func appendCurrency(b []byte, c Currency) []byte {
	return binary.LittleEndian.AppendUint32(b, c.packed)
}

func appendAmount(b []byte, a Amount) []byte {
	return binary.AppendUvarint(binary.AppendVarint(b, a.high), a.low)
}

func appendMoney(b []byte, m Money) []byte {
	return appendCurrency(appendAmount(b, m.Amount), m.Currency)
}

// reader takes values off the front of stored bytes. Texts share its memory.
// Past a fault it returns zeros, and err reports it.
type reader struct {
	rest   string
	broken bool
}

func (r *reader) err() error {
	if r.broken {
		return ErrCorrupt
	}
	return nil
}

func (r *reader) fail() { r.rest, r.broken = "", true }

func (r *reader) take(n uint64) string {
	if n > uint64(len(r.rest)) {
		r.fail()
		return ""
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() uint8 {
	if r.rest == "" {
		r.broken = true
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

// skip takes the next byte if it is the given one.
func (r *reader) skip(b uint8) bool {
	if r.rest == "" || r.rest[0] != b {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

// uvarint is binary.Uvarint for a string, which that would copy.
func (r *reader) uvarint() (n uint64) {
	for i := 0; i < len(r.rest) && i < binary.MaxVarintLen64; i++ {
		if n |= uint64(r.rest[i]&0x7f) << (7 * i & 63); r.rest[i] < 0x80 {
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.fail()
	return 0
}

func (r *reader) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// count reads the length of a list whose items take a byte or more each.
func (r *reader) count() int {
	n := r.uvarint()
	if n > uint64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) sized() string { return r.take(r.uvarint()) }

func (r *reader) key() Key {
	key := r.sized()
	if len(key) < 2 {
		r.fail()
	}
	return Key(key)
}

func (r *reader) text() string {
	end := 0
	if r.rest == "" || r.rest[0] != separator[0] {
		if end = strings.IndexByte(r.rest, separator[0]); end < 0 {
			r.fail()
			return ""
		}
	}
	text := r.rest[:end]
	r.rest = r.rest[end+1:]
	return text
}

func (r *reader) optional() Optional {
	text := r.text()
	if text == "" {
		return Optional{}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		r.fail()
	}
	return Some(n)
}

func (r *reader) currency() Currency {
	return Currency{uint32(r.byte()) | uint32(r.byte())<<8 | uint32(r.byte())<<16 | uint32(r.byte())<<24}
}

func (r *reader) amount() Amount { return Amount{r.varint(), r.uvarint()} }

func (r *reader) money() Money { return Money{r.amount(), r.currency()} }
