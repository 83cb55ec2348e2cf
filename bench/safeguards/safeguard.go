package main

import (
	"fmt"
	"strings"
)

// safeguard is something that a promise rests on, with the edits to one file that take it out.
type safeguard struct {
	name, file string
	noticedBy  test
	edits      []edit
}

type test struct{ folder, name string }

type edit struct{ old, with string }

func (s safeguard) removedFrom(source string) (string, error) {
	for _, e := range s.edits {
		if count := strings.Count(source, e.old); count != 1 {
			return "", fmt.Errorf("the edit no longer applies: %s has %q %d times", s.file, e.old, count)
		}
		source = strings.Replace(source, e.old, e.with, 1)
	}
	return source, nil
}
