package console_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

var servers testbed.Servers

func TestMain(m *testing.M) { os.Exit(servers.Run(m)) }

// site is a running service, with a token for each role and a second resolver.
type site struct {
	testbed.Deployment
	t         *testing.T
	addr, url string
	rows      func(query string) []string
}

func tokenOf(name string) string { return name + strings.Repeat("0", 24) }

func newSite(t *testing.T, policy string) *site {
	t.Helper()
	t.Parallel()
	s := &site{Deployment: testbed.NewDeployment(servers.KafkaAddr, servers.NewDSN()), t: t}
	testbed.Check(t, s.CreateInputs(t.Context(), 1, 1))
	settings := s.Settings()
	for name, role := range map[string]string{"analyst-1": "resolver", "analyst-2": "resolver", "support": "checker", "auditor": "reader"} {
		settings.AccessTokens += fmt.Sprintf("%s:%s:%s,", name, role, tokenOf(name))
	}
	replica, _ := testbed.RunService(t, settings, policy, 0)
	s.addr, s.url = replica.Addr(), "http://"+replica.Addr()
	s.rows = func(query string) []string { return testbed.Rows(t, replica.DB, query) }
	return s
}

// send returns once the events are judged.
func (s *site) send(events ...string) {
	s.t.Helper()
	s.Produce(s.t, s.Names.Feed, events...)
	_, err := traffic.AwaitRest(s.t.Context(), 0, s.addr)
	testbed.Check(s.t, err)
}

func (s *site) want(query string, want ...string) {
	s.t.Helper()
	testbed.SameLines(s.t, query, s.rows(query), want)
}

var anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)

// event is about 1250.50 USD at the provider acme.
func event(reference string, second int, says string) string {
	return fmt.Sprintf(`{"provider":"acme","reference":%q,"at":%q,"amount":"1250.50","currency":"USD",%s}`,
		reference, anHourAgo.Add(time.Duration(second)*time.Second).Format(time.RFC3339), says)
}

func charge(reference string, n int) string {
	return event(reference, n, fmt.Sprintf(`"status":"succeeded","provider_id":"ch_%s_%d"`, reference, n))
}

func doubleCharge(reference string) []string {
	return []string{event(reference, 0, `"outcome":"succeeded"`), charge(reference, 1), charge(reference, 2)}
}

// await is for what the tie-out and the roll-up write in their own time.
func (s *site) await(query string, want ...string) {
	s.t.Helper()
	testbed.Await(s.t, query, func() bool { return slices.Equal(s.rows(query), want) })
}
