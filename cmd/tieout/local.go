package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/policyfile"
)

func local(in *invocation) error {
	var p ports
	dir := in.flags.String("data", "", "the `folder` that keeps the topics and tables")
	config := in.flags.String("config", in.settings.Config, "the policy `file`")
	in.flags.IntVar(&p.kafka, "kafka-port", 9092, "Kafka's `port`; 0 takes a free one")
	in.flags.IntVar(&p.clickHouse, "clickhouse-port", 9000, "ClickHouse's native `port`; 0 takes a free one")
	in.flags.IntVar(&p.clickHouseHTTP, "clickhouse-http-port", 8123, "ClickHouse's HTTP `port`; 0 takes a free one")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	if *dir == "" {
		return errors.New("name a folder to keep the data in: tieout local --data DIR")
	}
	policy, err := policyfile.Load(*config, policyfile.ForService)
	if err != nil {
		return err
	}

	ctx, cancel := untilStopped()
	defer cancel()
	in.settings.HTTPAddr = cmp.Or(in.settings.HTTPAddr, "127.0.0.1:8080")
	servers, err := in.startServers(ctx, *dir, p, policy.TopicNames()...)
	if errors.Is(err, embedded.ErrPortInUse) {
		err = fmt.Errorf("%w: choose another with --kafka-port, --clickhouse-port or --clickhouse-http-port", err)
	}
	if err != nil {
		return err
	}
	defer servers.close()
	replica, err := in.openLocalService(ctx, policy)
	if err != nil {
		return err
	}
	defer replica.Close()
	servers.describe(in, replica)
	return unlessStopped(ctx, servers.serve(ctx, in, replica))
}
