package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// OpenDesk returns a desk straight on ClickHouse, in the name of the DSN's user. It creates nothing, and
// needs Kafka only to record a decision. The caller closes its DB.
func OpenDesk(ctx context.Context, s settings.Settings) (*desk.Desk, error) {
	policy, err := policyfile.Load(s.Config, policyfile.ForFiles)
	if err != nil {
		return nil, err
	}
	server, err := OnClickHouse(ctx, s, sink.Survey)
	if err != nil {
		return nil, err
	}
	if !server.HasDatabase {
		return nil, fmt.Errorf("ClickHouse shows %s no database %s: check TIEOUT_CLICKHOUSE_DSN, and that the service has run", server.User, server.Database)
	}
	db, err := server.Connect()
	if err != nil {
		return nil, err
	}
	clock := &consumer.Clock{}
	if err := clock.Sync(ctx, db.Now); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return desk.Desk{
		DB: db, Policy: policy.Policy, Now: func() time.Time { return clock.Now().UTC() },
		Record: func(ctx context.Context, decisions []reconcile.Decision) error {
			if s.Config == "" && slices.ContainsFunc(decisions, isWriteOff) {
				return errors.New("nothing was recorded, since the policy may ask for a second person for a write-off: set TIEOUT_CONFIG as the service has it, or use TIEOUT_API_URL")
			}
			log, err := decisionsOf(ctx, s, db)
			if err != nil {
				return fmt.Errorf("nothing was recorded, since a decision goes through Kafka or TIEOUT_API_URL: %w", err)
			}
			return log.Record(ctx, decisions)
		},
	}.As(reconcile.Author{Name: server.User, Via: "clickhouse"}), nil
}

func isWriteOff(d reconcile.Decision) bool { return d.Reason == reconcile.ReasonWrittenOff }

func decisionsOf(ctx context.Context, s settings.Settings, db *sink.DB) (log consumer.Decisions, err error) {
	names, err := s.Names()
	if err != nil {
		return log, err
	}
	log = consumer.Decisions{Topic: names.Decisions(), Store: db}
	if log.Cluster, err = s.Cluster(); err != nil {
		return log, err
	}
	kafka, err := log.Cluster.Connect(ctx)
	if err != nil {
		return log, settings.AdviseOnKafka(err)
	}
	defer kafka.Close()
	partitions, err := consumer.Partitions(ctx, kafka, log.Topic)
	if err == nil && partitions == 0 {
		err = fmt.Errorf("topic %s does not exist: set TIEOUT_FEED_TOPIC and TIEOUT_DECISIONS_TOPIC as the service has them", log.Topic)
	}
	return log, err
}
