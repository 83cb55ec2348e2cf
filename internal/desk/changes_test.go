package desk_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

// awaitChanges returns a moment at which the log had so many changes, all published.
func (o *office) awaitChanges(count int) time.Time {
	o.t.Helper()
	testbed.Await(o.t, fmt.Sprint(count, " published changes"), func() bool {
		return testbed.Rows(o.t, o.DB, "SELECT countIf(published) >= "+fmt.Sprint(count)+" FROM finding_changes")[0] == "1"
	})
	return o.Now()
}

// published reads the findings topic as a consumer should: it drops a version that is no higher than the last.
func (o *office) published() (told []string) {
	o.t.Helper()
	client, err := o.Cluster.Client(kgo.ConsumeTopics(o.Names.Findings()), kgo.FetchMaxWait(50*time.Millisecond))
	testbed.Check(o.t, err)
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(o.t.Context(), o.Names.Findings())
	testbed.Check(o.t, err)
	unread, latest := int64(0), map[string]uint64{}
	ends.Each(func(end kadm.ListedOffset) { unread += end.Offset })
	for unread > 0 {
		for record := range client.PollFetches(o.t.Context()).RecordsAll() {
			var c desk.Change
			testbed.Check(o.t, json.Unmarshal(record.Value, &c))
			if unread--; string(record.Key) != c.ID || c.Version >= 1<<53 {
				o.t.Errorf("key %s has %s", record.Key, record.Value)
			}
			if c.Version > latest[c.ID] {
				latest[c.ID], told = c.Version, append(told, fmt.Sprint(c.Reference, " ", c.Change, " ", c.Status, " ", c.AtRisk))
			}
		}
	}
	return told
}

func TestEachChangeIsPublishedAndThePastCanBeAskedFor(t *testing.T) {
	o := newOffice(t, "")
	moments := []time.Time{o.Now().Add(-time.Minute)}
	for _, step := range []func(){
		func() { o.send(doubleCharge("A")...) },
		func() { o.decide(resolving("refunded", "A")) },
		func() { o.send(charge("A", 3)) },
		func() { o.send(charge("A", 3), event("A", 4, `"status":"reversed","provider_id":"ch_3"`)) },
		func() {
			o.decide(desk.Request{Verb: reconcile.VerbAssign, Filter: desk.Filter{"reference": {"A"}}, Assignee: "me"})
		},
		func() { o.send(event("A", 5, `"status":"reversed","provider_id":"ch_2"`)) },
	} {
		step()
		moments = append(moments, o.awaitChanges(len(moments)))
	}
	want := []string{
		"A opened open 100.00", "A resolved resolved 100.00", "A reopened open 200.00",
		"A changed open 100.00", "A changed open 100.00", "A cleared cleared 100.00",
	}
	if got := o.published(); !slices.Equal(got, want) {
		t.Errorf("the topic has %q", got)
	}
	for i, atRisk := range []string{"0", "100", "0", "200", "100", "100", "0"} {
		o.want(fmt.Sprintf("SELECT sum(amount_at_risk) FROM open_findings_at(at = '%s')", moments[i].Format("2006-01-02 15:04:05.000")), atRisk)
	}
}

func TestAFindingThatClosedUnseenIsLoggedAsOpenedToo(t *testing.T) {
	o := newOffice(t, "")
	o.send(doubleCharge("A")...)
	wasOpen := o.awaitChanges(1)
	o.send(event("A", 5, `"status":"reversed","provider_id":"ch_2"`))
	o.stop()
	o.DB = testbed.OpenDB(t, o.DSN)
	testbed.Check(t, o.DB.Exec(t.Context(), "TRUNCATE TABLE finding_change_rows"))
	for range 2 {
		testbed.Check(t, o.DB.LogChanges(t.Context(), time.Time{}))
	}
	o.want("SELECT groupArray(change) FROM (SELECT * FROM finding_changes ORDER BY version)", "['opened','cleared']")
	o.want(fmt.Sprintf("SELECT reference FROM open_findings_at(at = '%s')", wasOpen.Format("2006-01-02 15:04:05.000")), "A")
}

func TestAFindingThatCameBackAndWasResolvedUnseenIsLoggedAsResolved(t *testing.T) {
	o := newOffice(t, "")
	o.send(doubleCharge("A")...)
	o.decide(resolving("refunded", "A"))
	o.awaitChanges(2)
	lastSeen := testbed.Rows(t, o.DB, "SELECT max(version) FROM finding_changes")[0]
	o.send(event("A", 5, `"status":"reversed","provider_id":"ch_2"`))
	o.send(charge("A", 6))
	wasOpen := o.Now()
	o.decide(resolving("refunded", "A"))
	o.stop()
	o.DB = testbed.OpenDB(t, o.DSN)
	testbed.Check(t, o.DB.Exec(t.Context(), "DELETE FROM finding_change_rows WHERE version > "+lastSeen))
	testbed.Check(t, o.DB.LogChanges(t.Context(), time.Time{}))
	o.want("SELECT groupArray(change) FROM (SELECT * FROM finding_changes ORDER BY version)", "['opened','resolved','reopened','resolved']")
	o.want(fmt.Sprintf("SELECT reference FROM open_findings_at(at = '%s')", wasOpen.Add(-time.Millisecond).Format("2006-01-02 15:04:05.000")), "A")
}

func TestChangesWaitForATopicThatIsAway(t *testing.T) {
	o := newOffice(t, "")
	client, err := o.Cluster.Client()
	testbed.Check(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).DeleteTopic(t.Context(), o.Names.Findings())
	testbed.Check(t, err)
	o.send(doubleCharge("A")...)
	testbed.Await(t, "the log", func() bool {
		return len(testbed.Rows(t, o.DB, "SELECT id FROM finding_changes WHERE NOT published")) == 1
	})

	o.stop()
	o.start()
	o.awaitChanges(1)
	if got := o.published(); !slices.Equal(got, []string{"A opened open 100.00"}) {
		t.Errorf("the topic has %q", got)
	}
}
