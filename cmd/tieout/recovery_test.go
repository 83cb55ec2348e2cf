package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/testbed"
)

func (d *deployment) exec(statement string) {
	d.t.Helper()
	d.rows("SELECT 1")
	testbed.Check(d.t, d.db.Exec(d.t.Context(), statement))
}

func (d *deployment) sendPayments(topic, says string, from, until int) {
	for i := from; i < until; i++ {
		d.send(topic, event("acme", fmt.Sprint("R", i), says, hourAgo))
	}
}

func (d *deployment) deleteRecords(topic string) {
	admin := kadm.NewClient(d.producer)
	ends, err := admin.ListEndOffsets(d.t.Context(), topic)
	testbed.Check(d.t, err)
	_, err = admin.DeleteRecords(d.t.Context(), ends.Offsets())
	testbed.Check(d.t, err)
}

// acceptGapOnceStopped checks that a topic is stopped aloud, and accepts its gap.
func (d *deployment) acceptGapOnceStopped(r replica, topic, why string, meanwhile func()) {
	d.t.Helper()
	testbed.Await(d.t, "word that "+why, func() bool {
		response, err := http.Get("http://" + r.addr + "/readyz")
		testbed.Check(d.t, err)
		defer response.Body.Close() //nolint:errcheck // it has been read
		body, _ := io.ReadAll(response.Body)
		return strings.Contains(string(body), why) && strings.Contains(string(body), "tieout accept-gap "+topic) && metric(d.t, r.addr, "tieout_topic_stopped") == 1
	})
	meanwhile()
	setEnvironment(d.t, d.Environment()...)
	if got := tieout("accept-gap", topic); got.code != exitClean || !strings.Contains(got.stdout, why) {
		d.t.Fatalf("accept-gap gave %+v", got)
	}
	testbed.Await(d.t, "the topic to be read on", func() bool { return metric(d.t, r.addr, "tieout_topic_stopped") == 0 })
}

func TestInputThatWasDeletedUnreadStopsItsTopic(t *testing.T) {
	for _, groupForgotten := range []bool{false, true} {
		d := newDeployment(t)
		d.sendPayments(d.Names.Attempts, booked, 0, 6)
		r := d.start("", 0)
		r.rest()
		r.stop()
		d.sendPayments(d.Names.Attempts, booked, 6, 12)
		d.deleteRecords(d.Names.Attempts)
		d.sendPayments(d.Names.Attempts, booked, 12, 13)
		d.sendPayments(d.Names.Feed, confirmed, 6, 7)
		testbed.Await(t, "the group's deletion", func() bool {
			if !groupForgotten {
				return true
			}
			deleted, err := kadm.NewClient(d.producer).DeleteGroup(t.Context(), d.Names.IntakeGroup())
			return err == nil && deleted.Err == nil
		})

		r, other := d.start("", 0), d.start("", 0)
		d.acceptGapOnceStopped(r, d.Names.Attempts, "deleted before they were read", func() {
			d.await("SELECT count(), (SELECT count() FROM findings) FROM payments", "7 0")
		})
		d.await("SELECT count() FROM payments", "8")
		d.awaitRest(0, r.addr, other.addr)
		d.want("SELECT count(), (SELECT groupArray(reference) FROM open_findings WHERE kind = 'unknown_reference') FROM payments", "8 ['R6']")
		d.want("SELECT count(), min(done) FROM seeks", "3 true")
		tieout("accept-gap", d.Names.Attempts).wantOneLine(t, "no topic has a gap")
	}
}

func TestATopicThatIsMadeAnewIsStopped(t *testing.T) {
	d := newDeployment(t)
	d.sendPayments(d.Names.Attempts, booked, 0, 3)
	d.send(d.Names.Attempts, "not JSON")
	r := d.start("", 0)
	r.rest()
	_, err := kadm.NewClient(d.producer).DeleteTopic(t.Context(), d.Names.Attempts)
	testbed.Check(t, err)
	testbed.Await(t, "the stop", func() bool { return metric(t, r.addr, "tieout_topic_stopped") == 1 })
	_, err = consumer.CreateTopic(t.Context(), d.client(), d.Names.Attempts, 3, nil)
	testbed.Check(t, err)
	d.producer = d.client()
	d.sendPayments(d.Names.Attempts, booked, 3, 12)

	d.acceptGapOnceStopped(r, d.Names.Attempts, "made anew", func() { d.want("SELECT count() FROM payments", "3") })
	r.rest()
	d.want("SELECT count() FROM payments", "12")
	if got := tieout("replay"); !strings.Contains(got.stdout, "Read 0 records; 0 still rejected, and 1 cannot") {
		t.Errorf("replay gave %+v", got)
	}
	d.want("SELECT payload FROM rejected", "not JSON")
}

// backUp takes a backup as the docs say, and returns the function that restores it.
func (d *deployment) backUp() (restore func()) {
	database := d.rows("SELECT currentDatabase()")[0]
	d.exec(fmt.Sprintf("BACKUP DATABASE %s TO File('%[1]s')", database))
	return func() {
		server := &deployment{t: d.t, Deployment: testbed.Deployment{DSN: bed.NewDSN()}}
		testbed.Check(d.t, d.db.Close())
		d.db = nil
		server.exec("DROP DATABASE " + database + " SYNC")
		server.exec(fmt.Sprintf("RESTORE DATABASE %s FROM File('%[1]s')", database))
	}
}

func TestABackupAndKafkaAreEnough(t *testing.T) {
	for _, factsExpired := range []bool{false, true} {
		d := newDeployment(t)
		d.sendPayments(d.Names.Attempts, timedOut, 0, 10)
		r := d.start("", 0)
		r.rest()
		r.stop()
		restore := d.backUp()

		r = d.start("", 0)
		d.sendPayments(d.Names.Attempts, booked, 5, 20)
		d.send(d.Names.Feed, "not JSON")
		r.rest()
		r.stop()
		const all = "SELECT 'payment', reference, state FROM payments UNION ALL SELECT id, kind, action FROM open_findings UNION ALL SELECT topic, reason, payload FROM rejected"
		want := d.rows(all)
		restore()
		d.want("SELECT count() FROM payments", "10")

		if factsExpired {
			d.deleteRecords(d.Names.Facts())
		}
		if r = d.start("", 0); factsExpired {
			d.acceptGapOnceStopped(r, d.Names.Facts(), "deleted before they were read", func() {})
		}
		r.rest()
		d.want(all, want...)
		d.want("SELECT count() FROM events", "25")
	}
}

func TestADatabaseThatGoesBackUnderARunningServiceIsFilledAgain(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	r := d.start("", 0)
	d.sendPayments(d.Names.Attempts, booked, 0, 10)
	r.rest()
	time.Sleep(time.Second) // a receipt is checked only once it is this old
	d.sendPayments(d.Names.Attempts, booked, 10, 11)
	r.rest()
	d.exec("TRUNCATE TABLE case_rows")
	d.exec("TRUNCATE TABLE payment_rows")
	time.Sleep(time.Second)
	d.sendPayments(d.Names.Attempts, booked, 11, 12)
	d.await("SELECT count() FROM payments", "12")
}
