// Bench measures the real service, as a process of its own, on real servers.
// Every run's results are checked, and a wrong run does not count.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/simulator"
)

var (
	orders      = flag.Int("orders", 1_000_000, "orders in compare and each run that counts events a second; each has about 4.3 events. In batch, its lines")
	openOrders  = flag.Int("open", 10_000_000, "orders that stored loads, before it copies them to five times as many")
	reportLines = flag.Int("lines", 10_000_000, "lines of the report in read and import")
	runs        = flag.Int("runs", 3, "runs of each benchmark, taken in turn, each with its own seed")
	duration    = flag.Duration("outage", 10*time.Minute, "how long the provider is out in hangs and refuses")
)

// A benchmark does one run, and returns its figures.
type benchmark struct {
	unit string
	run  func(ctx context.Context, r *rig, seed uint64) ([]float64, error)
}

var benchmarks = map[string]benchmark{
	"native":   {"events a second", throughput(shape{format: nativeEvents})},
	"mapped":   {"events a second", throughput(shape{format: mappedJSON})},
	"avro":     {"events a second", throughput(shape{format: mappedAvro})},
	"padded":   {"events a second", throughput(shape{format: paddedEvents})},
	"short":    {"events a second", throughput(shape{format: nativeEvents, shortReferences: true})},
	"skewed":   {"events a second", throughput(shape{format: nativeEvents, skewed: true})},
	"faulty":   {"events a second", throughput(shape{format: nativeEvents, faultEvery: 3})},
	"narrow":   {"events a second", throughput(shape{format: nativeEvents, partitions: 1})},
	"wide":     {"events a second", throughput(shape{format: nativeEvents, partitions: 64})},
	"check":    {"events a second", checkRate},
	"live":     {"ms from an event to its row", liveDelays},
	"stored":   {"lines a second for payments that have left memory", largeStore},
	"deadline": {"ms from a deadline to its finding", deadlineDelays},
	"read":     {"lines a second", reportRate("--dry-run")},
	"import":   {"lines a second", reportRate()},
	"batch":    {"ms from another payment's event to its finding", delaysBesideBatch},
	"webhooks": {"webhooks a second", webhookRate},
	"hangs":    {"calls to the provider while it was out", outage(simulator.Hangs)},
	"refuses":  {"calls to the provider while it was out", outage(simulator.Unavailable)},
}

func main() {
	embedded.ServeIfChild()
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: bench [flags] ["+strings.Join(slices.Sorted(maps.Keys(benchmarks)), "|")+"]...")
		fmt.Fprintln(os.Stderr, "       bench [flags] compare")
		flag.PrintDefaults()
	}
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"native", "deadline"}
	}
	if err := bench(names); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(names []string) error {
	if names[0] == pipeCommand {
		return servePipe(context.Background())
	}
	comparing := slices.Equal(names, []string{"compare"})
	if *orders < 1 || *runs < 1 || !comparing && slices.ContainsFunc(names, func(name string) bool { return benchmarks[name].run == nil }) {
		return errors.New("see -help for the benchmarks and their flags")
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	dir, err := os.MkdirTemp("", "tieout-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	program, err := build(ctx, dir)
	if err != nil {
		return err
	}
	if comparing {
		return compare(ctx, program, dir)
	}

	figures := map[string][]float64{}
	for seed := range uint64(*runs) {
		for _, name := range names {
			r, err := newRig(ctx, program, dir)
			if err != nil {
				return err
			}
			measured, err := benchmarks[name].run(ctx, r, seed)
			if r.close(); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			figures[name] = append(figures[name], measured...)
		}
	}
	for _, name := range names {
		values := slices.Sorted(slices.Values(figures[name]))
		fmt.Printf("%s: median %.0f %s (%.0f to %.0f, of %d)\n", name, values[len(values)/2], benchmarks[name].unit, values[0], values[len(values)-1], len(values))
	}
	return nil
}
