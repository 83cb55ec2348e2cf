package files

import (
	"errors"
	"fmt"
	"io"
)

// window reads content, which may be a remote object, in large pieces, and keeps the last few.
type window struct {
	content io.ReaderAt
	size    int64
	pieces  [4]piece
	uses    int64
	// lowest is the lowest offset that was read since done was last called.
	lowest, reached int64
	// err is the content's first error. It sticks, so that a fault of the network is never taken for one of the file.
	err error
}

type piece struct {
	start    int64
	data     []byte
	lastUsed int64
}

const pieceBytes = 1 << 20

func newWindow(content io.ReaderAt, size int64) *window { return &window{content: content, size: size} }

func (w *window) ReadAt(b []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("the file refers to a place before its start")
	}
	w.lowest = min(w.lowest, offset)
	for n < len(b) {
		at := offset + int64(n)
		if at >= w.size {
			return n, io.EOF
		}
		p := w.pieceFrom(at - at%pieceBytes)
		if w.err != nil {
			return n, w.err
		}
		n += copy(b[n:], p.data[at-p.start:])
	}
	return n, nil
}

func (w *window) pieceFrom(start int64) *piece {
	w.uses++
	oldest := &w.pieces[0]
	for i := range w.pieces {
		p := &w.pieces[i]
		if p.data != nil && p.start == start {
			p.lastUsed = w.uses
			return p
		}
		if p.lastUsed < oldest.lastUsed {
			oldest = p
		}
	}
	if oldest.data == nil {
		oldest.data = make([]byte, min(pieceBytes, w.size))
	}
	*oldest = piece{start, oldest.data[:min(pieceBytes, w.size-start)], w.uses}
	if n, err := w.content.ReadAt(oldest.data, start); n < len(oldest.data) && w.err == nil {
		if w.err = err; errors.Is(err, io.EOF) {
			w.err = fmt.Errorf("the file ended at byte %d of %d while it was being read", start+int64(n), w.size)
		}
	}
	return oldest
}

// done tells how far the reading has come. Going by the lowest offset keeps a look ahead from counting.
func (w *window) done() int64 {
	if w.lowest < w.size {
		w.reached = max(w.reached, w.lowest)
	}
	w.lowest = w.size
	return w.reached
}
