package pull

import (
	"context"
	"fmt"
)

// Try lists a source, and fetches one byte of its newest matching file, which takes another right. It keeps nothing.
func Try(ctx context.Context, source *Source) (listed, matching int, err error) {
	remote := newRemote(source)
	defer remote.hangUp()
	var newest File
	err = remote.list(ctx, func(file File) {
		if listed++; !source.wants(file.Name) {
			return
		}
		if matching++; file.Size > 0 && oldestFirst(newest, file) < 0 {
			newest = file
		}
	})
	if err != nil || newest.Size == 0 {
		return listed, matching, err
	}
	defer remote.release(ctx)
	if err := remote.read(ctx, newest, make([]byte, 1), 0); err != nil {
		return listed, matching, fmt.Errorf("reading %s: %w", newest.Name, err)
	}
	return listed, matching, nil
}
