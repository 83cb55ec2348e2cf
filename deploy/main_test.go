//go:build deploy

// These tests need the programs that scripts/deploy-tests installs.
package deploy_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
)

const chart = "helm/tieout"

var bed testbed.Servers

func TestMain(m *testing.M) {
	if os.Args[0] == supervisorPath {
		os.Exit(supervise())
	}
	os.Exit(bed.Run(m))
}

// output runs a command, and returns what it printed, or an error that holds that.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%w: run these tests with scripts/deploy-tests", err)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(cmd.Args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	printed, err := output(exec.Command(program, args...))
	testbed.Check(t, err)
	return printed
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testbed.Check(t, err)
	return string(content)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testbed.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, mention string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v, want an error with %q", err, mention)
	}
}
