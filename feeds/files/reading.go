package files

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// reading is the state of one call of Read.
type reading struct {
	*Reader
	window  *window
	summary *summary
	decoder decode.Decoder
	// unpacked counts the bytes that have come out of gzip and zip, and members the files.
	unpacked int64
	members  int
	// stopped is the error of Event, or a limit that was passed.
	stopped error
}

// deliver passes an event on, unless the reading has stopped.
func (f *reading) deliver(e *reconcile.Event, origin reconcile.Origin) {
	if f.stopped != nil {
		return
	}
	e.Origin = origin
	f.summary.add(e)
	f.Events++
	f.stopped = f.Event(e)
}

// decode makes an event of fields. A bank's takes its account from the options, if it has none.
func (f *reading) decode(fields *decode.Fields, e *reconcile.Event) error {
	err := f.decoder.FromFields(fields, time.Time{}, e)
	f.defaultBankAccount(e)
	return err
}

func (f *reading) defaultBankAccount(e *reconcile.Event) {
	if e.Type == reconcile.TypeBank || e.Type == reconcile.TypeStatement {
		e.Account = cmp.Or(e.Account, f.Options.Account)
	}
}

// accept counts a record, row or entry that was read.
func (f *reading) accept() {
	f.summary.Rows++
	f.showProgress()
}

// reject counts and reports one that could not be.
func (f *reading) reject(origin reconcile.Origin, reason error) {
	f.summary.Rejected++
	f.Unread++
	f.problem(origin, reason.Error())
	f.showProgress()
}

// longestReason is for parsers' errors, which may quote any amount of a file.
const longestReason = 1000

func (f *reading) problem(origin reconcile.Origin, reason string) {
	reason = decode.Excerpt(reason, longestReason)
	if len(f.summary.Problems) < reconcile.MaxProblems {
		f.summary.Problems = append(f.summary.Problems, fmt.Sprintf("%s:%d: %s", origin.Source, origin.Offset, reason))
	}
	if f.Rejected != nil {
		f.Rejected(reconcile.Rejected{Origin: origin, Reason: reason})
	}
}

func (f *reading) notice(format string, args ...any) {
	if f.Notice != nil {
		f.Notice(fmt.Sprintf(format, args...))
	}
}

func (f *reading) showProgress() {
	const every = 4096
	if f.Progress != nil && (f.summary.Rows+f.summary.Rejected)%every == 0 {
		f.Progress(f.window.done(), f.window.size)
	}
}

// fileError names the innermost file or sheet in which a fault lies.
type fileError struct {
	name string
	err  error
}

func (e fileError) Error() string {
	return e.name + ": " + decode.Excerpt(e.err.Error(), longestReason)
}
func (e fileError) Unwrap() error { return e.err }

func inFile(name string, err error) error {
	if _, isNamed := errors.AsType[fileError](err); isNamed || err == nil {
		return err
	}
	return fileError{name, err}
}

// unknownFormatError means that a file is not one that Tieout reads, as opposed to a broken one.
type unknownFormatError string

func (e unknownFormatError) Error() string { return string(e) }

func isUnknownFormat(err error) bool {
	_, is := errors.AsType[unknownFormatError](err)
	return is
}
