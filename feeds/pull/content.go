package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// ErrUnavailable is wrapped by every error of a file's content other than io.EOF.
// It means that the file could not be fetched, and says nothing about what is in it.
var ErrUnavailable = errors.New("the file cannot be fetched")

// A block is large enough to hide a round trip. A few are kept, since a zip is read in several places.
const (
	blockSize  = 4 << 20
	keptBlocks = 4
)

// content reads one version of a remote file.
type content struct {
	ctx    context.Context
	remote remote
	file   File

	mu sync.Mutex
	// blocks has the most recently used last.
	blocks []block
	// failure is kept, so that a dead server is waited for only once.
	failure error
}

type block struct {
	start int64
	bytes []byte
}

func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fmt.Errorf("%w: negative offset", ErrUnavailable)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	n := 0
	for n < len(p) {
		if offset >= c.file.Size {
			return n, io.EOF
		}
		within := offset % blockSize
		bytes, err := c.blockAt(offset - within)
		if err != nil {
			// The cause is only quoted: a dropped connection's io.EOF must not pass for the file's end.
			return n, fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
		}
		copied := copy(p[n:], bytes[within:])
		n, offset = n+copied, offset+int64(copied)
	}
	return n, nil
}

func (c *content) blockAt(start int64) ([]byte, error) {
	if c.failure == nil {
		c.failure = c.ctx.Err()
	}
	if c.failure != nil {
		return nil, c.failure
	}
	if i := slices.IndexFunc(c.blocks, func(b block) bool { return b.start == start }); i >= 0 {
		kept := c.blocks[i]
		c.blocks = append(slices.Delete(c.blocks, i, i+1), kept)
		return kept.bytes, nil
	}
	var bytes []byte
	if len(c.blocks) == keptBlocks {
		bytes, c.blocks = c.blocks[0].bytes[:0], slices.Delete(c.blocks, 0, 1)
	}
	size := int(min(blockSize, c.file.Size-start))
	bytes = slices.Grow(bytes, size)[:size]
	if c.failure = c.remote.read(c.ctx, c.file, bytes, start); c.failure != nil {
		return nil, c.failure
	}
	c.blocks = append(c.blocks, block{start, bytes})
	return bytes, nil
}

func (c *content) failed() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}
