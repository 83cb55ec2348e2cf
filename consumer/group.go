package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/health"
)

// member is this replica's place in a consumer group. From a poll until
// release, its partitions cannot be taken away, unless it is thought dead.
type member struct {
	*Pipeline
	client     *kgo.Client
	group      string
	troubledAt time.Time
}

func (p *Pipeline) join(group string, topics []string, options ...kgo.Opt) (*member, error) {
	client, err := p.Cluster.Client(append([]kgo.Opt{
		kgo.ConsumerGroup(group),
		kgo.ConsumeTopics(topics...),
		kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(),
		// A killed replica's partitions wait for its session to end.
		kgo.SessionTimeout(8 * time.Second),
		kgo.HeartbeatInterval(500 * time.Millisecond),
		kgo.RebalanceTimeout(15 * time.Second),
		kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart()),
		// A transactional topic ends in a marker, and the clock waits for a commit past it.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(),
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.FetchMaxBytes(8 << 20),
		kgo.MaxDecompressBatchBytes(maxBatchBytes),
	}, options...)...)
	return &member{Pipeline: p, client: client, group: group}, err
}

// poll returns up to limit records, and waits no later than until for the first.
func (m *member) poll(ctx context.Context, until time.Time, limit int) (kgo.Fetches, error) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	fetches := m.client.PollRecords(ctx, limit)

	var trouble error
	for _, fault := range fetches.Errors() {
		_, truncated := errors.AsType[*kgo.ErrDataLoss](fault.Err)
		_, sessionLost := errors.AsType[*kgo.ErrGroupSession](fault.Err)
		switch where := (topicPartition{fault.Topic, fault.Partition}); {
		case errors.Is(fault.Err, context.DeadlineExceeded), errors.Is(fault.Err, context.Canceled):
		case truncated:
			return nil, fmt.Errorf("%s has lost records that were acknowledged, as after an unclean election (%w): "+
				"publish them again if you can, then set a new TIEOUT_GROUP, which reads what is there", where, fault.Err)
		case errors.Is(fault.Err, kerr.OffsetOutOfRange), errors.Is(fault.Err, kerr.UnknownTopicID):
			return nil, errRestart
		case sessionLost:
			trouble = fault.Err
		default:
			trouble = fmt.Errorf("%s: %w", where, fault.Err)
		}
	}
	// A lasting fault is reported only now and then, so a poll without one is no sign of recovery.
	if trouble != nil {
		m.troubledAt = time.Now()
	}
	if trouble != nil || fetches.NumRecords() > 0 || time.Since(m.troubledAt) > 10*time.Second {
		m.Health.Report(health.Task{Server: health.Kafka, Doing: "reading as group " + m.group}, trouble)
	}
	return fetches, nil
}

// release commits everything polled, and lets a rebalance go ahead.
func (m *member) release(ctx context.Context) {
	m.commit(ctx, m.polled())
	m.client.AllowRebalance()
}

// polled holds the place of the last record that was polled in each partition, unless it is committed.
type polled []*kgo.Record

func (m *member) polled() (last polled) {
	for topic, partitions := range m.client.UncommittedOffsets() {
		for partition, next := range partitions {
			last = append(last, &kgo.Record{Topic: topic, Partition: partition, LeaderEpoch: next.Epoch, Offset: next.Offset - 1})
		}
	}
	return last
}

// commit may fail: the next makes that good, or the records are read again.
func (m *member) commit(ctx context.Context, last polled) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	err := m.client.CommitRecords(ctx, last...)
	if errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID) {
		err = nil
	}
	m.Health.Report(health.Task{Server: health.Kafka, Doing: "committing as group " + m.group}, err)
}

// leave hands the partitions over at once, if Kafka is there to be told.
func (m *member) leave() {
	m.client.AllowRebalance()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if m.client.LeaveGroupContext(ctx) == nil {
		m.client.Close()
	} else {
		go m.client.Close() // it would wait for the same broker
	}
}
