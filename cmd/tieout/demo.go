package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

func demo(in *invocation) error {
	plan := traffic.Traffic{FaultEvery: 200, Now: time.Now(), Asking: true, ShortReferences: true}
	keep := in.flags.Bool("keep", false, "stay up afterwards, for exploring")
	in.flags.Uint64Var(&plan.Seed, "seed", 1, "the `number` that picks the traffic")
	in.flags.IntVar(&plan.Stories, "orders", 25_000, "how `many` orders to play")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	if plan.Stories < 1 || plan.Stories > 1_000_000 {
		return fmt.Errorf("--orders is %d: choose from 1 to 1000000", plan.Stories)
	}

	ctx, cancel := untilStopped()
	defer cancel()
	dir, err := os.MkdirTemp("", "tieout-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	in.settings = settings.Settings{HTTPAddr: "127.0.0.1:0", LogLevel: cmp.Or(in.settings.LogLevel, "warn")}
	servers, err := in.startServers(ctx, dir, ports{})
	if err != nil {
		return err
	}
	defer servers.close()

	providers := traffic.StartProviders()
	defer providers.Close()
	plan.Charge(providers)
	policy, err := policyfile.Parse("the demo's policy", []byte(providers.Policy("rate: 200")), policyfile.ForService)
	if err != nil {
		return err
	}
	replica, err := in.openLocalService(ctx, policy)
	if err != nil {
		return err
	}
	defer replica.Close()
	replica.ServeLocally("analyst")

	cluster := consumer.Cluster{Brokers: []string{servers.kafka.Addr()}}
	events, err := traffic.Publish(ctx, cluster, settings.DefaultNames, upToNow(plan))
	if err == nil {
		err = providers.PublishScenes(ctx, cluster, settings.DefaultNames.Attempts)
	}
	if err != nil {
		return err
	}
	shop := traffic.Shop{Seed: plan.Seed, Batches: 8, PaymentsPerBatch: 50, Now: plan.Now}
	rows, err := importShop(ctx, cluster, shop, policy)
	if err != nil {
		return err
	}
	fmt.Fprintf(in.stdout, "Kafka holds %s events of %s orders at 5 providers, and %d rows of books, a report and a bank statement.\n", thousands(events), thousands(plan.Stories), rows)

	running, stop := context.WithCancelCause(ctx)
	served := make(chan error, 1)
	go func() {
		err := servers.serve(running, in, replica)
		stop(err)
		served <- err
	}()
	verdict := in.showDemo(running, plan.Planted().WithScenes().WithShop(shop), replica, providers)
	if *keep && running.Err() == nil {
		servers.describe(in, replica)
	} else {
		stop(nil)
	}
	return cmp.Or(<-served, verdict)
}

func importShop(ctx context.Context, cluster consumer.Cluster, shop traffic.Shop, policy policyfile.File) (rows int64, err error) {
	publisher, err := consumer.NewPublisher(ctx, cluster, settings.DefaultNames)
	if err != nil {
		return 0, err
	}
	defer publisher.Close()
	reader := files.Reader{Policy: policy.Policy, Rejected: func(reconcile.Rejected) {}} // the result would show it
	for _, file := range shop.Files() {
		var content bytes.Buffer
		_ = file.Write(&content)
		imported, err := publisher.Import(ctx, &reader, file.Name, bytes.NewReader(content.Bytes()), int64(content.Len()))
		if rows += imported.Rows; err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func (in *invocation) showDemo(ctx context.Context, planted traffic.Result, replica *service.Service, providers *traffic.Providers) error {
	began := time.Now()
	if err := providers.DeliverWebhooks(ctx, replica.Addr()); err != nil {
		return err
	}
	finished, err := traffic.AwaitRest(ctx, 0, replica.Addr())
	if err != nil {
		return err
	}
	found, err := traffic.Found(ctx, replica.DB)
	if err != nil {
		return err
	}
	fmt.Fprintf(in.stdout, "Tieout judged %s payments and asked providers about %d of them in %.1f s.\n\n",
		thousands(len(found.States)), providers.Tilopay.TotalLookups()+providers.KwikPaisa.TotalLookups()+providers.Stripe.TotalLookups(), finished.Sub(began).Seconds())
	if err := showScenes(ctx, in.stdout, replica.DB); err != nil {
		return err
	}
	return showComparison(in.stdout, planted, found)
}
