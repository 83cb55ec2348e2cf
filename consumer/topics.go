package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// Names are the topics that Tieout reads, and the prefix of its own topics and groups.
type Names struct {
	Attempts, Feed string
	// More are the topics that the policy adds.
	More  []string
	Group string
	// DecisionsTopic and FindingsTopic are empty for the usual names.
	DecisionsTopic, FindingsTopic string
}

// Decisions is the topic of what people decide. That is input too, so its name does not follow the group: a new group reads it again.
func (n Names) Decisions() string { return cmp.Or(n.DecisionsTopic, n.Feed+"-decisions") }

// Findings is the topic that changes to findings are published to.
func (n Names) Findings() string { return cmp.Or(n.FindingsTopic, n.Group+"-findings") }

// Facts is Tieout's own topic, in which every case has one partition.
func (n Names) Facts() string { return n.Group + "-facts" }

// IntakeGroup reads the users' topics.
func (n Names) IntakeGroup() string { return n.Group + "-intake" }

// JudgeGroup reads the facts topic.
func (n Names) JudgeGroup() string { return n.Group + "-judge" }

// TopicFor returns the topic that events of a type are published to.
func (n Names) TopicFor(t reconcile.Type) string {
	if t == reconcile.TypeAttempt {
		return n.Attempts
	}
	return n.Feed
}

// Inputs are the users' topics, each once.
func (n Names) Inputs() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{n.Attempts, n.Feed}, n.More...))))
}

// Partitions returns a topic's partition count, or 0 if it does not exist.
func Partitions(ctx context.Context, client *kgo.Client, topic string) (int32, error) {
	topics, err := kadm.NewClient(client).ListTopics(ctx, topic)
	if err == nil {
		err = topics[topic].Err
	}
	if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return 0, fmt.Errorf("describing topic %s: %w", topic, err)
	}
	return int32(len(topics[topic].Partitions)), nil
}

// Copies is the replication factor of the topics that Tieout creates. The brokers' default of one would not do.
func Copies(brokers int) int16 { return int16(min(brokers, 3)) }

// CreateTopic creates a topic, unless another replica just has, and returns its
// partition count. Partitions of -1 are the broker's default.
func CreateTopic(ctx context.Context, client *kgo.Client, topic string, partitions int32, configs map[string]*string) (int32, error) {
	admin := kadm.NewClient(client)
	brokers, err := admin.ListBrokers(ctx)
	if err == nil {
		_, err = admin.CreateTopic(ctx, partitions, Copies(len(brokers)), configs, topic)
	}
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return 0, fmt.Errorf("creating topic %s: %w", topic, err)
	}
	for range 150 {
		if count, err := Partitions(ctx, client, topic); count > 0 || err != nil {
			return count, err
		}
		health.Sleep(ctx, 100*time.Millisecond) // brokers hear of a new topic a moment later
	}
	return 0, fmt.Errorf("topic %s was created, and has not appeared", topic)
}

// FactsRetention is how long the facts topic keeps its records, which must outlast any outage of the judges.
const FactsRetention = 7 * 24 * time.Hour

// CreateFactsTopic creates the facts topic.
func CreateFactsTopic(ctx context.Context, client *kgo.Client, names Names, partitions int32) (int32, error) {
	return CreateTopic(ctx, client, names.Facts(), partitions, kept(FactsRetention.Milliseconds()))
}

// CreateDecisionsTopic creates the decisions topic, which keeps its records for ever.
func CreateDecisionsTopic(ctx context.Context, client *kgo.Client, names Names) error {
	_, err := CreateTopic(ctx, client, names.Decisions(), 1, kept(-1))
	return err
}

// CreateFindingsTopic creates the findings topic.
func CreateFindingsTopic(ctx context.Context, client *kgo.Client, names Names) error {
	_, err := CreateTopic(ctx, client, names.Findings(), 3, kept((30 * 24 * time.Hour).Milliseconds()))
	return err
}

func kept(milliseconds int64) map[string]*string {
	return map[string]*string{"cleanup.policy": new("delete"), "retention.ms": new(fmt.Sprint(milliseconds)), "retention.bytes": new("-1")}
}

// HasProgress reports whether a deployment with these names has ever committed anything.
func HasProgress(ctx context.Context, client *kgo.Client, names Names) (bool, error) {
	commits, _, err := fetchCommits(ctx, kadm.NewClient(client), names.IntakeGroup())
	return len(commits) > 0, err
}
