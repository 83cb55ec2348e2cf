// Package health retries work against servers that are down, and remembers which are.
package health

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Server is something that Tieout cannot work without.
type Server string

// The servers.
const (
	Kafka          Server = "kafka"
	ClickHouse     Server = "clickhouse"
	SchemaRegistry Server = "schema_registry"
)

// Task is a recurring piece of work against a server.
type Task struct {
	Server Server
	Doing  string
}

// Monitor knows which tasks are failing.
type Monitor struct {
	log      *slog.Logger
	failures *prometheus.CounterVec

	mu      sync.Mutex
	failing map[Task]error
}

// NewMonitor returns a Monitor with nothing failing.
func NewMonitor(log *slog.Logger, registry prometheus.Registerer) *Monitor {
	m := &Monitor{log: log, failing: map[Task]error{}}
	m.failures = promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tieout_server_errors_total", Help: "Failed requests to Kafka, ClickHouse or the schema registry. Each is tried again.",
	}, []string{"server"})
	for _, server := range []Server{Kafka, ClickHouse, SchemaRegistry} {
		m.failures.WithLabelValues(string(server))
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{
			Name: "tieout_server_failing", Help: "1 while some work waits for the server.", ConstLabels: prometheus.Labels{"server": string(server)},
		}, func() float64 { return m.failingGauge(server) })
	}
	return m
}

func (m *Monitor) failingGauge(server Server) float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	for task := range m.failing {
		if task.Server == server {
			return 1
		}
	}
	return 0
}

// Report records how a task went, and logs when it starts or stops failing.
func (m *Monitor) Report(task Task, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, wasFailing := m.failing[task]
	switch {
	case err != nil:
		m.failing[task] = err
		m.failures.WithLabelValues(string(task.Server)).Inc()
		if !wasFailing {
			m.log.Warn("waiting for a server", "server", task.Server, "doing", task.Doing, "error", err)
		}
	case wasFailing:
		delete(m.failing, task)
		m.log.Info("server is back", "server", task.Server, "doing", task.Doing)
	}
}

// Retry runs try until it succeeds. It fails only once ctx ends.
func (m *Monitor) Retry(ctx context.Context, task Task, try func() error) error {
	const firstPause, longestPause = 100 * time.Millisecond, 3 * time.Second
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try()
		if err != nil && ctx.Err() != nil {
			m.forget(task)
			return fmt.Errorf("%s: %w", task.Doing, ctx.Err())
		}
		if m.Report(task, err); err == nil {
			return nil
		}
		Sleep(ctx, pause/2+rand.N(pause/2))
	}
}

func (m *Monitor) forget(task Task) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.failing, task)
}

// ForgetAll is for when tasks are given up. Any that goes on reports again.
func (m *Monitor) ForgetAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.failing)
}

// Problems describes the tasks that are failing, one a line.
func (m *Monitor) Problems() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var problems []string
	for task, err := range m.failing {
		problems = append(problems, fmt.Sprintf("%s: %s: %v", task.Server, task.Doing, err))
	}
	slices.Sort(problems)
	return problems
}

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
