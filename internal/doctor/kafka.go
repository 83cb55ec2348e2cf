package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/words"
)

// kafka is what the first round learns of the cluster.
type kafka struct {
	// client is nil if the cluster did not answer.
	client  *kgo.Client
	brokers int
	topics  kadm.TopicDetails
	// refusals says why a topic that the service would create could not be.
	refusals map[string]error
	members  map[string]int
}

func (k *kafka) close() {
	if k.client != nil {
		k.client.Close()
	}
}

func (e *exam) checkKafka(ctx context.Context, n *notes) kafka {
	cluster, names := e.pipeline.Cluster, e.pipeline.Names
	if len(cluster.Brokers) == 0 {
		n.skip("its settings are wrong")
		return kafka{}
	}
	// From the next version on, a broker says nothing about a group that has yet to be made.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.DescribeGroups), 5)
	client, err := cluster.Connect(ctx, kgo.MaxVersions(versions), kgo.RequestRetries(2))
	if err != nil {
		n.refuse(settings.AdviseOnKafka(err))
		return kafka{}
	}
	k := kafka{client: client, topics: kadm.TopicDetails{}, refusals: map[string]error{}, members: map[string]int{}}
	decisions, findings := service.AnalystsTopics(names)
	brokers, err := k.describe(ctx, append(names.Inputs(), names.Facts(), decisions.Topic, findings.Topic))
	if err != nil {
		n.add(Failure, adviceOnListeners, "the cluster cannot be described: %v", err)
		client.Close()
		return kafka{}
	}
	k.checkBrokers(ctx, n, brokers)
	for _, input := range append(service.Inputs(names), decisions, findings) {
		k.checkTopic(ctx, n, input, -1)
	}
	k.checkTopic(ctx, n, service.Input{Topic: names.Facts(), IsDefault: true}, e.pipeline.FactsPartitions)
	k.checkACLs(ctx, n, names)
	for _, topic := range append(names.Inputs(), names.Facts(), decisions.Topic) {
		k.checkKeeping(ctx, n, topic, names)
	}
	return k
}

const adviceOnListeners = "start that broker, or give it an advertised.listeners address that can be reached from here"

// describe asks for one topic at a time, since kadm gives up on them all if one is denied.
func (k *kafka) describe(ctx context.Context, topics []string) (kadm.BrokerDetails, error) {
	admin := kadm.NewClient(k.client)
	for _, topic := range topics {
		details, err := admin.ListTopicsWithInternal(kadm.WithAuthorizedOps(ctx), topic)
		if k.topics[topic] = details[topic]; isDenied(err) {
			k.topics[topic] = kadm.TopicDetail{Topic: topic, Err: err}
		} else if err != nil {
			return nil, err
		}
	}
	return admin.ListBrokers(ctx)
}

// checkBrokers tries the addresses that the brokers advertise, which need not be those in the settings.
func (k *kafka) checkBrokers(ctx context.Context, n *notes, brokers kadm.BrokerDetails) {
	k.brokers = len(brokers)
	versions, err := kadm.NewClient(k.client).ApiVersions(ctx)
	answered := 0
	for _, b := range brokers {
		if err := errors.Join(err, versions[b.NodeID].Err); err != nil {
			n.add(Failure, adviceOnListeners, "broker %d, at %s:%d, does not answer: %v", b.NodeID, b.Host, b.Port, err)
		} else {
			answered++
		}
	}
	if answered > 0 {
		n.ok("%s of %d answered", words.Counted(answered, "broker"), len(brokers))
	}
}

func (k *kafka) exists(topic string) bool { return k.client != nil && k.topics[topic].Err == nil }

func (k *kafka) checkTopic(ctx context.Context, n *notes, input service.Input, partitionsIfNew int32) {
	switch topic := k.topics[input.Topic]; {
	case isDenied(topic.Err):
		n.skip("topic %s cannot be seen without its ACL", input.Topic)
	case errors.Is(topic.Err, kerr.UnknownTopicOrPartition) && input.IsDefault:
		k.checkCreation(ctx, n, input.Topic, partitionsIfNew)
	case errors.Is(topic.Err, kerr.UnknownTopicOrPartition):
		n.add(Failure, "create it, or change "+input.Setting, "topic %s does not exist", input.Topic)
	case topic.Err != nil:
		n.add(Failure, "see the brokers' logs", "topic %s cannot be described: %v", input.Topic, topic.Err)
	default:
		k.checkPartitions(n, topic)
	}
}

func (k *kafka) checkCreation(ctx context.Context, n *notes, topic string, partitions int32) {
	answers, err := kadm.NewClient(k.client).ValidateCreateTopics(ctx, partitions, consumer.Copies(k.brokers), nil, topic)
	k.refusals[topic] = errors.Join(err, answers[topic].Err)
	switch err := k.refusals[topic]; {
	case err == nil, errors.Is(err, kerr.TopicAlreadyExists):
		n.note("topic %s does not exist, and the service will create it", topic)
	case isDenied(err):
		n.note("topic %s does not exist: create it, or let the service", topic)
	default:
		n.add(Failure, "create it yourself", "topic %s does not exist, and the brokers would not create it: %v %s", topic, err, answers[topic].ErrMessage)
	}
}

func (k *kafka) checkPartitions(n *notes, topic kadm.TopicDetail) {
	var leaderless, short []int32
	copies := k.brokers
	for _, number := range slices.Sorted(maps.Keys(topic.Partitions)) {
		p := topic.Partitions[number]
		if copies = min(copies, len(p.Replicas)); p.Leader < 0 {
			leaderless = append(leaderless, number)
		} else if len(p.ISR) < len(p.Replicas) {
			short = append(short, number)
		}
	}
	const mend = "bring back the brokers that hold their copies"
	switch {
	case len(leaderless) > 0:
		n.add(Failure, mend, "topic %s has no leader for partitions %v, so no finding opens", topic.Topic, leaderless)
	case len(short) > 0:
		n.add(Warning, mend, "topic %s has copies out of sync in partitions %v", topic.Topic, short)
	case copies == 1 && k.brokers > 1:
		n.add(Warning, "add copies with kafka-reassign-partitions.sh", "topic %s has one copy, and loses its records with one broker's disk", topic.Topic)
	default:
		n.ok("topic %s has %s, with a replication factor of %d", topic.Topic, words.Counted(len(topic.Partitions), "partition"), copies)
	}
}
