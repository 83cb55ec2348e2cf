//go:build deploy

// Package permissions_test runs the service with exactly what docs/permissions.md lists.
package permissions_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/doctor"
	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

func TestMain(m *testing.M) {
	embedded.ServeIfChild()
	os.Exit(m.Run())
}

type servers struct {
	*broker
	engine *embedded.ClickHouse
	relay  string
}

// lacking names the user who has every grant but one.
func lacking(i int) string { return fmt.Sprint("lacking", i) }

func grantsOf(database string) []sink.Grant { return sink.Grants(sink.SingleNode, database, false) }

func startServers(t *testing.T) servers {
	// Each works in a database of its own name.
	users := map[string][]sink.Grant{"least": grantsOf("least"), "provided": sink.Grants(sink.SingleNode, "provided", true)}
	for i := range grantsOf("any") {
		users[lacking(i)] = slices.Delete(grantsOf(lacking(i)), i, i+1)
	}
	engine := testbed.OwnClickHouse(t, map[string]string{"users.d/more.xml": testbed.UsersXML(users)})
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Check(t, err)
	t.Cleanup(func() { _ = relay.Close() })
	go testbed.Relay(relay, engine.Addr())
	return servers{startBroker(t), engine, relay.Addr().String()}
}

func (s servers) dsnOf(user string) string {
	return fmt.Sprintf("clickhouse://%s@%s/%[1]s", user, s.relay)
}

func (s servers) adminDSN(database string) string {
	return strings.Replace(s.engine.DSN(database), s.engine.Addr(), s.relay, 1)
}

func (s servers) guardedSettings(d testbed.Deployment) settings.Settings {
	guarded := d.Settings()
	guarded.KafkaBrokers, guarded.KafkaSASLMechanism, guarded.KafkaSASLUser, guarded.KafkaSASLPassword = s.guarded, "PLAIN", kafkaUser, kafkaPassword
	return guarded
}

func needed(acls []doctor.ACL, needs ...doctor.Need) []doctor.ACL {
	return slices.DeleteFunc(acls, func(acl doctor.ACL) bool { return !slices.Contains(needs, acl.Need) })
}

// examine returns the whole report, and what it says is missing.
func examine(t *testing.T, s settings.Settings) (report string, missing, otherFailures []string) {
	for _, r := range doctor.Examine(t.Context(), s, doctor.Options{Sample: 100, Timeout: testbed.Patience}) {
		report += fmt.Sprintln(r.Level, r.Says, r.Fix)
		if what, _, isMissing := strings.Cut(r.Says, " is missing, and is needed"); isMissing && r.Level == doctor.Failure {
			missing = append(missing, what)
		} else if r.Level == doctor.Failure {
			otherFailures = append(otherFailures, r.Says)
		}
	}
	t.Log(report)
	return report, missing, otherFailures
}

func wantHealthy(t *testing.T, s settings.Settings, mentions ...string) {
	t.Helper()
	report, missing, others := examine(t, s)
	testbed.SameLines(t, "failures", append(missing, others...), nil)
	for _, mention := range append(mentions, "every ACL", "every grant") {
		if !strings.Contains(report, mention) {
			t.Errorf("the report lacks %q", mention)
		}
	}
}

func TestPermissions(t *testing.T) {
	s := startServers(t)
	t.Run("from nothing", s.suffice)
	t.Run("with topics and a database provided", s.sufficeWithoutCreating)
	for i, acl := range needed(doctor.ACLs(consumer.Names{Attempts: "attempts", Feed: "feed", Group: "group"}), doctor.Always, doctor.UntilCreated) {
		t.Run("without "+acl.String(), func(t *testing.T) { s.needACL(t, i) })
	}
	for i, grant := range grantsOf("database") {
		t.Run("without "+grant.String(), func(t *testing.T) { s.needGrant(t, i) })
	}
}

// suffice has the service create all that it can, and then do each kind of work.
func (s servers) suffice(t *testing.T) {
	d := testbed.Deployment{Cluster: s.open, Names: settings.DefaultNames, DSN: s.dsnOf("least")}
	guarded := s.guardedSettings(d)
	s.allow(t, needed(doctor.ACLs(d.Names), doctor.Always, doctor.UntilCreated))
	wantHealthy(t, guarded, "payment-attempts does not exist, and the service will create it", "would need Write on topic payment-attempts")

	first, stopFirst := testbed.StartService(t, guarded, "", 0)
	second, stopSecond := testbed.StartService(t, guarded, "", 0)
	planted := traffic.Traffic{Seed: 3, Stories: 1000, FaultEvery: 20, Now: time.Now()}
	_, err := planted.Publish(t.Context(), s.open, d.Names)
	testbed.Check(t, err)
	produce(t, s.open, d.Names.Feed, "not JSON")
	awaitRest(t, first, second)
	db := testbed.OpenDB(t, s.adminDSN("least"))
	found, err := traffic.Found(t.Context(), db)
	testbed.Check(t, err)
	testbed.SameLines(t, "what was found and what was planted", planted.Planted().Differences(found), nil)
	wantHealthy(t, guarded, "2 replicas running", "met an attempt", "would need DescribeConfigs")
	if replayed, err := open(t, guarded).Replay(t.Context(), ""); err != nil || replayed.StillRejected != 1 {
		t.Errorf("replay gave %+v, %v", replayed, err)
	}

	s.allow(t, needed(doctor.ACLs(d.Names), doctor.Optional))
	wantHealthy(t, guarded, "tieout-facts keeps records for 7 days")
	cluster, err := guarded.Cluster()
	testbed.Check(t, err)
	publisher, err := consumer.NewPublisher(t.Context(), cluster, d.Names)
	testbed.Check(t, err)
	defer publisher.Close()
	produce(t, cluster, d.Names.Attempts, `{"provider":"acme","reference":"R1","outcome":"failed","counterparty":"Someone","amount":"1","currency":"USD","at":"2026-01-01T00:00:00Z"}`)
	awaitRest(t, first, second)
	testbed.Check(t, publisher.Publish(t.Context(), &reconcile.Event{Fact: reconcile.Erasure("Someone", reconcile.TimeOf(time.Now()))}))
	testbed.Check(t, publisher.Flush(t.Context()))
	awaitCount(t, db, "erasures WHERE erased_at IS NOT NULL", func(count string) bool { return count == "1" })
	stopFirst()
	stopSecond()

	before := testbed.Rows(t, db, "SELECT count() FROM payments")[0]
	testbed.StartService(t, guarded, "retention: 180d", 400*24*time.Hour)
	awaitCount(t, db, "payments", func(count string) bool { return count != before })
}

func (s servers) sufficeWithoutCreating(t *testing.T) {
	d := s.deploymentWithEvent(t, s.dsnOf("provided"))
	client, err := s.open.Client()
	testbed.Check(t, err)
	defer client.Close()
	_, err = consumer.CreateFactsTopic(t.Context(), client, d.Names, 2)
	testbed.Check(t, errors.Join(err, consumer.CreateDecisionsTopic(t.Context(), client, d.Names), consumer.CreateFindingsTopic(t.Context(), client, d.Names)))
	testbed.Check(t, testbed.OpenDB(t, s.adminDSN(testbed.UniqueName())).Exec(t.Context(), "CREATE DATABASE provided"))
	s.allow(t, needed(doctor.ACLs(d.Names), doctor.Always))

	wantHealthy(t, s.guardedSettings(d), "database provided has no tables")
	addr, _ := testbed.StartService(t, s.guardedSettings(d), "", 0)
	awaitRest(t, addr)
	testbed.Check(t, resolveAll(t, open(t, s.guardedSettings(d))))
	awaitCount(t, testbed.OpenDB(t, d.DSN), "finding_changes WHERE kind = 'orphaned_timeout' AND published", func(count string) bool { return count == "2" })
}

func resolveAll(t *testing.T, replica *service.Service) error {
	ids := testbed.Rows(t, replica.DB, "SELECT id FROM open_findings")
	_, err := replica.Desk().As(reconcile.Author{Name: "analyst-1", Via: "token"}).Decide(t.Context(),
		desk.Request{Verb: reconcile.VerbResolve, Reason: "test", Filter: desk.Filter{"id": ids}})
	return err
}

func (s servers) needACL(t *testing.T, i int) {
	d := s.deploymentWithEvent(t, s.adminDSN(testbed.UniqueName()))
	acls := needed(doctor.ACLs(d.Names), doctor.Always, doctor.UntilCreated)
	withheld := acls[i]
	// Describe lets the service get as far as the work that the withheld ACL is for.
	acls[i].Operation = kmsg.ACLOperationDescribe
	wantMissing := func() {
		_, missing, others := examine(t, s.guardedSettings(d))
		testbed.SameLines(t, "failures", append(missing, others...), []string{withheld.String()})
	}
	s.allow(t, slices.Delete(slices.Clone(acls), i, i+1))
	wantMissing()
	s.allow(t, acls[i:i+1])
	wantMissing()

	if withheld.Need == doctor.UntilCreated {
		if _, err := tryToOpen(t, s.guardedSettings(d)); err == nil || !strings.Contains(err.Error(), "AUTHORIZATION_FAILED") {
			t.Errorf("the start gave %v", err)
		}
		return
	}
	replica, stop := testbed.RunService(t, s.guardedSettings(d), "", 0)
	switch withheld.Name {
	case d.Names.Findings():
		awaitCount(t, replica.DB, "finding_changes", func(count string) bool { return count == "1" })
		awaitRest(t, replica.Addr())
		testbed.SameLines(t, "what is published", testbed.Rows(t, replica.DB, "SELECT published FROM finding_changes"), []string{"false"})
		return
	case d.Names.Decisions():
		awaitRest(t, replica.Addr())
		if err := resolveAll(t, replica); withheld.Operation == kmsg.ACLOperationWrite {
			if err == nil || !strings.Contains(err.Error(), "AUTHORIZATION_FAILED") {
				t.Errorf("resolving gave %v", err)
			}
			return
		}
		stop()
		replica, _ = testbed.RunService(t, s.guardedSettings(d), "", 0)
	}
	testbed.Await(t, "the service to be refused", func() bool {
		response, err := http.Get("http://" + replica.Addr() + "/readyz")
		testbed.Check(t, err)
		body, _ := io.ReadAll(response.Body)
		testbed.Check(t, response.Body.Close())
		return strings.Contains(string(body), "AUTHORIZATION_FAILED")
	})
}

func (s servers) needGrant(t *testing.T, i int) {
	withheld := grantsOf(lacking(i))[i]
	d := testbed.NewDeployment(s.open.Brokers[0], s.dsnOf(lacking(i)))
	_, missing, _ := examine(t, d.Settings())
	testbed.SameLines(t, "missing grants", missing, []string{withheld.String()})

	db, err := sink.Open(t.Context(), d.DSN, nil)
	if err == nil {
		defer db.Close() //nolint:errcheck // its work is done
		if err = db.Exec(t.Context(), "INSERT INTO case_rows (hash) SELECT 1"); err == nil {
			err = db.Expire(t.Context(), 1)
		}
		if err == nil {
			err = db.PurgeErased(t.Context(), reconcile.Pseudonym("Someone"), nil)
		}
	}
	if err == nil || !strings.Contains(err.Error(), "the grant "+withheld.Privilege) {
		t.Errorf("the store's work gave %v", err)
	}
}

func (s servers) deploymentWithEvent(t *testing.T, dsn string) testbed.Deployment {
	d := testbed.NewDeployment(s.open.Brokers[0], dsn)
	testbed.Check(t, d.CreateInputs(t.Context(), 1, 1))
	const timeout = `{"provider":"acme","reference":"R1","outcome":"timeout","amount":"1","currency":"USD","at":"2026-01-01T00:00:00Z"}`
	produce(t, s.open, d.Names.Attempts, timeout)
	produce(t, s.open, d.Names.Feed, timeout)
	return d
}

func produce(t *testing.T, cluster consumer.Cluster, topic, value string) {
	client, err := cluster.Client()
	testbed.Check(t, err)
	defer client.Close()
	testbed.Check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
}

func tryToOpen(t *testing.T, s settings.Settings) (*service.Service, error) {
	policy, err := policyfile.Load("", policyfile.ForService)
	testbed.Check(t, err)
	return service.Open(t.Context(), s, policy, slog.New(slog.DiscardHandler))
}

func open(t *testing.T, s settings.Settings) *service.Service {
	opened, err := tryToOpen(t, s)
	testbed.Check(t, err)
	t.Cleanup(opened.Close)
	return opened
}

func awaitRest(t *testing.T, addrs ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	_, err := traffic.AwaitRest(ctx, 0, addrs...)
	testbed.Check(t, err)
}

func awaitCount(t *testing.T, db *sink.DB, from string, fits func(string) bool) {
	t.Helper()
	testbed.Await(t, "the count of "+from, func() bool { return fits(testbed.Rows(t, db, "SELECT count() FROM "+from)[0]) })
}
