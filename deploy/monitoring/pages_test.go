//go:build deploy

package monitoring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/simulator"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

func TestTheRulesPassTheirPromtoolTests(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"check", "rules", rulesFile}, append([]string{"test", "rules"}, ruleTests()...)} {
		if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s", err, output)
		}
	}
}

type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// onCall is an Alertmanager with the shipped routing, and what its two receivers have been sent.
type onCall struct {
	t    *testing.T
	addr string

	mu sync.Mutex
	// heard has a line for each notification, and said the description of each alert that fired.
	heard []string
	said  map[string]string
}

func startOnCall(t *testing.T) *onCall {
	o := &onCall{t: t, said: map[string]string{}}
	receiver := httptest.NewServer(o)
	t.Cleanup(receiver.Close)
	config := regexp.MustCompile(`(?m)^  - name: .*$`).ReplaceAllString(spedUp(read(t, routingFile)), "$0\n    webhook_configs: [{url: '"+receiver.URL+"'}]")
	o.addr = serve(t, "alertmanager", "--config.file="+write(t, config), "--storage.path="+t.TempDir(), "--cluster.listen-address=")
	return o
}

func (o *onCall) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var n struct {
		Receiver, Status string
		GroupLabels      map[string]string
		Alerts           []alert
	}
	if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
		o.t.Error(err)
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heard = append(o.heard, strings.Join([]string{n.Receiver, n.Status, n.GroupLabels["alertname"], n.GroupLabels["provider"]}, " "))
	if n.Status == "firing" {
		o.said[n.GroupLabels["alertname"]] = n.Alerts[0].Annotations["description"]
	}
}

func (o *onCall) notifications() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.heard)
}

func (o *onCall) has(notifications ...string) bool {
	heard := o.notifications()
	return !slices.ContainsFunc(notifications, func(n string) bool { return !slices.Contains(heard, n) })
}

func (o *onCall) wantSaid(name, pattern string) {
	o.t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.t.Log(o.said[name]); !regexp.MustCompile(pattern).MatchString(o.said[name]) {
		o.t.Errorf("%s does not say %s", name, pattern)
	}
}

// alerts returns the names of those that are inhibited, or of those that are not.
func (o *onCall) alerts(inhibited bool) (names []string) {
	for _, a := range getJSON[[]alert](o.t, fmt.Sprintf("http://%s/api/v2/alerts?inhibited=%t&active=%t", o.addr, inhibited, !inhibited)) {
		names = append(names, strings.TrimSpace(a.Labels["alertname"]+" "+a.Labels["provider"]+" "+a.Labels["job"]))
	}
	slices.Sort(names)
	return names
}

func TestADoubleChargeAndAnOutageAreOnePageEachAndResolve(t *testing.T) {
	t.Parallel()
	in, providers, onCall := install(t), traffic.StartProviders(), startOnCall(t)
	t.Cleanup(providers.Close)
	policy := "defaults: {grace: 0s}\npage_above: {USD: 1000}\n" + providers.Policy("rate: 500, ladder: [50ms], breaker: {failures: 2, open_for: 200ms}")
	for i := range 50 {
		in.chargeTwice("adyen", fmt.Sprint("history-", i), time.Now().Add(-time.Hour))
	}

	// Every other call that times out has charged the customer, which is more money than the limit.
	calls := 0
	timeOut := func() {
		if calls++; calls%2 == 0 {
			providers.Tilopay.Charge(fmt.Sprint(calls), "25.00", "USD")
		}
		in.send("tilopay", fmt.Sprint(calls), timedOut, time.Now())
		time.Sleep(100 * time.Millisecond)
	}
	providers.Tilopay.SetFault(simulator.Unavailable)
	timeOut()
	in.chargeTwice("tilopay", "twice", time.Now())
	replicas := []string{in.startReplica(policy), in.startReplica(policy)}
	testbed.Await(t, "the first findings to be counted", func() bool {
		return slices.ContainsFunc(replicas, func(addr string) bool {
			metrics, _ := traffic.Scrape(t.Context(), addr)
			return metrics["tieout_open_findings"] == 52
		})
	})
	prometheus := startPrometheus(t, replicas, onCall.addr)

	pages := []string{"tieout-page firing TieoutDoubleCharge tilopay", "tieout-page firing TieoutProviderDown tilopay"}
	testbed.Await(t, "two pages, and the breaker's ticket to be inhibited", func() bool {
		timeOut()
		return onCall.has(pages...) && slices.Contains(onCall.alerts(true), "TieoutBreakerOpen tilopay tieout")
	})
	onCall.wantSaid("TieoutDoubleCharge", `^tilopay put .* Since 2\d{3}-.* Paid too much: 25.00 USD\. It has .*Do not retry under a new reference`)
	onCall.wantSaid("TieoutProviderDown", `^The fault is at tilopay.* Since 2\d{3}-.* \d\d+ of \d\d+, and more keep coming\. Money in doubt: \d+\.00 USD\..*do not retry`)

	providers.Tilopay.SetFault(simulator.Healthy)
	in.send("tilopay", "answered", booked, time.Now())
	in.send("tilopay", "refund", booked+`,"operation":"refund","original_reference":"twice"`, time.Now())
	ends := []string{"tieout-page resolved TieoutDoubleCharge tilopay", "tieout-page resolved TieoutProviderDown tilopay"}
	testbed.Await(t, "both to resolve", func() bool { return onCall.has(ends...) })
	testbed.SameLines(t, "the notifications", onCall.notifications(), append(pages, ends...))

	if !prometheus.hasData(t, `tieout_open_findings{age="new", action="book_payment"} >= 5 and on () tieout_at_risk_amount{age="new"} > 1000`) {
		t.Error("the outage left too little behind to show that it is no second page")
	}
	if prometheus.hasData(t, `max_over_time(ALERTS{alertstate="firing", severity="critical", alertname!~"TieoutDoubleCharge|TieoutProviderDown"}[1h])`) {
		t.Errorf("another page fired: %q", onCall.alerts(false))
	}
}

func TestAnAlertInhibitsOnlyWhatItExplains(t *testing.T) {
	t.Parallel()
	onCall := startOnCall(t)
	// Each job is an installation of its own.
	getsThrough := map[string]bool{
		"TieoutProviderDown acme outage": true, "TieoutDoubleCharge acme outage": true, "TieoutBreakerOpen other outage": true, "TieoutBehind  outage": true,
		"TieoutFeedSilent acme outage": false, "TieoutPaymentsUnbooked acme outage": false, "TieoutTimeoutsUnresolved acme outage": false,
		"TieoutFeedSilent acme silence": true, "TieoutDoubleCharge acme silence": true, "TieoutFindingsOpen acme silence": false,
		"TieoutTimeoutsUnresolved acme calm": true, "TieoutMoneyAtRisk acme calm": true,
		"TieoutDoubleCharge acme twice": true, "TieoutMoneyAtRisk acme twice": false,
		"TieoutReportLate acme late": true, "TieoutSettlementOverdue acme late": false, "TieoutDepositOverdue acme late": true,
		"TieoutCredentialsRefused acme keys": true, "TieoutBreakerOpen acme keys": false,
		"TieoutBehind  slow": true, "TieoutFeedSilent acme slow": false, "TieoutDoubleCharge acme slow": true,
	}
	for _, cause := range []string{"Absent", "ClickHouseFailing", "KafkaFailing", "TopicStopped", "TransactionOpen"} {
		maps.Copy(getsThrough, map[string]bool{"Tieout" + cause + "  " + cause: true, "TieoutBehind  " + cause: false, "TieoutFindingsUncounted  " + cause: false})
	}
	var (
		alerts []alert
		want   []string
	)
	for line, through := range getsThrough {
		words := strings.Split(line, " ")
		if alerts = append(alerts, alert{Labels: map[string]string{"alertname": words[0], "provider": words[1], "job": words[2]}}); through {
			want = append(want, line)
		}
	}
	body, _ := json.Marshal(alerts)
	response, err := http.Post("http://"+onCall.addr+"/api/v2/alerts", "application/json", bytes.NewReader(body))
	testbed.Check(t, err)
	testbed.Check(t, response.Body.Close())
	testbed.Await(t, "the inhibitions", func() bool { return len(onCall.alerts(true)) >= len(alerts)-len(want) })
	testbed.SameLines(t, "the alerts that get through", onCall.alerts(false), want)
}
