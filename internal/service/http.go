package service

import (
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tieout/tieout/feeds/webhook"
)

func (s *Service) handler() http.Handler {
	mux := http.NewServeMux()
	// Liveness ignores Kafka and ClickHouse: a restart repairs neither.
	mux.HandleFunc("GET /healthz", sayOK)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if problems := s.pipeline.Health.Problems(); len(problems) > 0 {
			http.Error(w, s.secrets.Hide(strings.Join(problems, "\n")), http.StatusServiceUnavailable)
			return
		}
		// A gap leaves the replica ready: it can still take webhooks, some of which come only once.
		sayOK(w, r)
		for _, line := range s.pipeline.Gaps() {
			_, _ = io.WriteString(w, line+"\n")
		}
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{}))
	p := &s.pipeline
	webhook.Register(mux, webhook.Config{Endpoints: s.webhooks, Policy: p.Policy, Publish: p.Publish, Log: p.Log, Registry: s.registry})
	return mux
}

func sayOK(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
