package table

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
)

// tokens streams a part of a workbook, and refuses an element that would fill the memory.
type tokens struct {
	decoder   *xml.Decoder
	from      io.Reader
	allowance int
	depth     int
}

const maxDepth = 64

var errTooLong = fmt.Errorf("a row or other element is over the limit of %d MiB", decode.MaxRecordBytes>>20)

func newTokens(part io.Reader) *tokens {
	t := &tokens{from: part}
	t.decoder = xml.NewDecoder(t)
	return t
}

func (t *tokens) Read(b []byte) (int, error) {
	if t.allowance <= 0 {
		return 0, errTooLong
	}
	n, err := t.from.Read(b)
	t.allowance -= n
	return n, err
}

// Token implements xml.TokenReader, for a part that is read whole.
func (t *tokens) Token() (xml.Token, error) {
	t.allowance = decode.MaxRecordBytes
	token, err := t.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		t.depth++
	case xml.EndElement:
		t.depth--
	}
	switch {
	case t.depth > maxDepth:
		return nil, fmt.Errorf("it is nested over the limit of %d elements", maxDepth)
	case t.decoder.InputOffset() > maxPartBytes:
		return nil, fmt.Errorf("its styles or its list of sheets are over the limit of %d MiB", maxPartBytes>>20)
	}
	return token, err
}

// nextElement skips to the next start of an element, and renews the allowance for its content.
func (t *tokens) nextElement() (xml.StartElement, error) {
	t.allowance = decode.MaxRecordBytes
	for {
		token, err := t.decoder.RawToken()
		if element, starts := token.(xml.StartElement); starts || err != nil {
			return element, err
		}
	}
}

// textUntil returns the value of a cell or a shared string, whose start has been read.
func (t *tokens) textUntil(end string) (_ string, isFormula bool, _ error) {
	var text strings.Builder
	var inValue, inPronunciation bool
	for {
		token, err := t.next()
		switch token := token.(type) {
		case nil:
			return "", false, err
		case xml.StartElement:
			name := token.Name.Local
			inValue, inPronunciation, isFormula = name == "v" || name == "t", inPronunciation || name == "rPh", isFormula || name == "f"
		case xml.CharData:
			if inValue && !inPronunciation {
				text.Write(token)
			}
		case xml.EndElement:
			if token.Name.Local == end {
				return strings.ReplaceAll(text.String(), "_x000D_", "\r"), isFormula, nil
			}
			inValue, inPronunciation = false, inPronunciation && token.Name.Local != "rPh"
		}
	}
}

// next returns a token where one must follow.
func (t *tokens) next() (xml.Token, error) {
	token, err := t.decoder.RawToken()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
