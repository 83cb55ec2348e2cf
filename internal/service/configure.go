package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// Configure gives a pipeline what the settings and the policy say, and connects to nothing.
// It returns every mistake. After one that concerns Kafka, the cluster has no brokers.
func Configure(p *consumer.Pipeline, s settings.Settings, policy policyfile.File) (mistakes []error) {
	p.Policy, p.Dialects, p.Accounts, p.Feeds = policy.Policy, policy.Topics, policy.Accounts, policy.Feeds
	p.Sources, p.ReferenceKeys = policy.Sources, policy.ReferenceKeys

	var clusterErr, namesErr, partitionsErr, dsnErr error
	p.Cluster, clusterErr = s.Cluster()
	p.Names, namesErr = s.Names(policy.TopicNames()...)
	memory, memoryErr := s.Memory()
	p.CacheBytes, p.StepBytes = memory.Cache, memory.Step
	p.FactsPartitions, partitionsErr = s.NewFactsPartitions()
	if s.ClickHouseDSN == "" {
		dsnErr = errors.New("TIEOUT_CLICKHOUSE_DSN is not set: set it to a DSN such as clickhouse://user:password@host:9000/tieout")
	}
	if errors.Join(clusterErr, namesErr, partitionsErr) != nil {
		p.Cluster = consumer.Cluster{}
	}
	for _, err := range []error{clusterErr, namesErr, memoryErr, partitionsErr, dsnErr} {
		if err != nil {
			mistakes = append(mistakes, err)
		}
	}
	return mistakes
}

// OnClickHouse calls sink.Open or sink.Survey as the settings say. Its error says what to change.
func OnClickHouse[T *sink.DB | *sink.Server](ctx context.Context, s settings.Settings, reach func(context.Context, string, *tls.Config) (T, error)) (T, error) {
	secure, err := s.ClickHouseTLS()
	if err != nil {
		return nil, err
	}
	reached, err := reach(ctx, s.ClickHouseDSN, secure)
	err = s.Secrets().HideIn(err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil, errors.Is(err, reconcile.ErrNewerFormat):
		return reached, err
	case errors.Is(err, sink.ErrBadDSN), errors.Is(err, sink.ErrUnsafe):
		return nil, fmt.Errorf("TIEOUT_CLICKHOUSE_DSN %w", err)
	case errors.Is(err, sink.ErrRefused):
		return nil, fmt.Errorf("%w: check the user and password in TIEOUT_CLICKHOUSE_DSN, and that user's grants", err)
	case untrusted:
		return nil, fmt.Errorf("%w: check TIEOUT_CLICKHOUSE_TLS_CA_FILE", err)
	}
	return nil, fmt.Errorf("%w: check TIEOUT_CLICKHOUSE_DSN (the native port is usually 9000, or 9440 with ?secure=true)", err)
}
