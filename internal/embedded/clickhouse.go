package embedded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// logName is the file in the server's folder that says why the engine stopped.
const logName = "clickhouse.log"

// mallocTuning has glibc keep freed memory, as a server's own allocator does.
// Otherwise every insert and merge maps its buffers anew, and takes a page fault for each 4 KiB.
const mallocTuning = "GLIBC_TUNABLES=glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728:glibc.malloc.hugetlb=1"

// ClickHouseOptions says where a ClickHouse server lives.
type ClickHouseOptions struct {
	// Dir holds the data, the password and the log. It is created if missing.
	Dir string
	// Port is for the native protocol and HTTPPort for HTTP. Zero takes a free one.
	Port, HTTPPort int
	// Progress, if set, follows the engine's download on its first use.
	Progress io.Writer
}

// ClickHouse is a server in a child process, which ends when this one does.
type ClickHouse struct {
	User, Password string

	port, httpPort int
	child          *exec.Cmd
	exited         chan struct{}
}

// StartClickHouse returns a server that is ready for queries. The context
// bounds only the start: the server runs until Close.
func StartClickHouse(ctx context.Context, o ClickHouseOptions) (*ClickHouse, error) {
	c, err := startClickHouse(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	return c, nil
}

func startClickHouse(ctx context.Context, o ClickHouseOptions) (*ClickHouse, error) {
	if o.Dir == "" {
		return nil, errors.New("no folder is named for its data")
	}
	lock, err := claimDir(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	defer release(lock)
	for _, port := range []int{o.Port, o.HTTPPort} {
		if err := checkPort(port); err != nil {
			return nil, err
		}
	}
	library, err := findLibrary(ctx, o.Progress)
	if err != nil {
		return nil, err
	}
	password, err := keptPassword(o.Dir)
	if err != nil {
		return nil, err
	}
	if err := writeConfig(o.Dir, password); err != nil {
		return nil, err
	}

	c := &ClickHouse{User: user, Password: password, exited: make(chan struct{})}
	output, err := c.spawn(o, library, lock)
	if err != nil {
		return nil, err
	}
	if err := c.awaitPorts(ctx, output, library); err != nil {
		return nil, err
	}
	return c, nil
}

// Restart stops the server if it still runs, and starts another on its folder and ports.
func (c *ClickHouse) Restart(ctx context.Context) (*ClickHouse, error) {
	if err := c.Close(); err != nil {
		return nil, err
	}
	return StartClickHouse(ctx, ClickHouseOptions{Dir: c.child.Dir, Port: c.port, HTTPPort: c.httpPort})
}

// spawn starts the child and returns its standard output.
func (c *ClickHouse) spawn(o ClickHouseOptions, library string, lock *os.File) (io.Reader, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(o.Dir, logName))
	if err != nil {
		return nil, err
	}
	defer release(log)

	c.child = exec.Command(self, append([]string{childFlag, library}, engineArguments(o)...)...)
	c.child.Dir = o.Dir
	// The library ignores the time zone in its configuration.
	c.child.Env = append(c.child.Environ(), "TZ=UTC", mallocTuning)
	c.child.Stderr = log
	// The child inherits the lock, so the folder is taken for exactly its life.
	c.child.ExtraFiles = []*os.File{lock}
	// In a group of its own the child misses Ctrl-C, and the parent can flush.
	c.child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Nothing is written to this pipe: see exitWithParent.
	if _, err := c.child.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := c.child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return output, c.child.Start()
}

// awaitPorts reads the ports that the engine bound. If it fails, the child is gone.
func (c *ClickHouse) awaitPorts(ctx context.Context, output io.Reader, library string) error {
	keepChild := context.AfterFunc(ctx, func() { _ = c.child.Process.Kill() })
	lines := bufio.NewReader(output)
	first, _ := lines.ReadString('\n')
	_, err := fmt.Fscanln(lines, &c.port, &c.httpPort)
	go c.reap() // Not sooner, since it closes output.
	if keepChild() && err == nil {
		return nil
	}
	if err := c.Close(); err != nil {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case first != loadedLine:
		return fmt.Errorf("cannot load the engine (%s); set %s to a libchdb.so that suits this machine, in place of %s",
			c.lastWords(), libraryVariable, library)
	default:
		return fmt.Errorf("%s (see %s)", c.lastWords(), filepath.Join(c.child.Dir, logName))
	}
}

func (c *ClickHouse) reap() {
	_ = c.child.Wait() // The child never ends well: it is killed, or it fails.
	close(c.exited)
}

// lastWords says in one line why the child ended.
func (c *ClickHouse) lastWords() string {
	log, _ := os.ReadFile(filepath.Join(c.child.Dir, logName))
	if line := firstLine(string(log)); line != "" {
		return line
	}
	return c.child.ProcessState.String()
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// DSN is the native protocol's address, with credentials. The database need not exist.
func (c *ClickHouse) DSN(database string) string {
	dsn := url.URL{
		Scheme: "clickhouse",
		User:   url.UserPassword(c.User, c.Password),
		Host:   loopbackAddr(c.port),
		Path:   "/" + database,
	}
	return dsn.String()
}

// Addr is the native protocol's host and port.
func (c *ClickHouse) Addr() string { return loopbackAddr(c.port) }

// HTTPURL is the HTTP interface's address, without credentials or a final slash.
func (c *ClickHouse) HTTPURL() string { return "http://" + loopbackAddr(c.httpPort) }

// PID identifies the server's process.
func (c *ClickHouse) PID() int { return c.child.Process.Pid }

// Exited is closed once the server's process has ended. Unlike a server, the
// engine aborts when a native client gives a wrong password or a missing
// database, or resets its connection outside a query.
func (c *ClickHouse) Exited() <-chan struct{} { return c.exited }

// Close stops the server and frees its folder and ports. It may be called again.
//
// The engine is killed: every write that it acknowledged is in its files
// already, and its own shutdown would wait five seconds for idle connections.
func (c *ClickHouse) Close() error {
	if err := c.child.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stop ClickHouse: %w", err)
	}
	<-c.exited
	return nil
}
