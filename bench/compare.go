package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/sink"
)

var (
	only      = flag.String("systems", "tieout,streams,flink,pipe", "the systems that compare runs")
	chartPath = flag.String("chart", "", "a file for compare's chart, as SVG")
)

// A peer's JVM runs so many jobs, of at most so many orders, before the one that counts.
// The end of the first job undoes some of its compiled code, so one is too few.
const warmUps, warmUpOrders = 2, 250_000

// system is one of those compared.
type system struct {
	name, title string
	isPeer      bool
	// run is given the name of a new database.
	run  func(c *comparison, ctx context.Context, s *system, database string) (measure, error)
	runs []measure
}

// input is a pair of filled topics.
type input struct {
	names  consumer.Names
	plan   traffic.Traffic
	events int
}

// comparison is the servers and the topics that every run shares.
type comparison struct {
	*rig
	kafkaPID      int
	timed, warmUp input
}

func chosenSystems() ([]*system, error) {
	names := strings.Split(*only, ",")
	systems := slices.DeleteFunc([]*system{
		{name: "tieout", title: "Tieout", run: (*comparison).runTieout},
		{name: "streams", title: "Kafka Streams", isPeer: true, run: (*comparison).runPeer},
		{name: "flink", title: "Flink", isPeer: true, run: (*comparison).runPeer},
		{name: "pipe", title: "Bare pipe", run: (*comparison).runPipe},
	}, func(s *system) bool { return !slices.Contains(names, s.name) })
	if len(systems) != len(names) {
		return nil, fmt.Errorf("-systems %s: name each of tieout, streams, flink and pipe at most once, with commas between", *only)
	}
	return systems, nil
}

// compare runs the systems in turn on the same servers and topics.
func compare(ctx context.Context, program, dir string) error {
	systems, err := chosenSystems()
	if err != nil {
		return err
	}
	c := &comparison{}
	if c.kafkaPID, err = strconv.Atoi(os.Getenv("TIEOUT_TEST_KAFKA_PID")); err != nil {
		return errors.New("compare needs Apache Kafka: run it under scripts/apache-kafka")
	}
	if c.rig, err = newRig(ctx, program, dir); err != nil {
		return err
	}
	defer c.close()
	if slices.ContainsFunc(systems, func(s *system) bool { return s.isPeer }) {
		if err := buildPeers(ctx); err != nil {
			return err
		}
		if c.warmUp, err = c.newInput(ctx, 1, min(*orders, warmUpOrders)); err != nil {
			return err
		}
	}
	if c.timed, err = c.newInput(ctx, 0, *orders); err != nil {
		return err
	}

	for round := range *runs {
		for i := range systems {
			s := systems[(round+i)%len(systems)]
			var m measure
			if err := c.inNewDatabase(ctx, func(database string) (err error) {
				m, err = s.run(c, ctx, s, database)
				return err
			}); err != nil {
				return fmt.Errorf("%s: %w", s.title, err)
			}
			fmt.Printf("%s: %d events, %.0f a second, %.1f µs of CPU each (ClickHouse %.1f, Kafka %.1f), %.0f MiB; all right\n",
				s.title, c.timed.events, m.rate, m.cpu, m.clickHouseCPU, m.kafkaCPU, m.peakMiB)
			s.runs = append(s.runs, m)
		}
	}
	fmt.Print("\n", summary(systems))
	if *chartPath == "" {
		return nil
	}
	return os.WriteFile(*chartPath, chart(systems, c.timed.events), 0o644)
}

func (c *comparison) newInput(ctx context.Context, seed uint64, stories int) (in input, err error) {
	c.Deployment = testbed.NewDeployment(c.Cluster.Brokers[0], c.DSN)
	in = input{names: c.Names, plan: traffic.Traffic{Seed: seed, Stories: stories, FaultEvery: 100, Now: time.Now()}}
	if err = c.CreateInputs(ctx, inputPartitions, inputPartitions); err == nil {
		in.events, err = c.fill(ctx, in.plan.Events(), nativeEvents)
	}
	return in, err
}

// inNewDatabase then removes the database, and the topics and the folder named after it, so that no run pays for another's.
func (c *comparison) inNewDatabase(ctx context.Context, use func(database string) error) error {
	name := testbed.UniqueName()
	if err := c.db.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		return err
	}
	if err := use(name); err != nil {
		return err
	}
	client, err := c.Cluster.Client()
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	topics, err := admin.ListTopics(ctx)
	if err != nil {
		return err
	}
	deleted, err := admin.DeleteTopics(ctx, slices.DeleteFunc(topics.Names(), func(topic string) bool { return !strings.HasPrefix(topic, name) })...)
	return cmp.Or(err, deleted.Error(), c.db.Exec(ctx, "DROP DATABASE "+name+" SYNC"), os.RemoveAll(filepath.Join(c.dir, name)))
}

// startMeter first gets rid of the garbage and the unwritten pages of what came before.
func (c *comparison) startMeter(pid int) (meter, error) {
	debug.FreeOSMemory()
	syscall.Sync()
	return startMeter(pid, c.clickHouse.PID(), c.kafkaPID)
}

func (c *comparison) runTieout(ctx context.Context, _ *system, database string) (measure, error) {
	c.Names, c.DSN = c.timed.names, c.clickHouse.DSN(database)
	c.Names.Group = database
	meter, err := c.startMeter(0)
	if err != nil {
		return measure{}, err
	}
	replica, err := c.startReplica(ctx)
	if err != nil {
		return measure{}, err
	}
	lastInsert, err := traffic.AwaitRest(ctx, 0, replica.Addr)
	if err != nil {
		return measure{}, fmt.Errorf("%w\n%s", err, replica.Log())
	}
	m, err := meter.read(replica.PID(), c.timed.events, lastInsert)
	if err := cmp.Or(err, replica.Stop()); err != nil {
		return m, err
	}
	db, err := sink.Open(ctx, c.DSN, nil)
	if err != nil {
		return m, err
	}
	defer db.Close() //nolint:errcheck // it was only read
	found, err := traffic.Found(ctx, db)
	return m, cmp.Or(err, check(c.timed.plan.Planted(), found))
}

func (c *comparison) runPeer(ctx context.Context, s *system, database string) (measure, error) {
	cmd, err := javaPeer(ctx, s.name, c.dir)
	if err != nil {
		return measure{}, err
	}
	w, err := startWorker(cmd)
	if err != nil {
		return measure{}, err
	}
	defer w.kill()
	for range warmUps {
		if err := c.inNewDatabase(ctx, func(database string) error {
			_, err := c.runJob(w, c.warmUp, database)
			return err
		}); err != nil {
			return measure{}, fmt.Errorf("warming up: %w", err)
		}
	}
	m, err := c.runJob(w, c.timed, database)
	if err != nil {
		return m, err
	}
	found, err := c.foundByPeer(ctx, database)
	return m, cmp.Or(err, check(forPeers(c.timed.plan.Planted()), found))
}

func (c *comparison) runPipe(ctx context.Context, _ *system, database string) (measure, error) {
	self, err := os.Executable()
	if err != nil {
		return measure{}, err
	}
	w, err := startWorker(exec.CommandContext(ctx, self, pipeCommand))
	if err != nil {
		return measure{}, err
	}
	defer w.kill()
	m, err := c.runJob(w, c.timed, database)
	if err != nil {
		return m, err
	}
	rows, err := c.count(ctx, database+".events WHERE reference != '' AND at > 0")
	if err == nil && rows != uint64(c.timed.events) {
		err = fmt.Errorf("the table has %d events of %d", rows, c.timed.events)
	}
	return m, err
}

func (c *comparison) runJob(w *worker, in input, database string) (measure, error) {
	access := url.Values{"user": {c.clickHouse.User}, "password": {c.clickHouse.Password}, "database": {database}}
	meter, err := c.startMeter(w.cmd.Process.Pid)
	if err != nil {
		return measure{}, err
	}
	lastInsert, err := w.run(job{
		broker: c.Cluster.Brokers[0], attempts: in.names.Attempts, feed: in.names.Feed, partitions: inputPartitions, events: in.events,
		name: database, clickHouse: c.clickHouse.HTTPURL() + "/?" + access.Encode(),
	})
	if err != nil {
		return measure{}, err
	}
	m, err := meter.read(w.cmd.Process.Pid, in.events, lastInsert)
	if err == nil {
		_, err = w.answer()
	}
	return m, err
}

func check(planted, found traffic.Result) error {
	if wrong := planted.Differences(found); len(wrong) > 0 {
		return fmt.Errorf("the result is wrong in %d places, such as:\n%s", len(wrong), strings.Join(wrong[:min(len(wrong), 10)], "\n"))
	}
	return nil
}
