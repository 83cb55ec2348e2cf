package table

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
)

// tokens streams a part of a workbook, and refuses an element that would fill the memory.
type tokens struct {
	decoder   *xml.Decoder
	from      io.Reader
	allowance int
}

func newTokens(part io.Reader) *tokens {
	t := &tokens{from: part}
	t.decoder = xml.NewDecoder(t)
	return t
}

func (t *tokens) Read(b []byte) (int, error) {
	if t.allowance <= 0 {
		return 0, errors.New("an element of the workbook is too large")
	}
	n, err := t.from.Read(b)
	t.allowance -= n
	return n, err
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
func (t *tokens) textUntil(end string) (text string, isFormula bool, err error) {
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
				text += string(token)
			}
		case xml.EndElement:
			if token.Name.Local == end {
				return strings.ReplaceAll(text, "_x000D_", "\r"), isFormula, nil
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
