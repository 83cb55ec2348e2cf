package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/words"
)

// longWeekend is an outage that an input topic should outlast.
const longWeekend = 3 * 24 * time.Hour

// keeping is a topic's configuration.
type keeping struct {
	topic  string
	values map[string]string
}

// number returns -1, which Kafka uses for no limit, if the brokers do not give the value.
func (c keeping) number(name string) int64 {
	number, err := strconv.ParseInt(c.values[name], 10, 64)
	if err != nil {
		return -1
	}
	return number
}

func (c keeping) set(name string, value int64) string { return c.setText(name, fmt.Sprint(value)) }

func (c keeping) setText(name, value string) string {
	return fmt.Sprintf("kafka-configs.sh --bootstrap-server BROKER --alter --topic %s --add-config %s=%s", c.topic, name, value)
}

func (k *kafka) checkKeeping(ctx context.Context, n *notes, topic string, names consumer.Names) {
	if !k.exists(topic) || topicRights(k.topics[topic]).lack(kmsg.ACLOperationDescribeConfigs) {
		return // what stands in the way has been reported
	}
	configs, err := kadm.NewClient(k.client).DescribeTopicConfigs(ctx, topic)
	config, missing := configs.On(topic, nil)
	if err = errors.Join(err, config.Err); err != nil || missing != nil {
		n.skip("the retention of topic %s cannot be read: %v", topic, errors.Join(err, missing))
		return
	}
	c := keeping{topic, map[string]string{}}
	for _, entry := range config.Configs {
		c.values[entry.Key] = entry.MaybeValue()
	}

	switch topic {
	case names.Facts():
		c.checkFacts(n, len(k.topics[topic].Partitions[0].Replicas))
		c.checkRetention(n, consumer.FactsRetention)
	case names.Decisions():
		c.checkForEver(n)
	default:
		if strings.Contains(c.values["cleanup.policy"], "compact") {
			n.add(Warning, c.setText("cleanup.policy", "delete"), "topic %s is compacted, which may drop an event before it is read, with no sign of a gap", topic)
		}
		c.checkRetention(n, longWeekend)
	}
}

// checkForEver lets compaction pass, since no two decisions have one key.
func (c keeping) checkForEver(n *notes) {
	if c.values["cleanup.policy"] != "compact" && max(c.number("retention.ms"), c.number("retention.bytes")) >= 0 {
		n.add(Warning, c.setText("retention.ms", "-1,retention.bytes=-1"), "topic %s drops old decisions, which a restore or a new database would then lack", c.topic)
	} else {
		n.ok("topic %s keeps decisions for ever", c.topic)
	}
}

func (c keeping) checkRetention(n *notes, least time.Duration) {
	millis, bytes := c.number("retention.ms"), c.number("retention.bytes")
	if c.values["cleanup.policy"] == "compact" {
		return // neither limit applies
	}
	switch kept := time.Duration(millis) * time.Millisecond; {
	case millis < 0 || millis > math.MaxInt64/int64(time.Millisecond):
		n.ok("topic %s keeps records with no limit of time", c.topic)
	case kept < least:
		n.add(Warning, c.set("retention.ms", consumer.FactsRetention.Milliseconds()), "topic %s keeps records for %s, so a longer outage loses some", c.topic, words.Duration(kept))
	default:
		n.ok("topic %s keeps records for %s", c.topic, words.Duration(kept))
	}
	if bytes >= 0 {
		n.add(Warning, c.set("retention.bytes", -1), "topic %s keeps at most %s of each partition, which a busy day may reach before they are read", c.topic, words.Counted(int(bytes), "byte"))
	}
}

func (c keeping) checkFacts(n *notes, copies int) {
	if strings.Contains(c.values["cleanup.policy"], "compact") {
		n.add(Failure, c.setText("cleanup.policy", "delete"), "topic %s is compacted, and so refuses Tieout's records, which have no key", c.topic)
	}
	const largestBatch, kafkasDefault = 1_000_012, 1_048_588
	if most := c.number("max.message.bytes"); most >= 0 && most < largestBatch {
		n.add(Warning, c.set("max.message.bytes", kafkasDefault), "topic %s takes batches of %s, and Tieout's can reach a megabyte", c.topic, words.Counted(int(most), "byte"))
	}
	switch inSync := c.number("min.insync.replicas"); {
	case inSync == 1 && copies >= 3:
		n.add(Warning, c.set("min.insync.replicas", 2), "topic %s may acknowledge a record that only one broker has", c.topic)
	case c.values["unclean.leader.election.enable"] == "true":
		n.add(Warning, c.setText("unclean.leader.election.enable", "false"), "topic %s may lose acknowledged records in an election", c.topic)
	}
}
