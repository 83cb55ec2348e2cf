// Package service wires one replica together from its settings.
package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/webhook"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/reconcile"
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

	webhookAddr string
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
	*p = consumer.Pipeline{
		Policy: policy.Policy, Dialects: policy.Topics, Accounts: policy.Accounts, Feeds: policy.Feeds,
		Sources: policy.Sources, ReferenceKeys: policy.ReferenceKeys, Clock: &service.Clock,
		Health: health.NewMonitor(log, service.registry), Log: log, Registry: service.registry,
	}

	var clusterErr, namesErr, partitionsErr error
	p.Cluster, clusterErr = s.Cluster()
	p.Names, namesErr = s.Names(policy.TopicNames()...)
	memory, cacheErr := s.Memory()
	p.CacheBytes, p.StepBytes = memory.Cache, memory.Step
	p.FactsPartitions, partitionsErr = s.NewFactsPartitions()
	if err := cmp.Or(clusterErr, namesErr, cacheErr, partitionsErr); err != nil {
		return nil, err
	}
	if s.ClickHouseDSN == "" {
		return nil, errors.New("TIEOUT_CLICKHOUSE_DSN is not set: set it to a DSN such as clickhouse://user:password@host:9000/tieout")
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
	if service.DB, err = openDatabase(ctx, s); err != nil {
		return nil, err
	}
	p.Store = service.DB
	if err := EnsureInputTopics(ctx, kafka, p.Names); err != nil {
		return nil, err
	}
	if p.FactsPartitions, err = ensureFactsTopic(ctx, kafka, service.DB, p.Names, p.FactsPartitions); err != nil {
		return nil, err
	}
	return service, p.Open()
}

func openDatabase(ctx context.Context, s settings.Settings) (*sink.DB, error) {
	secure, err := s.ClickHouseTLS()
	if err != nil {
		return nil, err
	}
	db, err := sink.Open(ctx, s.ClickHouseDSN, secure)
	err = s.Secrets().HideIn(err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil, errors.Is(err, reconcile.ErrNewerFormat):
		return db, err
	case errors.Is(err, sink.ErrBadDSN), errors.Is(err, sink.ErrUnsafe):
		return nil, fmt.Errorf("TIEOUT_CLICKHOUSE_DSN %w", err)
	case errors.Is(err, sink.ErrRefused):
		return nil, fmt.Errorf("%w: check the user and password in TIEOUT_CLICKHOUSE_DSN, and that user's grants", err)
	case untrusted:
		return nil, fmt.Errorf("%w: check TIEOUT_CLICKHOUSE_TLS_CA_FILE", err)
	}
	return nil, fmt.Errorf("%w: check TIEOUT_CLICKHOUSE_DSN (the native port is usually 9000, or 9440 with ?secure=true)", err)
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
