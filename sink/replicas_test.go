package sink_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/doctor"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/sink"
)

func TestAReadSeesWhatAnotherReplicaAcknowledgedBeforeItDied(t *testing.T) {
	c := newCluster(t)
	writer := testbed.OpenDB(t, c.dsn(c.hosts()...))
	readers := []*sink.DB{writer, testbed.OpenDB(t, c.dsn(c.replicas[2].host)), testbed.OpenDB(t, c.dsn(balancer))}
	save(t, writer, entryOf(paymentID("R1"), 1))
	c.setDown(0, true)
	save(t, writer, entryOf(paymentID("R2"), 1))
	for _, db := range readers {
		testbed.SameLines(t, "payments", testbed.Rows(t, db, "SELECT reference FROM payments"), []string{"R1", "R2"})
	}
	if c.insertsAt(1) == 0 || c.insertsAt(2) > 0 {
		t.Error("the writer did not keep to the next host")
	}

	c.setDown(1, true)
	if err := writer.SavePulled(t.Context(), "source", "name", "1"); err == nil {
		t.Error("one replica of three acknowledged a write")
	}
}

func TestAReadStaysOnTheConnectionThatCaughtUp(t *testing.T) {
	c := newCluster(t)
	testbed.OpenDB(t, c.dsn(balancer))
	server, err := sink.Survey(t.Context(), c.dsn(balancer)+"?conn_max_lifetime=1s", nil)
	testbed.Check(t, err)
	db, err := server.Connect()
	testbed.Check(t, err)
	defer db.Close() //nolint:errcheck // nothing was written

	c.afterSync = func() { time.Sleep(time.Second) } // the driver then wants a new connection
	if _, err := db.Pulled(t.Context(), "source"); err == nil {
		t.Error("the read went over a new connection, which a load balancer may give to a replica that is behind")
	}
	c.afterSync = nil
	testbed.Await(t, "a read", func() bool {
		_, err := db.Pulled(t.Context(), "source")
		return err == nil
	})
}

// slowRelease holds the driver up between freeing a connection's slot and putting it back in its pool.
type slowRelease struct{}

func (slowRelease) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("freeing connection buffer")) {
		time.Sleep(20 * time.Millisecond)
	}
	return len(line), nil
}

func TestAStatementWaitsUntilTheLastHasGivenUpTheConnection(t *testing.T) {
	c := newCluster(t)
	testbed.OpenDB(t, c.dsn(balancer))
	var sessions atomic.Int32
	server, err := sink.Survey(t.Context(), c.dsn(balancer), nil)
	testbed.Check(t, err)
	*sink.OpenDriver = func(options *clickhouse.Options) (driver.Conn, error) {
		sessions.Add(1)
		options.FreeBufOnConnRelease = true
		options.Logger = slog.New(slog.NewTextHandler(slowRelease{}, &slog.HandlerOptions{Level: slog.LevelDebug}))
		return c.open(options)
	}
	db, err := server.Connect()
	testbed.Check(t, err)
	defer db.Close() //nolint:errcheck // every write has been acknowledged
	for range 2 {
		testbed.Check(t, db.SavePulled(t.Context(), "source", "name", "1"))
		_, err := db.Pulled(t.Context(), "source")
		testbed.Check(t, err)
	}
	if n := sessions.Load(); n != 1 {
		t.Errorf("statements in turn took %d connections", n)
	}
}

func TestHostsThatHoldOtherRowsAreRefused(t *testing.T) {
	c := newCluster(t)
	c.replicas[1].identity = "a stranger's"
	db := testbed.OpenDB(t, c.dsn(c.hosts()...))
	c.setDown(0, true)
	save(t, db, entryOf(paymentID("R1"), 1))
	if c.insertsAt(1) > 0 || c.insertsAt(2) == 0 {
		t.Error("rows went to another database of the same name")
	}

	c.shards = 2
	if _, err := sink.Open(t.Context(), c.dsn(c.hosts()...), nil); !errors.Is(err, sink.ErrUnsafe) || !strings.Contains(err.Error(), "2 shards") {
		t.Errorf("two shards gave %v", err)
	}
}

func TestTheDoctorNamesAReplicaThatIsDown(t *testing.T) {
	c := newCluster(t)
	testbed.OpenDB(t, c.dsn(c.hosts()...))
	c.setDown(0, true)
	var report []string
	for _, r := range doctor.Examine(t.Context(), settings.Settings{ClickHouseDSN: c.dsn(c.hosts()...)}, doctor.Options{Timeout: testbed.Patience}) {
		if r.Area == "ClickHouse" {
			report = append(report, string(r.Level)+" "+r.Says)
		}
	}
	want := `^ok .* as a Replicated database\nok .*\nwarn host replica-0:9000 cannot be used: .*\nok the tables .* are up to date$`
	if got := strings.Join(report, "\n"); !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("the report is:\n%s", got)
	}
}

func TestAViewIsReadOnlyOnceAllItsTablesHaveCaughtUp(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	testbed.SameLines(t, "tables", sink.Tables(), testbed.Rows(t, db, "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'"))
	for view, tables := range map[string][]string{
		"open_findings": {"decision_rows", "finding_rows"}, "events": {"case_rows"}, "erasures": {"proof_rows", "sweep_rows"}, "settlement_summary": {"payment_rows", "tie_rows"},
	} {
		testbed.SameLines(t, "the tables of "+view, sink.TablesReadBy("SELECT * FROM "+view), tables)
	}
}

// Two replicas of Tieout write to different replicas of ClickHouse, which die in turn. A third takes over from both.
func TestWhatWasPlantedIsFoundThoughReplicasDieUnderTraffic(t *testing.T) {
	c := newCluster(t)
	d := testbed.NewDeployment(bed.KafkaAddr, "")
	testbed.Check(t, d.CreateInputs(t.Context(), 3, 5))
	publisher, err := consumer.NewPublisher(t.Context(), d.Cluster, d.Names)
	testbed.Check(t, err)
	defer publisher.Close()
	inOrder := c.hosts()
	reversed := slices.Clone(inOrder)
	slices.Reverse(reversed)
	_, stopFirst := startService(t, d, c.dsn(inOrder...))
	_, stopSecond := startService(t, d, c.dsn(reversed...))

	var addr string
	planted := traffic.Traffic{Seed: 7, Stories: 3000, FaultEvery: 20, Now: time.Now()}
	// The services may have written everything already, so it gives them redeliveries to write.
	awaitWrites := func(replica int) {
		before := c.insertsAt(replica)
		testbed.Await(t, "writes to "+inOrder[replica], func() bool {
			for e := range planted.Part(0, 20).Events() {
				testbed.Check(t, publisher.Publish(t.Context(), e))
			}
			testbed.Check(t, publisher.Flush(t.Context()))
			return c.insertsAt(replica) > before+2
		})
	}
	faults := []func(){
		func() { awaitWrites(0); c.setDown(0, true) },
		func() { awaitWrites(2); c.setDown(0, false); c.setDown(2, true) },
		func() {
			c.setDown(2, false)
			addr, _ = startService(t, d, c.dsn(balancer))
			stopFirst()
			stopSecond()
		},
		func() { awaitWrites(0); c.setDown(1, true) },
	}
	published := 0
	for e := range planted.Events() {
		testbed.Check(t, publisher.Publish(t.Context(), e))
		if published++; published%2500 == 0 && len(faults) > 0 {
			testbed.Check(t, publisher.Flush(t.Context()))
			faults[0]()
			faults = faults[1:]
		}
	}
	testbed.Check(t, publisher.Flush(t.Context()))

	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	_, err = traffic.AwaitRest(ctx, 0, addr)
	testbed.Check(t, err)
	found, err := traffic.Found(ctx, testbed.OpenDB(t, c.dsn(balancer)))
	testbed.Check(t, err)
	testbed.SameLines(t, "what was found and what was planted", planted.Planted().Differences(found), nil)
	if len(faults) > 0 || len(found.Findings) < 100 {
		t.Errorf("%d faults were left, and there are %d findings", len(faults), len(found.Findings))
	}
}

func startService(t *testing.T, d testbed.Deployment, dsn string) (addr string, stop func()) {
	d.DSN = dsn
	return testbed.StartService(t, d.Settings(), "", 0)
}
