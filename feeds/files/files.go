// Package files reads events from the files that people have, and tells their formats apart by content.
package files

import (
	"errors"
	"io"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

// Reader streams the events in files. It is not safe for concurrent use.
type Reader struct {
	Policy *reconcile.Policy
	// ReferenceKeys holds, by provider, the metadata key under which a Stripe report has our reference.
	ReferenceKeys map[string]string
	Options       Options
	// Event is given each event, which is valid only until it returns. Its error ends the reading.
	Event func(*reconcile.Event) error
	// Rejected, if set, is given each row that cannot be read, each statement that does
	// not balance, and each member of an archive that is in no known format.
	Rejected func(reconcile.Rejected)
	// Notice, if set, is told what may be meant and may not: a sheet that is passed over, a column that is missing.
	Notice func(string)
	// Progress, if set, is told now and then how many of a file's bytes are done.
	Progress func(done, size int64)
	// Over all files, Events counts the events, Filtered the records that the mapping made none of,
	// and Unread those that were rejected.
	Events, Filtered, Unread int

	records mapping.Reader
}

// ErrEmpty means that a file has nothing in it, as after an export that failed.
var ErrEmpty = errors.New("the file is empty")

// FormatJSON is the Format of a file of JSON records.
const FormatJSON = "JSON"

// Unfilled names the mapped fields whose path no record has had a value at.
func (r *Reader) Unfilled() []string { return r.records.Unfilled() }

// Read reads one file. After an error, which names the file, the result covers the events that were given.
func (r *Reader) Read(name string, content io.ReaderAt, size int64) (reconcile.Import, error) {
	f := &reading{Reader: r, window: newWindow(content, size), summary: newSummary(name)}
	f.decoder = decode.Decoder{
		Policy:   inZone(r.Policy, r.Options.Zone),
		Defaults: reconcile.Identity{Provider: r.Options.Provider, Account: r.Options.Account},
	}
	r.records.Decoder, r.records.Mapping = f.decoder, r.Options.Mapping

	err := f.read(whole(name, f.window, size, 0))
	if f.stopped != nil {
		err = f.stopped
	} else if f.window.err != nil {
		err = inFile(name, f.window.err)
	}
	if err == nil && r.Progress != nil {
		r.Progress(size, size)
	}
	return f.summary.result(), err
}
