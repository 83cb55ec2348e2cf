package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryEditAppliesAndNamesATest(t *testing.T) {
	for _, s := range safeguards {
		if _, err := s.removedFrom(read(t, filepath.Join(root, s.file))); err != nil {
			t.Errorf("%s: %v", s.name, err)
		}
		files, _ := filepath.Glob(filepath.Join(root, s.noticedBy.folder, "*_test.go"))
		if !slices.ContainsFunc(files, func(file string) bool { return strings.Contains(read(t, file), "func "+s.noticedBy.name+"(") }) {
			t.Errorf("%s: %s has no %s", s.name, s.noticedBy.folder, s.noticedBy.name)
		}
	}
}
