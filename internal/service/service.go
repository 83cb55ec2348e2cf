// Package service wires one replica together from its settings.
package service

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/webhook"
	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/sink"
)

// Service is one replica, connected and ready to run.
type Service struct {
	// Clock may be shifted before Run.
	Clock consumer.Clock
	DB    *sink.DB

	pipeline consumer.Pipeline
	webhooks []webhook.Endpoint
	registry *prometheus.Registry
	listener net.Listener
	secrets  decode.Secrets
	deciding sync.Mutex

	webhookAddr string
	access      access.Config
}

// Open checks the settings, connects, and creates the tables and topics that
// are missing. Its error is one line that says what to change.
func Open(ctx context.Context, s settings.Settings, policy policyfile.File, log *slog.Logger) (_ *Service, err error) {
	service := &Service{registry: prometheus.NewRegistry(), webhooks: policy.Webhooks, secrets: s.Secrets(), webhookAddr: s.WebhookAddr}
	defer func() {
		if err != nil {
			service.Close()
		}
	}()
	service.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	p := &service.pipeline
	*p = consumer.Pipeline{Clock: &service.Clock, Health: health.NewMonitor(log, service.registry), Log: log, Registry: service.registry}
	if err := cmp.Or(Configure(p, s, policy)...); err != nil {
		return nil, err
	}
	if service.access, err = s.Access(log); err != nil {
		return nil, err
	}
	if service.listener, err = net.Listen("tcp", s.ListenAddr()); err != nil {
		return nil, fmt.Errorf("%w: change TIEOUT_HTTP_ADDR", err)
	}

	if p.Schemas, err = s.SchemaRegistry(ctx); err != nil {
		return nil, err
	}
	kafka, err := p.Cluster.Connect(ctx)
	if err != nil {
		return nil, settings.AdviseOnKafka(err)
	}
	defer kafka.Close()
	if service.DB, err = OnClickHouse(ctx, s, sink.Open); err != nil {
		return nil, err
	}
	p.Store, p.Unpublished = service.DB, (&desk.Desk{DB: service.DB}).Unpublished
	if err := EnsureInputTopics(ctx, kafka, p.Names); err != nil {
		return nil, err
	}
	if p.FactsPartitions, err = ensureFactsTopic(ctx, kafka, service.DB, p.Names, p.FactsPartitions); err != nil {
		return nil, err
	}
	if err := ensureAnalystsTopics(ctx, kafka, p.Names); err != nil {
		return nil, err
	}
	if err := service.Clock.Sync(ctx, service.DB.Now); err != nil {
		return nil, err
	}
	return service, p.Open()
}

// Desk returns the analysts' way to this replica.
func (s *Service) Desk() *desk.Desk {
	p := &s.pipeline
	return &desk.Desk{DB: s.DB, Policy: p.Policy, Now: func() time.Time { return s.Clock.Now().UTC() }, Record: p.Decisions().Record, Deciding: &s.deciding, Replica: p}
}

// Addr returns where the probes and metrics are served.
func (s *Service) Addr() string { return s.listener.Addr().String() }

// Run works until ctx ends, then finishes the batch in hand and leaves its groups.
func (s *Service) Run(ctx context.Context) error {
	p := &s.pipeline
	stopServing, err := s.serve()
	if err != nil {
		return err
	}
	defer stopServing()

	p.Log.Info("started", "http", s.Addr(), "attempts_topic", p.Names.Attempts, "feed_topic", p.Names.Feed,
		"group", p.Names.Group, "mapped_topics", p.Names.More, "status_clients", len(p.Accounts), "webhooks", len(s.webhooks), "feeds", len(p.Feeds), "sources", len(p.Sources))
	err = p.Run(ctx)
	if err == nil {
		p.Log.Info("stopped")
	}
	return err
}

// AcceptGap has a stopped topic read on, and returns what was lost.
func (s *Service) AcceptGap(ctx context.Context, topic string) (string, error) {
	return s.pipeline.AcceptGap(ctx, topic)
}

// Replay reads rejected records again: those of one topic, or all for "".
func (s *Service) Replay(ctx context.Context, topic string) (consumer.Replayed, error) {
	return s.pipeline.Replay(ctx, topic, s.webhooks)
}

// Close releases what Open took.
func (s *Service) Close() {
	s.pipeline.Close()
	if s.listener != nil {
		_ = s.listener.Close()
	}
	if s.DB != nil {
		_ = s.DB.Close()
	}
}
