package desk_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

var servers testbed.Servers

func TestMain(m *testing.M) { os.Exit(servers.Run(m)) }

// office is a running service, and a resolver's desk at it.
type office struct {
	*desk.Desk
	testbed.Deployment
	t      *testing.T
	policy string
	addr   string
	stop   func()
	// shift moves the clock of the next service to start.
	shift time.Duration
}

func newOffice(t *testing.T, policy string) *office {
	t.Helper()
	t.Parallel()
	o := &office{Deployment: testbed.NewDeployment(servers.KafkaAddr, servers.NewDSN()), t: t, policy: policy}
	testbed.Check(t, o.CreateInputs(t.Context(), 1, 1))
	o.start()
	return o
}

func (o *office) start() {
	replica, stop := testbed.RunService(o.t, o.Settings(), o.policy, o.shift)
	o.Desk, o.addr, o.stop = replica.Desk().As(reconcile.Author{Name: "analyst-1", Via: "token"}), replica.Addr(), stop
}

// send returns once the events are judged.
func (o *office) send(events ...string) {
	o.t.Helper()
	o.produce(o.Names.Feed, events...)
	o.awaitRest()
}

func (o *office) produce(topic string, values ...string) {
	o.t.Helper()
	o.Produce(o.t, topic, values...)
}

func (o *office) awaitRest() {
	o.t.Helper()
	_, err := traffic.AwaitRest(o.t.Context(), o.shift, o.addr)
	testbed.Check(o.t, err)
}

func (o *office) want(query string, want ...string) {
	o.t.Helper()
	testbed.SameLines(o.t, query, testbed.Rows(o.t, o.DB, query), want)
}

var anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)

// event is about 100.00 USD at the provider acme, unless what it says is otherwise.
func event(reference string, second int, says string) string {
	return fmt.Sprintf(`{"provider":"acme","reference":%q,"at":%q,"amount":"100.00","currency":"USD",%s}`,
		reference, anHourAgo.Add(time.Duration(second)*time.Second).Format(time.RFC3339), says)
}

func charge(reference string, n int) string {
	return event(reference, n, fmt.Sprintf(`"status":"succeeded","provider_id":"ch_%d"`, n))
}

func doubleCharge(reference string) []string {
	return []string{event(reference, 0, `"outcome":"succeeded"`), charge(reference, 1), charge(reference, 2)}
}
