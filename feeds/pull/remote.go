package pull

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// remote is the server behind a source. It connects when it is first asked.
type remote interface {
	// list gives every file to found. After an error, those found so far are still good.
	list(ctx context.Context, found func(File)) error
	// read fills block from an offset, and fails unless the file is still at its version.
	read(ctx context.Context, file File, block []byte, offset int64) error
	// release ends the reading of a file.
	release(ctx context.Context)
	// ping tells a failing file from a failing server.
	ping(ctx context.Context) error
	// hangUp lets go of connections until the next request.
	hangUp()
}

// maxListed ends a listing that goes round in circles.
const maxListed = 1_000_000

var (
	errChanged = errors.New("the file changed while it was read")
	errTimeout = errors.New("the server did not answer in time")
	errTooMany = fmt.Errorf("there are more than %d files: name a narrower folder, or move old files away", maxListed)
)

func newRemote(source *Source) remote {
	if source.SFTP != nil {
		return &sftpFolder{SFTP: source.SFTP, timeout: source.Timeout, strangeTypes: map[string]bool{}}
	}
	return &s3Bucket{S3: source.S3, timeout: source.Timeout}
}

func sizeAndTime(size int64, modified time.Time) string {
	return fmt.Sprintf("%d@%d", size, modified.Unix())
}
