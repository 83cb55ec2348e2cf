package statement

import (
	"errors"
	"fmt"
)

var errCutShort = errors.New("the file is cut short")

func notAStatement(line int64, found, wanted string) error {
	return fmt.Errorf("line %d: this is %s, not a statement: ask the bank for %s", line, found, wanted)
}
