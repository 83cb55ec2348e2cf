package statement

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

var errValueTooLong = fmt.Errorf("an XML tag or text is longer than %d MiB", maxValueBytes>>20)

// xmlReader walks XML by local names, so that no namespace prefix or version matters.
type xmlReader struct {
	decoder *xml.Decoder
	source  meteredReader
	depth   int
	line    int64 // where the latest token starts
}

// meteredReader keeps encoding/xml from buffering a token of any size.
type meteredReader struct {
	io.Reader
	allowance int
}

func (m *meteredReader) Read(p []byte) (int, error) {
	if m.allowance <= 0 {
		return 0, errValueTooLong
	}
	n, err := m.Reader.Read(p)
	m.allowance -= n
	return n, err
}

func newXMLReader(r io.Reader) *xmlReader {
	x := &xmlReader{source: meteredReader{Reader: r}}
	x.decoder = xml.NewDecoder(&x.source)
	decoding := false
	x.decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		// UTF-16 whose declaration could be read has been decoded, as has a file's second document.
		if decoding || strings.HasPrefix(strings.ToUpper(label), "UTF-16") {
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("the encoding is not known")
		}
		decoding = true
		return encoding.NewDecoder().Reader(input), nil
	}
	return x
}

// token returns io.EOF only outside every element.
func (x *xmlReader) token() (xml.Token, error) {
	line, _ := x.decoder.InputPos()
	x.line, x.source.allowance = int64(line), maxValueBytes
	token, err := x.decoder.Token()
	if err != nil {
		return nil, x.explain(err)
	}
	switch token.(type) {
	case xml.StartElement:
		if x.depth++; x.depth > maxDepth {
			return nil, fmt.Errorf("line %d: XML is nested more than %d deep", x.line, maxDepth)
		}
	case xml.EndElement:
		x.depth--
	}
	return token, nil
}

func (x *xmlReader) explain(err error) error {
	syntax, malformed := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return err
	case !malformed:
		return fmt.Errorf("line %d: %w", x.line, err)
	case strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return fmt.Errorf("line %d: %w", syntax.Line, errCutShort)
	}
	return fmt.Errorf("line %d: not well-formed XML: %.80s", syntax.Line, syntax.Msg)
}

// children calls visit with each child of the element just opened. Visit must read the child to its end.
func (x *xmlReader) children(visit func(name string) error) error {
	for {
		token, err := x.token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := visit(token.Name.Local); err != nil {
				return err
			}
		case xml.EndElement:
			return nil
		}
	}
}

// element is an XML element that has ended.
type element struct {
	path     string // below where the walk began, as "BookgDt/Dt"
	text     string // untrimmed; empty if it has children
	currency string // its Ccy attribute
}

func (e element) value() string { return strings.TrimSpace(e.text) }

// descendants reads the element just opened to its end. It calls visit as each
// element inside ends, and last for that element itself, with an empty path.
func (x *xmlReader) descendants(visit func(element)) error {
	var (
		path, text []byte
		parents    []int // the length of each open element's parent's path
		currency   string
		leaf       = true
	)
	for {
		token, err := x.token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if parents = append(parents, len(path)); len(path) > 0 {
				path = append(path, '/')
			}
			path = append(path, token.Name.Local...)
			text, currency, leaf = text[:0], attribute(token, "Ccy"), true
		case xml.CharData:
			if leaf {
				text = append(text, token...)
			}
			if len(text) > maxValueBytes {
				return x.explain(errValueTooLong)
			}
		case xml.EndElement:
			visit(element{string(path), string(text), currency})
			if len(parents) == 0 {
				return nil
			}
			last := len(parents) - 1
			path, parents = path[:parents[last]], parents[:last]
			text, currency, leaf = text[:0], "", false
		}
	}
}

// value reads the element just opened to its end, and returns its text.
func (x *xmlReader) value() (string, error) {
	var value string
	err := x.descendants(func(e element) { value = e.value() })
	return value, err
}

func (x *xmlReader) skip() error {
	return x.children(func(string) error { return x.skip() })
}

func attribute(start xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}
