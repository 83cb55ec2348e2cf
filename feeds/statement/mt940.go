package statement

import (
	"bytes"
	"errors"
	"io"
)

// IsMT940 reports whether a file that begins with start is a SWIFT statement.
func IsMT940(start []byte) bool { return bytes.Contains(start, []byte("\n:25:")) }

// ReadMT940 reads every MT940 statement in r.
func ReadMT940(io.Reader, Visitor) error { return errors.ErrUnsupported }
