package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/reconcile"
)

// decisionStore keeps a copy of the decisions topic.
type decisionStore interface {
	SaveDecisions(ctx context.Context, decisions []reconcile.Decision, madeHere bool) error
	DecisionsCopied(ctx context.Context, topicID string) (until int64, err error)
	SaveDecisionsCopied(ctx context.Context, topicID string, until int64) error
	Decisions(ctx context.Context, verbs ...reconcile.Verb) ([]reconcile.Decision, error)
	SaveRejected(ctx context.Context, rows []reconcile.Rejected) error
}

// Decisions is the log of what people have decided. The topic is the record, which outlasts a restore or a
// new database. The store has a copy, for the views.
type Decisions struct {
	Cluster Cluster
	Topic   string
	Store   decisionStore
}

// Record returns once the decisions are in the topic, and the views show them.
func (l Decisions) Record(ctx context.Context, decisions []reconcile.Decision) error {
	client, err := l.Cluster.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.RecordDeliveryTimeout(15*time.Second))
	if err != nil {
		return err
	}
	defer client.Close()
	for chunk := range slices.Chunk(decisions, 10_000) {
		records := make([]*kgo.Record, len(chunk))
		for i, d := range chunk {
			records[i] = &kgo.Record{Topic: l.Topic, Key: []byte(d.ID()), Value: d.Encode()}
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return fmt.Errorf("topic %s did not confirm the decision, so look whether it shows before you repeat it: %w", l.Topic, err)
		}
	}
	if err := l.Store.SaveDecisions(ctx, decisions, true); err != nil {
		return fmt.Errorf("the decision is recorded, and will show once the service has stored it: %w", err)
	}
	return nil
}

// decisionReader copies the topic to the store, in order. Any number may run at once.
type decisionReader struct {
	Decisions
	admin   *kadm.Client
	topicID string
	next    int64
}

func (p *Pipeline) newDecisionReader(admin *kadm.Client) *decisionReader {
	return &decisionReader{Decisions: p.Decisions(), admin: admin}
}

// Decisions returns the log of this deployment.
func (p *Pipeline) Decisions() Decisions {
	return Decisions{Cluster: p.Cluster, Topic: p.Names.Decisions(), Store: p.Store}
}

// catchUp returns once the store has every decision that was recorded before it began.
func (r *decisionReader) catchUp(ctx context.Context) error {
	topics, err := r.admin.ListTopics(ctx, r.Topic)
	if err == nil {
		err = topics[r.Topic].Err
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil // it has been deleted, and the next start makes it anew
	} else if err != nil {
		return fmt.Errorf("topic %s: %w", r.Topic, err)
	}
	if id := topics[r.Topic].ID.String(); id != r.topicID {
		if r.next, err = r.Store.DecisionsCopied(ctx, id); err != nil {
			return storeError{err}
		}
		r.topicID = id
	}
	log := topicPartition{r.Topic, 0}
	ends, err := listedOffsets(r.admin.ListEndOffsets(ctx, r.Topic))
	if err != nil || ends[log] <= r.next {
		return err
	}
	starts, err := listedOffsets(r.admin.ListStartOffsets(ctx, r.Topic))
	if err != nil {
		return err
	}
	r.next = max(r.next, starts[log])
	return r.copyUntil(ctx, ends[log])
}

func (r *decisionReader) copyUntil(ctx context.Context, end int64) error {
	client, err := r.Cluster.Client(kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{r.Topic: {0: kgo.NewOffset().At(r.next)}}))
	if err != nil {
		return err
	}
	defer client.Close()
	for r.next < end {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("topic %s: %w", r.Topic, err)
		}
		if err := r.copy(ctx, fetches); err != nil {
			return err
		}
	}
	return nil
}

func (r *decisionReader) copy(ctx context.Context, fetches kgo.Fetches) error {
	var (
		decisions []reconcile.Decision
		rejected  []reconcile.Rejected
	)
	next := r.next
	for record := range fetches.RecordsAll() {
		next = record.Offset + 1
		switch d, err := reconcile.DecodeDecision(record.Value); {
		case record.Attrs.IsControl():
		case errors.Is(err, reconcile.ErrNewerFormat):
			return fmt.Errorf("topic %s: %w", r.Topic, err)
		case err != nil:
			rejected = append(rejected, reconcile.Rejected{Origin: reconcile.Origin{Source: "decision:" + r.Topic, Offset: record.Offset}, Reason: err.Error()})
		default:
			decisions = append(decisions, d)
		}
	}
	if err := r.Store.SaveRejected(ctx, rejected); err != nil {
		return storeError{err}
	}
	if err := r.Store.SaveDecisions(ctx, decisions, false); err != nil {
		return storeError{err}
	}
	if err := r.Store.SaveDecisionsCopied(ctx, r.topicID, next); err != nil {
		return storeError{err}
	}
	r.next = next
	return nil
}
