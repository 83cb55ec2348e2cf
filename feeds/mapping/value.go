package mapping

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
	"unsafe"

	"github.com/go-faster/jx"

	"github.com/tieout/tieout/feeds/decode"
)

// Value is a record or a part of one: nil, bool, string, int, json.Number,
// time.Time, []Value or map[string]Value. It is never a float.
type Value = any

// object is a JSON object.
type object = map[string]Value

// maxValues bounds memory: a value of two bytes can take fifty.
const maxValues = 1_000_000

// ErrTooManyValues is a reason for which ParseJSON fails.
var ErrTooManyValues = fmt.Errorf("it is over the limit of %d values", maxValues)

// ParseJSON reads a document into a Value, which shares its memory.
func ParseJSON(document []byte) (Value, error) { return parseJSON(new(jx.Decoder), document, nil) }

// parseJSON leaves out the members whose names are not wanted, unless wanted is nil.
func parseJSON(d *jx.Decoder, document []byte, wanted map[string]string) (Value, error) {
	d.ResetBytes(bytes.TrimPrefix(document, []byte("\ufeff")))
	value, err := (&jsonParser{wanted: wanted}).value(d)
	if err != nil {
		return nil, decode.NotJSON(err)
	}
	if err := d.Skip(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a second, unfinished value
		return nil, errors.New("the record goes on after its JSON value")
	}
	return value, nil
}

type jsonParser struct {
	wanted map[string]string
	values int
}

func (p *jsonParser) value(d *jx.Decoder) (Value, error) {
	if p.values++; p.values > maxValues {
		return nil, ErrTooManyValues
	}
	switch d.Next() {
	case jx.Object:
		members := object{}
		return members, d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
			name, isWanted := p.wanted[string(key)]
			if p.wanted == nil {
				name = string(key)
			} else if !isWanted {
				return d.Skip()
			}
			members[name], err = p.value(d)
			return err
		})
	case jx.Array:
		items := []Value{}
		err := d.Arr(func(d *jx.Decoder) error {
			item, err := p.value(d)
			items = append(items, item)
			return err
		})
		return items, err
	case jx.Bool:
		return d.Bool()
	case jx.Null:
		return nil, d.Null()
	}

	raw, err := d.Raw()
	if err != nil {
		return nil, err
	}
	text := unsafe.String(unsafe.SliceData(raw), len(raw))
	if text[0] == '"' {
		return decode.Unquote(text), nil
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n, nil
	}
	return json.Number(text), nil
}

// Member returns the value at a path of names, or nil.
func Member(value Value, path ...string) Value {
	for _, name := range path {
		members, _ := value.(object)
		value = members[name]
	}
	return value
}

// Text spells a single value, and gives "" for nil.
func Text(value Value) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string:
		return v, nil
	case int:
		return strconv.Itoa(v), nil
	case json.Number:
		return string(v), nil
	case bool:
		return strconv.FormatBool(v), nil
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	case unreadable:
		return "", v.fault
	case float64:
		return "", errors.New("is a floating-point number, which is not exact")
	case object:
		return "", errors.New("is an object, not a single value")
	case []Value:
		return "", errors.New("is a list, not a single value")
	}
	return "", fmt.Errorf("is a %T, not a single value", value)
}

// TextAt is Text of a Member, and "" for anything that is not a single value.
func TextAt(value Value, path ...string) string {
	text, _ := Text(Member(value, path...))
	return text
}
