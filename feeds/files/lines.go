package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// A page is a run of a file's lines. Those with Tieout's own fields are decoded ahead, on other cores.
type page struct {
	text     []byte
	lines    []line
	decoder  decode.Decoder
	decoding sync.WaitGroup
}

type line struct {
	number     int64
	start, end int
	event      reconcile.Event
	fault      error
}

// A page stays within a core's cache.
const pageLines, pageBytes = 512, 128 << 10

func (r *jsonFile) readLines(file *bufio.Reader) (err error) {
	pages := make([]page, min(2*runtime.GOMAXPROCS(0), 8))
	number, unread := int64(0), true
	for turn, open := 0, 0; unread || open > 0; turn++ {
		p := &pages[turn%len(pages)]
		if p.decoding.Wait(); len(p.lines) > 0 {
			r.deliverPage(p)
			open--
		}
		if p.text, p.lines = p.text[:0], p.lines[:0]; !unread {
			continue
		}
		err = p.fill(file, &number)
		if unread = err == nil && r.stopped == nil; len(p.lines) > 0 {
			open++
		}
		if p.decoder.Policy, p.decoder.Defaults = r.decoder.Policy, r.decoder.Defaults; r.records.Mapping == nil {
			p.decoding.Go(p.decode)
		}
	}
	if errors.Is(err, io.EOF) || err == nil {
		return r.stopped
	}
	return err
}

// fill leaves out empty lines, and counts all in number.
func (p *page) fill(file *bufio.Reader, number *int64) (err error) {
	for err == nil && len(p.lines) < pageLines && len(p.text) < pageBytes {
		var (
			text  []byte
			fault error
		)
		text, err = file.ReadSlice('\n')
		for errors.Is(err, bufio.ErrBufferFull) {
			text, fault = nil, decode.ErrTooLong
			_, err = file.ReadSlice('\n')
		}
		*number++
		if text = bytes.TrimSpace(text); fault != nil || len(text) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			p.lines, p.text = slices.Grow(p.lines, 1)[:len(p.lines)+1], append(p.text, text...)
			l := &p.lines[len(p.lines)-1]
			l.number, l.start, l.end, l.fault = *number, len(p.text)-len(text), len(p.text), fault
		}
	}
	return err
}

func (p *page) decode() {
	for i := range p.lines {
		if l := &p.lines[i]; l.fault == nil {
			l.fault = p.decoder.Decode(p.text[l.start:l.end], time.Time{}, &l.event)
		}
	}
}

func (r *jsonFile) deliverPage(p *page) {
	for i := 0; i < len(p.lines) && r.stopped == nil; i++ {
		switch l := &p.lines[i]; {
		case l.fault != nil:
			r.rejectLine(l.number, l.fault)
		case r.records.Mapping != nil:
			r.record(l.number, p.text[l.start:l.end])
		default:
			r.origin.Offset = l.number
			r.records.Event(&l.event)
			r.accept()
		}
	}
}
