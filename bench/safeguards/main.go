// Safeguards takes each safeguard out of a copy of the tree, one at a time, and
// fails unless the test that should notice does. Run it from the module's root.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	only := flag.String("only", "", "take out only the safeguards whose name matches this regular expression")
	flag.Parse()
	if err := run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "safeguards:", err)
		os.Exit(1)
	}
}

func run(only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "tieout-safeguards-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	if err := copyTree(ctx, dir); err != nil {
		return err
	}

	copied, tried, missed := tree{dir, map[test]bool{}}, 0, 0
	for _, s := range safeguards {
		if !wanted.MatchString(s.name) {
			continue
		}
		tried++
		if err := copied.try(ctx, s); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			missed++
			fmt.Printf("FAIL  %s: %v\n", s.name, err)
		} else {
			fmt.Printf("ok    %s: %s notices\n", s.name, s.noticedBy.name)
		}
	}
	if missed > 0 || tried == 0 {
		return fmt.Errorf("%d of %d removals were noticed", tried-missed, tried)
	}
	fmt.Printf("All %d removals were noticed.\n", tried)
	return nil
}

// copyTree copies the files that git does not ignore, as they are now.
func copyTree(ctx context.Context, to string) error {
	listed, err := exec.CommandContext(ctx, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil {
		return fmt.Errorf("listing files with git: %w", err)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		content, err := os.ReadFile(name)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		target := filepath.Join(to, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// tree is the copy, and the tests that are known to pass on it.
type tree struct {
	dir    string
	passes map[test]bool
}

func (t tree) try(ctx context.Context, s safeguard) (err error) {
	path := filepath.Join(t.dir, s.file)
	intact, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	edited, err := s.removedFrom(string(intact))
	if err != nil {
		return err
	}
	if !t.passes[s.noticedBy] {
		if output := t.run(ctx, s.noticedBy); !s.noticedBy.ended("PASS", output) {
			return fmt.Errorf("%s does not pass with it in place:\n%s", s.noticedBy.name, output)
		}
		t.passes[s.noticedBy] = true
	}

	defer func() { err = errors.Join(err, os.WriteFile(path, intact, 0o600)) }()
	if err := os.WriteFile(path, []byte(edited), 0o600); err != nil {
		return err
	}
	switch output := t.run(ctx, s.noticedBy); {
	case s.noticedBy.ended("FAIL", output):
		return nil
	case s.noticedBy.ended("PASS", output):
		return fmt.Errorf("%s passes without it", s.noticedBy.name)
	default:
		return fmt.Errorf("%s gave no verdict without it:\n%s", s.noticedBy.name, output)
	}
}

// run leaves the verdict to the output, since a build that fails has the same exit status as a test that does.
func (t tree) run(ctx context.Context, which test) []byte {
	cmd := exec.CommandContext(ctx, "go", "test", "-count=1", "-vet=off", "-v", "-run", "^"+which.name+"$", "./"+which.folder)
	cmd.Dir = t.dir
	output, _ := cmd.CombinedOutput()
	return output
}

func (t test) ended(verdict string, output []byte) bool {
	return bytes.Contains(output, []byte("--- "+verdict+": "+t.name+" ("))
}
