package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/sink"
)

// deployment is a test's own topics and tables. The inputs differ in partition count, as users' do.
type deployment struct {
	testbed.Deployment
	t              *testing.T
	db             *sink.DB
	producer       *kgo.Client
	schemaRegistry string
}

func newDeployment(t *testing.T) *deployment {
	t.Helper()
	return deploymentOn(t, bed.KafkaAddr)
}

// ownKafka is for a test that sets a broker up, or makes it fail, in a way that others must not see.
func ownKafka(t *testing.T, options ...kfake.Opt) *embedded.Kafka {
	t.Helper()
	kafka, err := embedded.StartKafka(embedded.KafkaOptions{}, options...)
	testbed.Check(t, err)
	t.Cleanup(kafka.Close)
	return kafka
}

func deploymentOn(t *testing.T, broker string) *deployment {
	t.Helper()
	d := &deployment{Deployment: testbed.NewDeployment(broker, bed.NewDSN()), t: t}
	testbed.Check(t, d.CreateInputs(t.Context(), 3, 5))
	d.producer = d.client(kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	return d
}

func (d *deployment) client(options ...kgo.Opt) *kgo.Client {
	d.t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(d.Cluster.Brokers...))...)
	testbed.Check(d.t, err)
	d.t.Cleanup(client.Close)
	return client
}

func (d *deployment) send(topic string, values ...string) {
	d.t.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(value)})
	}
	testbed.Check(d.t, d.producer.ProduceSync(d.t.Context(), records...).FirstErr())
}

// event spells an event for 25.00 USD.
func event(provider, reference, says string, at time.Time) string {
	return fmt.Sprintf(`{"provider":%q,"reference":%q,%s,"amount":"25.00","currency":"USD","at":%q}`,
		provider, reference, says, at.UTC().Format(time.RFC3339Nano))
}

func (d *deployment) rows(query string) []string {
	d.t.Helper()
	if d.db == nil {
		d.db = testbed.OpenDB(d.t, d.DSN)
	}
	return testbed.Rows(d.t, d.db, query)
}

func (d *deployment) want(query string, want ...string) {
	d.t.Helper()
	testbed.SameLines(d.t, "the rows of "+query, d.rows(query), want)
}

func (d *deployment) await(query string, want ...string) {
	d.t.Helper()
	testbed.Await(d.t, fmt.Sprintf("%s to give %q", query, want), func() bool { return fmt.Sprint(d.rows(query)) == fmt.Sprint(want) })
}

func (d *deployment) awaitRest(shift time.Duration, addrs ...string) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), testbed.Patience)
	defer cancel()
	_, err := traffic.AwaitRest(ctx, shift, addrs...)
	testbed.Check(d.t, err)
}

// replica is the service, running in the test's own process.
type replica struct {
	addr string
	rest func()
	stop func()
}

// start runs the service under a policy, with its clock moved by shift.
func (d *deployment) start(policy string, shift time.Duration) replica {
	d.t.Helper()
	s := d.Settings()
	s.SchemaRegistryURL = d.schemaRegistry
	addr, stop := testbed.StartService(d.t, s, policy, shift)
	return replica{addr, func() { d.awaitRest(shift, addr) }, stop}
}

// spawn runs a command in a process of its own, and returns once its service has started.
func spawn(t *testing.T, environment []string, args ...string) *testbed.Process {
	t.Helper()
	process, err := testbed.StartProcess(t.Context(), exec.Command(os.Args[0], args...), append(environment, asProgram+"=1", "TIEOUT_LOG_LEVEL=debug"))
	testbed.Check(t, err)
	t.Cleanup(func() {
		if process.Kill(); t.Failed() {
			t.Log(process.Log())
		}
	})
	return process
}

func metric(t *testing.T, addr, name string) float64 {
	t.Helper()
	metrics, err := traffic.Scrape(t.Context(), addr)
	testbed.Check(t, err)
	return metrics[name]
}
