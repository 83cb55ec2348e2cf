package table

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
)

// CSV returns the sheet of a text file, which open gives from its start. Its
// separator is whichever of comma, semicolon, tab and bar yields the header.
func CSV(open func() (io.Reader, error)) Sheet {
	var sheet Sheet
	for _, separator := range []byte(",;\t|") {
		sheet.readings = append(sheet.readings, func() (grid, error) {
			file, err := open()
			return &csvGrid{from: asText(file), separator: separator, line: 1}, err
		})
	}
	return sheet
}

// csvGrid splits rows itself, because encoding/csv puts no limit on a row, knows no lone
// carriage return, and either refuses a stray quote or lets it swallow the rows below.
type csvGrid struct {
	from      io.Reader
	separator byte
	line      int64
	// text has been read and not yet split. Cells are slices of it.
	text   string
	buffer []byte
	// err is io.EOF once text holds the rest of the file.
	err error
}

func (g *csvGrid) next(row *Row) error {
	for {
		atEnd := errors.Is(g.err, io.EOF)
		if g.text == "" && atEnd {
			return io.EOF
		}
		row.Number, row.cells = g.line, row.cells[:0]
		switch {
		case g.split(row, atEnd):
			return nil
		case g.err != nil:
			return g.err
		case len(g.text) > decode.MaxRecordBytes:
			return fmt.Errorf("line %d is over the limit of %d MiB, or opens a quote that does not close", g.line, decode.MaxRecordBytes>>20)
		}
		g.fill()
	}
}

const pieceBytes = 64 << 10

func (g *csvGrid) fill() {
	if g.buffer == nil {
		g.buffer = make([]byte, pieceBytes)
	}
	filled := 0
	for filled < pieceBytes && g.err == nil {
		var n int
		n, g.err = g.from.Read(g.buffer[filled:])
		filled += n
	}
	g.text += string(g.buffer[:filled])
}

// split takes one row off the text, and reports false if the text does not hold all of it.
func (g *csvGrid) split(row *Row, atEnd bool) bool {
	text, separator, lines := g.text, g.separator, int64(1)
	for start := 0; ; {
		end := start
		for end < len(text) && text[end] == ' ' {
			end++
		}
		cell, quoted := "", false
		if end < len(text) && text[end] == '"' {
			inner, length := g.quotedCell(text[end:])
			if length < 0 && !atEnd {
				return false
			}
			if quoted = length > 0; quoted {
				cell, end, lines = inner, end+length, lines+int64(strings.Count(inner, "\n"))
			}
		}
		if !quoted {
			for end < len(text) && text[end] != separator && text[end] != '\n' && text[end] != '\r' {
				end++
			}
			cell = text[start:end]
		}
		row.cells = append(row.cells, cell)

		rest := text[end:]
		switch {
		case rest != "" && rest[0] == separator:
			start = end + 1
			continue
		case !atEnd && (rest == "" || rest == "\r"):
			return false
		}
		row.unended = rest == ""
		g.text, g.line = strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"), g.line+lines
		return true
	}
}

// quotedCell reads a cell that starts with a quote. Its length is negative if the quote does
// not close, and zero if it closes in the middle of the cell, which makes the quotes plain text.
func (g *csvGrid) quotedCell(text string) (cell string, length int) {
	for end := 1; ; end++ {
		n := strings.IndexByte(text[end:], '"')
		if n < 0 {
			return "", -1
		}
		if end += n + 1; end < len(text) && text[end] == '"' {
			continue
		}
		rest := strings.TrimLeft(text[end:], " ")
		if rest != "" && rest[0] != g.separator && rest[0] != '\n' && rest[0] != '\r' {
			return "", 0
		}
		return strings.ReplaceAll(text[1:end-1], `""`, `"`), len(text) - len(rest)
	}
}
