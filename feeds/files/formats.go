package files

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tieout/tieout/feeds/statement"
	"github.com/tieout/tieout/feeds/table"
)

// source is a file, or what one unpacks to.
type source struct {
	name string
	// open gives the content from its start, as often as it is called.
	open func() (io.Reader, error)
	// direct is nil for content that can only be streamed.
	direct *io.SectionReader
	// depth counts the archives and compressions around it.
	depth int
}

func whole(name string, content io.ReaderAt, size int64, depth int) source {
	open := func() (io.Reader, error) { return io.NewSectionReader(content, 0, size), nil }
	return source{name, open, io.NewSectionReader(content, 0, size), depth}
}

// text opens the content without its byte order mark, and as UTF-8 if that says UTF-16.
func (s source) text() (io.Reader, error) {
	content, err := s.open()
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop)), err
}

const sniffedBytes = 16 << 10

func (f *reading) read(s source) error { return inFile(s.name, f.readByContent(s)) }

func (f *reading) readByContent(s source) error {
	text, err := s.text()
	if err != nil {
		return err
	}
	start, err := io.ReadAll(io.LimitReader(text, sniffedBytes))
	trimmed := bytes.TrimSpace(start)
	switch {
	case err != nil:
		return err
	case len(trimmed) == 0 && len(start) < sniffedBytes:
		return ErrEmpty
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return f.readGzip(s)
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("PK\x05\x06")):
		return f.readZip(s)
	case statement.IsCamt(start):
		return f.readStatements(s, "camt.053", statement.ReadCamt)
	case statement.IsMT940(start):
		return f.readStatements(s, "MT940", statement.ReadMT940)
	case startsJSON.Match(trimmed):
		return f.readJSON(s, start)
	}
	if refusal := refusalOf(trimmed); refusal != "" {
		return unknownFormatError(refusal)
	}
	switch err := f.readCSV(s); {
	case len(trimmed) == 0 && isUnknownFormat(err), hasJSONLine.Match(start) && isUnknownFormat(err):
		return f.readJSON(s, start)
	case errors.Is(err, table.ErrNoRows):
		return ErrEmpty
	default:
		return err
	}
}

var (
	// A table may start with a title such as [Confidential].
	startsJSON  = regexp.MustCompile(`^(\{|\[\s*([\[\]{"\d-]|null|$))`)
	hasJSONLine = regexp.MustCompile(`(?m)^\s*\{`)
	startsTag   = regexp.MustCompile(`^<[?!a-zA-Z]`)
)

// refusalOf says what a file is, if it is plainly of a kind that is not read.
func refusalOf(start []byte) string {
	const advice = ": Tieout reads JSON, CSV, XLSX, camt.053 and MT940, also in gzip or zip"
	controls := 0
	for _, b := range start {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			controls++
		}
	}
	switch {
	case bytes.HasPrefix(start, []byte("%PDF")):
		return "this is a PDF: download the same report or statement as CSV, XLSX, camt.053 or MT940"
	case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return "this is an .xls workbook, or one with a password: save it as XLSX with no password, or as CSV"
	case startsTag.Match(start):
		return "this is a web page, or XML that is not camt.053" + advice
	case controls*25 > len(start):
		return "this is a binary file, or UTF-16 with no byte order mark" + advice
	}
	return ""
}
