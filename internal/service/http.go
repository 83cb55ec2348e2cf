package service

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tieout/tieout/feeds/webhook"
	"github.com/tieout/tieout/internal/access"
)

// serve answers requests until stop is called. The webhooks' own port is opened
// here and not in Open, since commands open the service beside a replica that holds it.
func (s *Service) serve() (stop func(), err error) {
	p, guard := &s.pipeline, access.New(s.access)
	inside := s.probesAndMetrics(guard)
	handler, release, err := s.withAnalysts(inside, guard)
	if err != nil {
		return nil, err
	}
	webhooks := webhook.Config{Endpoints: s.webhooks, Policy: p.Policy, Publish: p.Publish, Log: p.Log, Registry: s.registry}
	inside.HandleFunc("/webhooks/", http.NotFound) // the console would answer with its sign-in page
	stopPublic := func() {}
	if s.webhookAddr == "" {
		webhook.Register(inside, webhooks)
	} else {
		listener, err := net.Listen("tcp", s.webhookAddr)
		if err != nil {
			release()
			return nil, fmt.Errorf("%w: change TIEOUT_WEBHOOK_ADDR", err)
		}
		public := http.NewServeMux()
		public.HandleFunc("GET /healthz", sayOK) // for load balancers
		webhook.Register(public, webhooks)
		stopPublic = serveOn(listener, public)
	}
	stopInside := serveOn(s.listener, handler)
	return func() { stopPublic(); stopInside(); release() }, nil
}

func serveOn(listener net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, MaxHeaderBytes: 64 << 10, IdleTimeout: 2 * time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return func() {
		// Webhooks under way get their answers. Any that do not are delivered again.
		finishing, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_, _ = server.Shutdown(finishing), server.Close()
	}
}

func (s *Service) probesAndMetrics(guard *access.Guard) *http.ServeMux {
	mux := http.NewServeMux()
	// Liveness ignores Kafka and ClickHouse: a restart repairs neither.
	mux.HandleFunc("GET /healthz", sayOK)
	mux.Handle("GET /readyz", guard.Unpublished(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if problems := s.pipeline.Health.Problems(); len(problems) > 0 {
			http.Error(w, s.secrets.Hide(strings.Join(problems, "\n")), http.StatusServiceUnavailable)
			return
		}
		// A gap leaves the replica ready: it can still take webhooks, some of which come only once.
		sayOK(w, r)
		for _, line := range s.pipeline.Gaps() {
			_, _ = io.WriteString(w, line+"\n")
		}
	})))
	mux.Handle("GET /metrics", guard.Unpublished(promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{})))
	return mux
}

func sayOK(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
