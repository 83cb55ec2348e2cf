// Package files reads events from the files that people have.
package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Options say what a file may leave unsaid. Each is optional.
type Options struct {
	Mapping                            *mapping.Mapping
	Provider, Account, Currency, Sheet string
	Zone                               *time.Location
	Dates                              table.DateOrder
	Decimal                            table.DecimalMark
}

// Reader streams the events in files.
type Reader struct {
	Policy *reconcile.Policy
	// ReferenceKeys holds, by provider, the metadata key under which a Stripe report has our reference.
	ReferenceKeys map[string]string
	Options       Options
	// Progress, if set, is told now and then how many of a file's bytes are done.
	Progress func(done, size int64)
	// Event is given each event, which is valid only until it returns. Its error ends the reading.
	Event func(*reconcile.Event) error
	// Rejected is given each record that cannot be read, with its line as the offset.
	Rejected func(reconcile.Rejected)
	// Events counts the events, and Filtered the records that the mapping made none of.
	Events, Filtered int

	records mapping.Reader
	err     error
}

// Unfilled names the mapped fields whose path no record has had a value at.
func (r *Reader) Unfilled() []string { return r.records.Unfilled() }

// ErrEmpty means that a file has nothing in it, as after an export that failed.
var ErrEmpty = errors.New("the file is empty")

// Read reads a file of JSON: a record on each line, a list of records, or a record over several lines.
func (r *Reader) Read(name string, content io.ReaderAt, size int64) (reconcile.Import, error) {
	r.records.Mapping = r.Options.Mapping
	r.records.Decoder = decode.Decoder{Policy: r.Policy, Defaults: reconcile.Identity{Provider: r.Options.Provider}}
	return reconcile.Import{Name: name, Format: "JSON"}, r.readJSON(name, io.NewSectionReader(content, 0, size))
}

func (r *Reader) readJSON(name string, file io.Reader) error {
	r.records.Event = func(e *reconcile.Event) {
		if r.Events++; r.err == nil {
			r.err = r.Event(e)
		}
	}
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), decode.MaxRecordBytes+len("\r\n"))
	start, err := text.Peek(4 << 10)
	switch start = bytes.TrimSpace(start); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(start) == 0 && err != nil:
		return ErrEmpty
	case startsDocument(start):
		return r.readDocuments(name, text, start[0] == '[')
	}
	return r.readLines(name, text)
}

func (r *Reader) readLines(name string, lines *bufio.Reader) error {
	for number := int64(1); r.err == nil; number++ {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			r.reject(name, number, decode.ErrTooLong)
			for line = nil; errors.Is(err, bufio.ErrBufferFull); {
				_, err = lines.ReadSlice('\n')
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			r.record(name, number, line)
		}
		if err != nil {
			break
		}
	}
	return r.err
}

func (r *Reader) record(name string, line int64, record []byte) {
	before := r.Events
	if err := r.records.ReadJSON(record, time.Time{}); err != nil {
		r.reject(name, line, err)
	} else if r.Events == before {
		r.Filtered++
	}
}

func (r *Reader) reject(name string, line int64, reason error) {
	r.Rejected(reconcile.Rejected{Origin: reconcile.Origin{Source: name, Offset: line}, Reason: reason.Error()})
}
