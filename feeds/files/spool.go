package files

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// Spool copies a stream to a temporary file that has no name, so that it is gone once it is closed.
func Spool(stream io.Reader) (file *os.File, size int64, err error) {
	if file, err = os.CreateTemp("", "tieout-"); err != nil {
		return nil, 0, fmt.Errorf("making a temporary file: %w", err)
	}
	if err = os.Remove(file.Name()); err == nil {
		size, err = io.Copy(file, stream)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}
