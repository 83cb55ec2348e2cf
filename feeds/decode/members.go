package decode

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/go-faster/jx"
)

// members walks the top of a JSON object, which for an event is nearly all of it. It knows the
// punctuation and strings with no escapes, and leaves every other value to the JSON library.
type members struct {
	rest   []byte
	values jx.Decoder
}

// member is a string's text, or any other value's JSON. It may share the record's memory.
type member struct {
	raw    []byte
	isJSON bool
}

var errPunctuation = errors.New("a quote, colon, comma or brace is missing")

// take skips any space, and then a mark if it is next.
func (m *members) take(mark byte) bool {
	if len(m.rest) == 0 || m.rest[0] != mark {
		if m.skipSpace(); len(m.rest) == 0 || m.rest[0] != mark {
			return false
		}
	}
	m.rest = m.rest[1:]
	return true
}

func (m *members) skipSpace() {
	for len(m.rest) > 0 && (m.rest[0] == ' ' || m.rest[0] == '\n' || m.rest[0] == '\r' || m.rest[0] == '\t') {
		m.rest = m.rest[1:]
	}
}

// each goes from after an object's opening brace to after its closing one.
func (m *members) each(found func(name []byte, value member)) error {
	for more := !m.take('}'); more; {
		name, err := m.next()
		if err == nil && (name.isJSON || !m.take(':')) {
			err = errPunctuation
		}
		if err != nil {
			return err
		}
		value, err := m.next()
		if err != nil {
			return err
		}
		found(name.raw, value)
		if more = m.take(','); !more && !m.take('}') {
			return errPunctuation
		}
	}
	return nil
}

func (m *members) next() (member, error) {
	if rest := m.rest; len(rest) > 0 && rest[0] == '"' {
		if end := 1 + plainLength(rest[1:]); end < len(rest) && rest[end] == '"' {
			m.rest = rest[end+1:]
			return member{raw: rest[1:end]}, nil
		}
	} else if m.skipSpace(); len(m.rest) < len(rest) {
		return m.next()
	}

	m.values.ResetBytes(m.rest)
	raw, err := m.values.Raw()
	if err != nil || len(raw) == 0 {
		return member{}, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	if m.rest = m.rest[len(raw):]; raw[0] != '"' {
		return member{raw, true}, nil
	}
	m.values.ResetBytes(raw)
	text, err := m.values.StrBytes()
	return member{raw: text}, err
}

// plainLength returns how many bytes come before the first quote, backslash or control character. It looks at eight at a time.
func plainLength(text []byte) (n int) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		// A byte under 0x80 gains its top bit only if it is less than what is taken from it.
		if found := (((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones) | (word - ' '*ones)) &^ word & tops; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] != '"' && text[n] != '\\' && text[n] >= ' ' {
		n++
	}
	return n
}
