//go:build deploy

package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

// A sandbox stands in for a container: bubblewrap gives the program a root that holds
// only itself and its libraries, and a network of its own. This test's binary is in there
// too, to carry connections in and out over Unix sockets.
const (
	supervisorPath = "/.test/supervisor"
	sharedPath     = "/.test/shared"
)

// launch is what the supervisor is told.
type launch struct {
	Args, Env []string
	// Ports are the program's, and Servers the addresses outside that it may call.
	Ports   []int
	Servers []string
}

type sandbox struct {
	dir    string
	stdin  io.Closer
	cutOff map[string]context.CancelFunc
	exited chan struct{}
	err    error
}

var sharedLibrary = regexp.MustCompile(`(/\S+) \(0x`)

// startSandbox runs binary as l.Args[0]. options are bubblewrap's, for the user and the mounts.
func startSandbox(ctx context.Context, dir, binary string, l launch, options ...string) (*sandbox, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	libraries, err := output(exec.Command("ldd", binary, self))
	if err != nil {
		return nil, err
	}
	args := []string{
		"--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev",
		"--ro-bind", binary, l.Args[0], "--ro-bind", self, supervisorPath, "--bind", dir, sharedPath,
	}
	for _, library := range sharedLibrary.FindAllStringSubmatch(libraries, -1) {
		args = append(args, "--ro-bind", library[1], library[1])
	}

	s := &sandbox{dir: dir, cutOff: map[string]context.CancelFunc{}, exited: make(chan struct{})}
	for _, server := range l.Servers {
		var reachable context.Context
		reachable, s.cutOff[server] = context.WithCancel(ctx)
		if err := forward(reachable, "unix", filepath.Join(dir, server), "tcp", server); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // the sandbox has its own copy
	cmd := exec.Command("bwrap", append(append(args, options...), supervisorPath)...)
	cmd.Stdout, cmd.Stderr = log, log
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	s.stdin = stdin
	go func() {
		s.err = cmd.Wait()
		close(s.exited)
	}()
	return s, json.NewEncoder(stdin).Encode(l)
}

// supervise runs inside the sandbox. The end of its input is the program's SIGTERM.
func supervise() int {
	var l launch
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	must(json.NewDecoder(os.Stdin).Decode(&l))
	for _, server := range l.Servers {
		must(forward(context.Background(), "tcp", server, "unix", filepath.Join(sharedPath, server)))
	}
	for _, port := range l.Ports {
		// Not 127.0.0.1: a program that listened only there could not be probed.
		must(forward(context.Background(), "unix", filepath.Join(sharedPath, strconv.Itoa(port)), "tcp", fmt.Sprint("127.0.0.2:", port)))
	}
	program := &exec.Cmd{Path: l.Args[0], Args: l.Args, Env: append([]string{}, l.Env...), Stdout: os.Stdout, Stderr: os.Stderr}
	must(program.Start())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = program.Process.Signal(syscall.SIGTERM)
	}()
	_ = program.Wait()
	return program.ProcessState.ExitCode()
}

// forward joins each connection at one address to one at another, and drops them all when ctx ends.
func forward(ctx context.Context, network, address, toNetwork, to string) error {
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial(toNetwork, to)
			if err != nil {
				_ = client.Close()
				continue
			}
			hangUp := func() { _, _ = client.Close(), server.Close() }
			context.AfterFunc(ctx, hangUp)
			go func() { _, _ = io.Copy(client, server); hangUp() }()
			go func() { _, _ = io.Copy(server, client); hangUp() }()
		}
	}()
	return nil
}

// do sends a request to one of the program's ports. The status is 0 if nothing answers.
func (s *sandbox) do(port int, request *http.Request) (status int, body string) {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", filepath.Join(s.dir, strconv.Itoa(port)))
		},
	}}
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func (s *sandbox) get(port int, path string) (status int, body string) {
	request, err := http.NewRequest("GET", "http://pod"+path, nil)
	if err != nil {
		return 0, err.Error()
	}
	return s.do(port, request)
}

func (s *sandbox) log() string {
	content, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(content)
}

func (s *sandbox) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// stop returns an error unless the program ends with status 0.
func (s *sandbox) stop() error {
	_ = s.stdin.Close()
	if <-s.exited; s.err != nil {
		return fmt.Errorf("%w: %s", s.err, s.log())
	}
	return nil
}
