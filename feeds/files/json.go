package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// jsonFile reads JSON: a record on each line, a list of records, or a record over several lines.
type jsonFile struct {
	*reading
	origin reconcile.Origin
}

func (f *reading) readJSON(s source, start []byte) error {
	text, err := s.text()
	if err != nil {
		return err
	}
	f.summary.noteFormat(FormatJSON)
	r := &jsonFile{f, reconcile.Origin{Source: s.name}}
	f.records.Event = func(e *reconcile.Event) {
		f.defaultBankAccount(e)
		f.deliver(e, r.origin)
	}
	lines := bufio.NewReaderSize(text, decode.MaxRecordBytes+len("\r\n"))
	if start = bytes.TrimSpace(start); startsDocument(start) {
		return r.readDocuments(lines, start[0] == '[')
	}
	return r.readLines(lines)
}

func (r *jsonFile) record(line int64, record []byte) {
	before := r.Events
	r.origin.Offset = line
	if err := r.records.ReadJSON(record, time.Time{}); err != nil {
		r.rejectLine(line, err)
		return
	}
	if r.accept(); r.Events == before {
		r.Filtered++
	}
}

func (r *jsonFile) rejectLine(line int64, reason error) {
	r.reject(reconcile.Origin{Source: r.origin.Source, Offset: line}, reason)
}

// startsDocument reports whether a file's first line opens JSON that goes on: a
// list of records, or one that is laid out over several lines.
func startsDocument(start []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	line = bytes.TrimSpace(line)
	return string(line) == "{" || bytes.HasPrefix(line, []byte("["))
}

// readDocuments reads a list of records, or records that follow each other. A
// fault in the JSON itself ends it, since there is no telling where the next record starts.
func (r *jsonFile) readDocuments(file *bufio.Reader, isList bool) error {
	source := &lineCounter{from: file, limit: 2 * decode.MaxRecordBytes}
	documents := json.NewDecoder(source)
	if isList {
		_, _ = documents.Token() // the bracket that was seen
	}
	for r.stopped == nil && documents.More() {
		var record json.RawMessage
		if err := documents.Decode(&record); err != nil {
			r.rejectLine(source.lineAt(documents.InputOffset()), fmt.Errorf("the rest of the file cannot be read: %w", err))
			return nil
		}
		source.limit = documents.InputOffset() + 2*decode.MaxRecordBytes
		r.record(source.lineAt(documents.InputOffset()-int64(len(record))), record)
	}
	if err := endOf(documents, isList); err != nil && r.stopped == nil {
		r.rejectLine(source.lineAt(documents.InputOffset()), err)
	}
	return r.stopped
}

// endOf returns nil if the file ends after its last record.
func endOf(documents *json.Decoder, isList bool) error {
	_, err := documents.Token()
	switch {
	case !isList && errors.Is(err, io.EOF):
		return nil
	case !isList, errors.Is(err, decode.ErrTooLong):
		return fmt.Errorf("the rest of the file cannot be read: %w", err)
	}
	if _, next := documents.Token(); err != nil || !errors.Is(next, io.EOF) {
		return errors.New("the file does not end where its JSON list does")
	}
	return nil
}

// lineCounter turns offsets, which must not go back, into line numbers. It refuses to be read past limit.
type lineCounter struct {
	from          io.Reader
	limit, read   int64
	newlines      []int64
	linesFinished int64
}

func (c *lineCounter) Read(b []byte) (int, error) {
	if c.read > c.limit {
		return 0, decode.ErrTooLong
	}
	n, err := c.from.Read(b[:min(len(b), 64<<10)])
	for i, char := range b[:n] {
		if char == '\n' {
			c.newlines = append(c.newlines, c.read+int64(i))
		}
	}
	c.read += int64(n)
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int64 {
	for len(c.newlines) > 0 && c.newlines[0] < offset {
		c.newlines, c.linesFinished = c.newlines[1:], c.linesFinished+1
	}
	return c.linesFinished + 1
}
