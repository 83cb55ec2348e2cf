package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
)

const embeddedDatabase = "tieout"

// servers are the embedded Kafka and ClickHouse.
type servers struct {
	kafka *embedded.Kafka
	// clickHouse has the addresses, which a restart keeps, and running has the present process.
	clickHouse, running *embedded.ClickHouse
}

// ports are those of the embedded servers. Zero takes a free one.
type ports struct{ kafka, clickHouse, clickHouseHTTP int }

// startServers starts the servers in dir, and points the settings at them and at no other Kafka or ClickHouse.
func (in *invocation) startServers(ctx context.Context, dir string, p ports, moreTopics ...string) (*servers, error) {
	clickHouse, err := embedded.StartClickHouse(ctx, embedded.ClickHouseOptions{
		Dir: filepath.Join(dir, "clickhouse"), Port: p.clickHouse, HTTPPort: p.clickHouseHTTP, Progress: in.stderr,
	})
	if err != nil {
		return nil, err
	}
	kafka, err := embedded.StartKafka(embedded.KafkaOptions{Dir: filepath.Join(dir, "kafka"), Port: p.kafka})
	if err != nil {
		return nil, errors.Join(err, clickHouse.Close())
	}
	s := in.settings
	in.settings = settings.Settings{
		KafkaBrokers: kafka.Addr(), ClickHouseDSN: clickHouse.DSN(embeddedDatabase),
		AttemptsTopic: s.AttemptsTopic, FeedTopic: s.FeedTopic, Group: s.Group, FactsPartitions: s.FactsPartitions,
		DecisionsTopic: s.DecisionsTopic, FindingsTopic: s.FindingsTopic,
		SchemaRegistryURL: s.SchemaRegistryURL, SchemaRegistryUser: s.SchemaRegistryUser,
		SchemaRegistryPassword: s.SchemaRegistryPassword, SchemaRegistryCAFile: s.SchemaRegistryCAFile,
		HTTPAddr: s.HTTPAddr, WebhookAddr: s.WebhookAddr, CacheMiB: s.CacheMiB, LogLevel: s.LogLevel, LogFormat: cmp.Or(s.LogFormat, "text"),
	}.WithAccessOf(s)

	names, err := in.settings.Names(moreTopics...)
	for _, topic := range names.Inputs() {
		if err == nil && kafka.TopicInfo(topic) == nil {
			err = kafka.CreateTopic(topic, 3, nil)
		}
	}
	for topic, partitions := range map[string]int32{names.DecisionsTopic: 1, names.FindingsTopic: 3} {
		if err == nil && topic != "" && kafka.TopicInfo(topic) == nil {
			err = kafka.CreateTopic(topic, partitions, map[string]string{"retention.ms": "-1"})
		}
	}
	started := &servers{kafka, clickHouse, clickHouse}
	if err != nil {
		started.close()
		return nil, err
	}
	return started, nil
}

// openLocalService opens a service whose API and console need no sign-in from this machine.
func (in *invocation) openLocalService(ctx context.Context, policy policyfile.File) (*service.Service, error) {
	replica, err := in.openService(ctx, policy)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprint("uid-", os.Getuid()) // a container's user may have no name
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	replica.ServeLocally(name)
	return replica, nil
}

func (s *servers) close() {
	s.kafka.Close()
	_ = s.running.Close()
}

// serve runs the service, and starts ClickHouse again whenever it stops.
func (s *servers) serve(ctx context.Context, in *invocation, replica *service.Service) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- replica.Run(ctx) }()
	for {
		select {
		case err := <-ended:
			return err
		case <-s.running.Exited():
			fmt.Fprintln(in.stderr, "The embedded ClickHouse stopped, as it does when a client is killed or gives a wrong password or database. Starting it again.")
			restarted, err := s.running.Restart(ctx)
			if err != nil {
				return err
			}
			s.running = restarted
		}
	}
}

// describe tells a person how to reach the servers.
func (s *servers) describe(in *invocation, replica *service.Service) {
	names, _ := in.settings.Names()
	ch := s.clickHouse
	address := "http://" + strings.Replace(replica.Addr(), "[::]", "127.0.0.1", 1)
	console, commands := cmp.Or(in.settings.PublicURL, address), "export TIEOUT_API_URL="+address+"; tieout findings"
	switch access := replica.Access(); {
	case access.NeedsSignIn():
		console, commands = console+" (sign in)", "export TIEOUT_API_URL="+address+" TIEOUT_API_TOKEN=...; tieout findings"
	case !access.IsOn():
		console = "off, since other machines can reach TIEOUT_HTTP_ADDR: set TIEOUT_ACCESS_TOKENS"
		commands = "TIEOUT_CLICKHOUSE_DSN=" + ch.DSN(embeddedDatabase) + " tieout findings"
	}
	fmt.Fprintf(in.stdout, `
Console     %[10]s
Kafka       %[1]s, topics %[2]s and %[3]s
ClickHouse  %[4]s
SQL page    %[5]s/play (user %[6]s, password as above, tables in %[8]s)
Metrics     http://%[9]s/metrics

Send events:   TIEOUT_KAFKA_BROKERS=%[1]s tieout import events.jsonl
See findings:  %[11]s
Or in SQL:     curl -u %[6]s:%[7]s '%[5]s/?database=%[8]s' -d 'SELECT * FROM open_findings FORMAT Vertical'

Press Ctrl-C to stop.
`, s.kafka.Addr(), names.Attempts, names.Feed, ch.DSN(embeddedDatabase), ch.HTTPURL(), ch.User, ch.Password, embeddedDatabase, replica.Addr(), console, commands)
}
