package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-faster/jx"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/traffic"
)

// checkRate times the check command on a file of JSON Lines, with a line of output for each payment and finding.
func checkRate(ctx context.Context, r *rig, seed uint64) ([]float64, error) {
	plan, path := traffic.Traffic{Seed: seed, Stories: *orders, FaultEvery: 100, Now: time.Now()}, filepath.Join(r.dir, "events.jsonl")
	events, err := writeEvents(path, plan)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(path + ".out")
	if err != nil {
		return nil, err
	}
	defer output.Close() //nolint:errcheck // the command wrote it
	began := time.Now()
	peak, err := r.runCommand(ctx, output, "check", "--format", "jsonl", path)
	took := time.Since(began).Seconds()
	if exit, exited := errors.AsType[*exec.ExitError](err); !exited || exit.ExitCode() != 1 {
		return nil, cmp.Or(err, errors.New("check found nothing"))
	}
	fmt.Printf("%d events in %.1f s, with at most %d MiB\n", events, took, peak)
	found, err := readResult(output.Name())
	return []float64{float64(events) / took}, cmp.Or(err, check(plan.Planted(), found))
}

func writeEvents(path string, plan traffic.Traffic) (count int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for e := range plan.Events() {
		_, _ = out.Write(append(decode.Encode(out.AvailableBuffer(), e), '\n'))
		count++
	}
	return count, cmp.Or(out.Flush(), file.Sync(), file.Close())
}

func readResult(path string) (traffic.Result, error) {
	found := traffic.NewResult()
	output, err := os.ReadFile(path)
	for lines := jx.DecodeBytes(output); err == nil && lines.Next() == jx.Object; {
		record := map[string]string{}
		err = lines.Obj(func(d *jx.Decoder, name string) (err error) {
			if d.Next() != jx.String {
				return d.Skip()
			}
			record[name], err = d.Str()
			return err
		})
		if record["record"] == "payment" {
			found.States[record["reference"]] = record["state"]
		} else {
			found.Findings[traffic.Finding{
				Subject: cmp.Or(record["reference"], record["order_id"]), Kind: record["kind"], Action: record["action"], AtRisk: record["amount_at_risk"] + " " + record["currency"],
			}]++
		}
	}
	return found, err
}
