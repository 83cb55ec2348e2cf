package testbed

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/embedded"
)

// StartKafka returns the broker that TIEOUT_TEST_KAFKA names, else a new embedded one.
func StartKafka() (addr string, stop func(), err error) {
	if addr = os.Getenv("TIEOUT_TEST_KAFKA"); addr != "" {
		return addr, func() {}, nil
	}
	kafka, err := embedded.StartKafka(embedded.KafkaOptions{})
	if err != nil {
		return "", nil, err
	}
	return kafka.Addr(), kafka.Close, nil
}

// Deployment is one set of topics and tables.
type Deployment struct {
	Cluster consumer.Cluster
	Names   consumer.Names
	DSN     string
}

// NewDeployment returns a deployment whose topics and groups no other has.
func NewDeployment(broker, dsn string) Deployment {
	name := UniqueName()
	return Deployment{
		Cluster: consumer.Cluster{Brokers: []string{broker}},
		Names:   consumer.Names{Attempts: name + "-attempts", Feed: name + "-feed", Group: name},
		DSN:     dsn,
	}
}

// CreateInputs creates the two input topics with the given partition counts.
func (d Deployment) CreateInputs(ctx context.Context, attempts, feed int32) error {
	client, err := d.Cluster.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := consumer.CreateTopic(ctx, client, d.Names.Attempts, attempts, nil); err != nil {
		return err
	}
	_, err = consumer.CreateTopic(ctx, client, d.Names.Feed, feed, nil)
	return err
}

// Environment returns the variables that point tieout at the deployment.
func (d Deployment) Environment() []string {
	return []string{
		"TIEOUT_KAFKA_BROKERS=" + strings.Join(d.Cluster.Brokers, ","),
		"TIEOUT_CLICKHOUSE_DSN=" + d.DSN,
		"TIEOUT_ATTEMPTS_TOPIC=" + d.Names.Attempts,
		"TIEOUT_FEED_TOPIC=" + d.Names.Feed,
		"TIEOUT_GROUP=" + d.Names.Group,
		"TIEOUT_HTTP_ADDR=127.0.0.1:0",
	}
}

// Produce returns once a topic has a record of each value.
func (d Deployment) Produce(t testing.TB, topic string, values ...string) {
	t.Helper()
	client, err := d.Cluster.Client(kgo.ProducerLinger(0))
	Check(t, err)
	defer client.Close()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Value: []byte(value)}
	}
	Check(t, client.ProduceSync(t.Context(), records...).FirstErr())
}
