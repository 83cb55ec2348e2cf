package pull_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/testbed"
)

type server interface {
	Put(name string, content []byte)
	YAML() string
}

func onBoth(t *testing.T, test func(*testing.T, server)) {
	t.Run("s3", func(t *testing.T) { test(t, testbed.StartS3(t)) })
	t.Run("sftp", func(t *testing.T) { test(t, testbed.StartSFTP(t)) })
}

// service stands in for what a Puller is wired to.
type service struct {
	t        *testing.T
	source   pull.Source
	puller   *pull.Puller
	registry *prometheus.Registry
	// read takes a file in. By default it notes the name and content.
	read func(name string, content *io.SectionReader) (again bool, err error)

	mu       sync.Mutex
	imported []string
	saved    map[string]string
	storeErr error
	// caughtUp has, for each call, the number of files imported before it.
	caughtUp []int
	log      strings.Builder
}

func newService(t *testing.T, from server) *service {
	t.Helper()
	policy, err := policyfile.Parse("p.yaml", []byte("sources:\n  bank:\n    every: 10ms\n    "+from.YAML()), policyfile.ForService)
	testbed.Check(t, err)
	s := &service{t: t, source: policy.Sources[0], saved: map[string]string{}}
	s.read = s.note
	s.restart()
	return s
}

func locked[T any](s *service, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

func (s *service) note(name string, content *io.SectionReader) (bool, error) {
	text, err := io.ReadAll(content)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.imported = append(s.imported, fmt.Sprintf("%s=%s", name, text))
	}
	return false, err
}

func (s *service) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *service) setStoreErr(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.storeErr = err
}

// restart forgets all but the store.
func (s *service) restart() {
	s.registry = prometheus.NewRegistry()
	s.puller = pull.New(pull.Config{
		Import: func(_ context.Context, _ *pull.Source, name string, content io.ReaderAt, size int64) (bool, error) {
			return s.read(name, io.NewSectionReader(content, 0, size))
		},
		Pulled: func(context.Context, string) (map[string]string, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			return maps.Clone(s.saved), s.storeErr
		},
		SavePulled: func(_ context.Context, _, name, version string) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.storeErr == nil {
				s.saved[name] = version
			}
			return s.storeErr
		},
		CaughtUp: func(*pull.Source) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.caughtUp = append(s.caughtUp, len(s.imported))
		},
		Log: slog.New(slog.NewTextHandler(s, nil)), Registry: s.registry,
	})
}

// start begins a Run. Stop ends it and waits for it.
func (s *service) start() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.puller.Run(ctx, s.source) })
	stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

func (s *service) catchUps() int { return locked(s, func() int { return len(s.caughtUp) }) }

// catchUp runs one pass.
func (s *service) catchUp() {
	s.t.Helper()
	before := s.catchUps()
	s.source.Every = time.Hour
	defer s.start()()
	testbed.Await(s.t, "catching up", func() bool { return s.catchUps() > before })
}

func (s *service) imports() []string {
	return locked(s, func() []string { return slices.Clone(s.imported) })
}

func (s *service) wantImported(want ...string) {
	s.t.Helper()
	if got := s.imports(); !slices.Equal(got, want) {
		s.t.Fatalf("imported %q, want %q, with the log:\n%s", got, want, s.logged())
	}
}

func (s *service) awaitImported(want ...string) {
	s.t.Helper()
	testbed.Await(s.t, fmt.Sprint(want), func() bool { return len(s.imports()) >= len(want) })
	s.wantImported(want...)
}

func (s *service) logged() string { return locked(s, s.log.String) }

func (s *service) wantLogged(text string) {
	s.t.Helper()
	if !strings.Contains(s.logged(), text) {
		s.t.Errorf("the log lacks %q:\n%s", text, s.logged())
	}
}

func (s *service) metric(name string) (value float64) {
	families, err := s.registry.Gather()
	testbed.Check(s.t, err)
	for _, family := range families {
		if family.GetName() == "tieout_source_"+name {
			value = family.Metric[0].GetCounter().GetValue() + family.Metric[0].GetGauge().GetValue()
		}
	}
	return value
}

func (s *service) awaitErrors(count float64) {
	s.t.Helper()
	testbed.Await(s.t, "errors", func() bool { return s.metric("errors_total") >= count })
}
