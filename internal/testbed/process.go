package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a running tieout service.
type Process struct {
	// Addr is where it serves its probes and metrics.
	Addr string

	cmd    *exec.Cmd
	exited chan struct{}
	err    error

	mu     sync.Mutex
	output strings.Builder
}

var startedLine = regexp.MustCompile(`started"?[ ,]"?http"?[=:]"?([0-9.:]+)["\s]`)

// IsSetting reports whether a variable configures a deployment. A developer's own must not reach tests.
func IsSetting(entry string) bool {
	return strings.HasPrefix(entry, "TIEOUT_") && !strings.HasPrefix(entry, "TIEOUT_TEST_") && !strings.HasPrefix(entry, "TIEOUT_CLICKHOUSE_LIB=")
}

// StartProcess runs cmd with the given settings and no others, and returns once it logs that it has started.
func StartProcess(ctx context.Context, cmd *exec.Cmd, environment []string) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(slices.DeleteFunc(os.Environ(), IsSetting), environment...), p, p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	for {
		if match := startedLine.FindStringSubmatch(p.Log()); match != nil {
			p.Addr = match[1]
			return p, nil
		}
		select {
		case <-p.exited:
			return nil, fmt.Errorf("tieout did not start: %w: %s", p.err, p.Log())
		case <-ctx.Done():
			p.Kill()
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (p *Process) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(output)
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// PID identifies the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, if the process is still there to get it.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns an error unless the process ends with status 0.
func (p *Process) Wait() error {
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.Signal(syscall.SIGQUIT) // prints where it hangs
		<-p.exited
	}
	if p.err != nil {
		return fmt.Errorf("%w: %s", p.err, p.Log())
	}
	return nil
}

// Stop asks the process to stop, as Kubernetes does, and waits for it.
func (p *Process) Stop() error {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill ends the process with no warning.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// CPU returns the processor time that an ended process used.
func (p *Process) CPU() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}
