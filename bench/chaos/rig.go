package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

const (
	inputPartitions = 3
	factsPartitions = 12
	// cacheMiB is the least there can be, so that most old cases are read from ClickHouse.
	cacheMiB = 32
)

// rig is a new ClickHouse, new topics and their replicas, for one scenario.
type rig struct {
	kafka              *kafkaCluster
	program, dir, logs string

	// Deployment reaches the servers directly. The replicas go through proxies.
	testbed.Deployment
	clickHouse *clickHouse
	fleet      *fleet
	feed       *feed
	// shop is nil unless its files have been imported.
	shop *importedShop
}

// play runs a scenario, lets the service catch up, and checks its results.
func (r *rig) play(ctx context.Context, run scenario) error {
	ctx, cancel := context.WithTimeout(ctx, *span+overrun)
	defer cancel()
	if err := errors.Join(os.Mkdir(r.dir, 0o700), os.Mkdir(r.logs, 0o700)); err != nil {
		return err
	}
	r.clickHouse = &clickHouse{}
	defer r.clickHouse.close()
	if err := r.clickHouse.open(ctx, filepath.Join(r.dir, "clickhouse")); err != nil {
		return err
	}
	r.Deployment = testbed.NewDeployment("", r.clickHouse.dsn(r.clickHouse.relay.Addr().String()))
	r.Cluster = consumer.Cluster{Brokers: r.kafka.directAddrs()}
	policy := "providers:\n  adyen:\n    " + strings.Join(traffic.ShopTerms[:], "\n    ")
	err := errors.Join(r.CreateInputs(ctx, inputPartitions, inputPartitions), r.recordFindings(ctx), os.WriteFile(r.policyPath(), []byte(policy), 0o600))
	if err != nil {
		return err
	}
	r.feed = newFeed(r.Deployment, traffic.Traffic{Seed: *seed, Stories: *orders, FaultEvery: 20, Now: time.Now()})
	r.fleet = startFleet(ctx, r.program, r.replicaSettings(), r.logs)
	defer r.fleet.close()

	// The results are worth seeing even after a missed target.
	failure := run(ctx, r)
	if !r.feed.isPublished() {
		return errors.Join(failure, errors.New("the traffic was not all published"))
	}
	began := time.Now()
	if err := r.fleet.awaitRest(ctx); err != nil {
		return errors.Join(failure, err, r.fleet.crashes())
	}
	say("at rest %.0f s later", time.Since(began).Seconds())
	return errors.Join(failure, r.fleet.crashes(), r.check(ctx))
}

func (r *rig) policyPath() string { return filepath.Join(r.dir, "policy.yaml") }

func (r *rig) replicaSettings() []string {
	proxied := r.Deployment
	proxied.Cluster.Brokers, proxied.DSN = r.kafka.proxiedAddrs(), r.clickHouse.dsn(r.clickHouse.proxy.addr())
	return append(proxied.Environment(), "TIEOUT_CONFIG="+r.policyPath(),
		fmt.Sprint("TIEOUT_CACHE_MIB=", cacheMiB), fmt.Sprint("TIEOUT_FACTS_PARTITIONS=", factsPartitions))
}
