// Chaos runs the real service on three Apache Kafka brokers and ClickHouse, breaks
// them all, and compares what it finds with what was planted. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tieout/tieout/internal/embedded"
)

var (
	seed       = flag.Uint64("seed", 1, "picks the traffic, the faults and their order")
	orders     = flag.Int("orders", 1_200_000, "orders in each scenario; each has about 4.3 events")
	span       = flag.Duration("over", 16*time.Minute, "how long each scenario's traffic and faults are spread over")
	faultCount = flag.Int("faults", 520, "faults to plan in storm; those that find nothing to strike are not counted")
	only       = flag.String("only", "", "plan only the faults whose names contain this `text`")
)

// A scenario publishes the rig's traffic, and does its worst meanwhile.
type scenario func(context.Context, *rig) error

var scenarios = map[string]scenario{"storm": storm, "outages": outages, "resume": resume, "soak": soak}

// overrun is how much longer than planned a scenario may take before it counts as stuck.
const overrun = 10 * time.Minute

func main() {
	embedded.ServeIfChild()
	serveIfSkewedReplica()
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: chaos [flags] storm|outages|resume|soak...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := chaos(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func chaos(names []string) error {
	isUnknown := func(name string) bool { return scenarios[name] == nil }
	if *orders < 1000 || *span < time.Second || *faultCount < 1 || len(names) == 0 || slices.ContainsFunc(names, isUnknown) {
		return errors.New("see -help for the scenarios and their flags; -orders is at least 1000")
	}
	if faults = slices.DeleteFunc(faults, func(f fault) bool { return !strings.Contains(f.name, *only) }); len(faults) == 0 {
		return fmt.Errorf("no fault's name contains %q", *only)
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or a closed output would end it with the servers still up
	logs, err := os.MkdirTemp("", "tieout-chaos-logs-")
	if err != nil {
		return err
	}
	if err := runScenarios(ctx, names, logs); err != nil {
		return fmt.Errorf("%w\nthe logs are in %s", err, logs)
	}
	return os.RemoveAll(logs)
}

func runScenarios(ctx context.Context, names []string, logs string) error {
	dir, err := os.MkdirTemp("", "tieout-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	program := filepath.Join(dir, "tieout")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/tieout").CombinedOutput(); err != nil {
		return fmt.Errorf("building tieout: %w: %s", err, output)
	}
	kafka := &kafkaCluster{dir: dir, logs: logs}
	defer kafka.close()
	if err := kafka.open(ctx); err != nil {
		return err
	}
	for _, name := range names {
		say("== %s, seed %d", name, *seed)
		r := &rig{kafka: kafka, program: program, dir: filepath.Join(dir, name), logs: filepath.Join(logs, name)}
		if err := r.play(ctx, scenarios[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// say prints a line with the time, by which it can be found in the logs.
func say(format string, args ...any) {
	fmt.Println(time.Now().UTC().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}
