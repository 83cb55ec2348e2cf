package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/traffic"
)

// writeShop writes the files of a shop, and returns their paths in the order of Shop.Files.
func (r *rig) writeShop(files []traffic.ShopFile) (paths []string, err error) {
	for _, f := range files {
		file, err := os.Create(filepath.Join(r.dir, f.Name))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(f.Write(file), file.Close()); err != nil {
			return nil, err
		}
		paths = append(paths, file.Name())
	}
	return paths, r.usePolicy("providers:\n  adyen:\n    " + strings.Join(traffic.ShopTerms[:], "\n    "))
}

func (r *rig) importFile(ctx context.Context, args ...string) (peakMiB int64, err error) {
	return r.runCommand(ctx, nil, append([]string{"import"}, args...)...)
}

// runCommand returns the command's peak memory in MiB, even if it fails.
func (r *rig) runCommand(ctx context.Context, stdout io.Writer, args ...string) (peak int64, err error) {
	var said strings.Builder
	command := exec.CommandContext(ctx, r.program, args...)
	command.Env, command.Stdout, command.Stderr = append(r.Environment(), r.settings...), stdout, &said
	if err := command.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	// The peak in the child's resource usage would start at this process's own.
	for len(ended) == 0 && health.Sleep(ctx, 20*time.Millisecond) {
		soFar, _ := peakMiBOf(command.Process.Pid)
		peak = max(peak, int64(soFar))
	}
	if err := <-ended; err != nil {
		return peak, fmt.Errorf("%w: %s", err, said.String())
	}
	return peak, nil
}

// reportRate times the import of one report, with no service running.
func reportRate(flags ...string) func(context.Context, *rig, uint64) ([]float64, error) {
	return func(ctx context.Context, r *rig, seed uint64) ([]float64, error) {
		shop := traffic.Shop{Seed: seed, Batches: 5, PaymentsPerBatch: *reportLines / 5, Now: time.Now()}
		paths, err := r.writeShop(shop.Files()[1:2])
		if err != nil {
			return nil, err
		}
		began := time.Now()
		peak, err := r.importFile(ctx, append(paths, flags...)...)
		took := time.Since(began).Seconds()
		fmt.Printf("%d lines in %.1f s, with at most %d MiB\n", *reportLines, took, peak)
		return []float64{float64(*reportLines) / took}, err
	}
}

// delaysBesideBatch times other payments' findings while the service takes in one large batch and ties it out.
func delaysBesideBatch(ctx context.Context, r *rig, seed uint64) ([]float64, error) {
	shop := traffic.Shop{Seed: seed, Batches: 1, PaymentsPerBatch: *orders, Now: time.Now()}
	paths, err := r.writeShop(shop.Files())
	if err != nil {
		return nil, err
	}
	for _, path := range []string{paths[0], paths[2]} {
		if _, err := r.importFile(ctx, path); err != nil {
			return nil, err
		}
	}
	if _, err := r.startRested(ctx); err != nil {
		return nil, err
	}
	probes := 0
	probeWhile := func(busy func() bool) (delays []float64, err error) {
		for busy() && health.Sleep(ctx, 100*time.Millisecond) {
			probes++
			delay, err := r.delay(ctx, "acme", fmt.Sprint("live-", probes), "check_status", time.Now())
			if err != nil {
				return nil, err
			}
			delays = append(delays, delay)
		}
		return delays, nil
	}
	quiet, err := probeWhile(func() bool { return probes < 9 })
	if err != nil {
		return nil, err
	}

	began, tied := time.Now(), make(chan error, 1)
	go func() {
		_, err := r.importFile(ctx, paths[1])
		tied <- cmp.Or(err, r.awaitCount(ctx, 1, 5*time.Minute, "batches WHERE state = 'deposited' AND lines = ? AND net = payout", *orders))
	}()
	delays, err := probeWhile(func() bool { return len(tied) == 0 })
	if err := cmp.Or(err, <-tied); err != nil {
		return nil, err
	}
	if wrong, err := r.count(ctx, "findings WHERE provider = 'adyen'"); err != nil || wrong > 0 {
		return nil, cmp.Or(err, fmt.Errorf("%d false findings were opened", wrong))
	}
	slices.Sort(quiet)
	fmt.Printf("%d lines were imported and tied out in %.1f s; before that, a finding took %.0f ms\n", *orders, time.Since(began).Seconds(), quiet[len(quiet)/2])
	return delays, nil
}
