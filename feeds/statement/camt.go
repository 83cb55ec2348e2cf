package statement

import (
	"bytes"
	"errors"
	"io"
)

// IsCamt reports whether a file that begins with start is a camt message.
func IsCamt(start []byte) bool { return bytes.Contains(start, []byte("BkToCstmr")) }

// ReadCamt reads every camt.053 statement in r.
func ReadCamt(io.Reader, Visitor) error { return errors.ErrUnsupported }
