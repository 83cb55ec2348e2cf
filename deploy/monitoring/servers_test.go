//go:build deploy

package monitoring

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

var bed testbed.Servers

func TestMain(m *testing.M) { os.Exit(bed.Run(m)) }

// speedUp is how many times shorter every duration in the rules and the routing is made. Nothing else in them changes.
const speedUp = 30

func spedUp(text string) string {
	seconds := map[byte]int{'s': 1, 'm': 60, 'h': 3600, 'd': 86400}
	return regexp.MustCompile(`\b\d+[smhd]\b`).ReplaceAllStringFunc(text, func(duration string) string {
		last := len(duration) - 1
		count, _ := strconv.Atoi(duration[:last])
		return fmt.Sprintf("%dms", 1000*count*seconds[duration[last]]/speedUp)
	})
}

func write(t *testing.T, content string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	testbed.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// serve runs a server until the test ends, and returns its address.
func serve(t *testing.T, program string, args ...string) string {
	t.Helper()
	log, err := os.Create(write(t, ""))
	testbed.Check(t, err)
	cmd := exec.CommandContext(t.Context(), program, append(args, "--web.listen-address=127.0.0.1:0")...)
	cmd.Stdout, cmd.Stderr = log, log
	testbed.Check(t, cmd.Start())
	t.Cleanup(func() {
		if _, _ = cmd.Wait(), log.Close(); t.Failed() {
			t.Log(read(t, log.Name()))
		}
	})
	var addrs []string
	testbed.Await(t, program+" to listen", func() bool {
		addrs = matches(`Listening on.*address=(127.0.0.1:[1-9]\d*)`, read(t, log.Name()))
		return len(addrs) > 0
	})
	testbed.Await(t, program+" to be ready", func() bool {
		response, err := http.Get("http://" + addrs[0] + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return addrs[0]
}

func getJSON[T any](t *testing.T, url string) (answer T) {
	t.Helper()
	response, err := http.Get(url)
	testbed.Check(t, err)
	defer response.Body.Close() //nolint:errcheck // it has been read
	testbed.Check(t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

type prometheus string

func startPrometheus(t *testing.T, replicas []string, alertmanagers ...string) prometheus {
	config := spedUp("global: {scrape_interval: 15s}") + fmt.Sprintf(`
rule_files: [%q]
scrape_configs: [{job_name: tieout, static_configs: [{targets: [%s], labels: {namespace: payments}}]}]
alerting: {alertmanagers: [{static_configs: [{targets: [%s]}]}]}`,
		write(t, spedUp(read(t, rulesFile))), strings.Join(replicas, ", "), strings.Join(alertmanagers, ", "))
	return prometheus(serve(t, "prometheus", "--config.file="+write(t, config), "--storage.tsdb.path="+t.TempDir()))
}

// hasData reports whether a query gives a number.
func (p prometheus) hasData(t *testing.T, query string) bool {
	t.Helper()
	answer := getJSON[struct {
		Error string
		Data  struct {
			Result []struct{ Value [2]json.RawMessage }
		}
	}](t, "http://"+string(p)+"/api/v1/query?query="+url.QueryEscape(query))
	if answer.Error != "" {
		t.Fatalf("%s: %s", query, answer.Error)
	}
	return len(answer.Data.Result) > 0 && string(answer.Data.Result[0].Value[1]) != `"NaN"`
}

// installation is a test's own topics, tables and replicas.
type installation struct {
	testbed.Deployment
	t        *testing.T
	producer *kgo.Client
}

func install(t *testing.T) *installation {
	in := &installation{Deployment: testbed.NewDeployment(bed.KafkaAddr, bed.NewDSN()), t: t}
	testbed.Check(t, in.CreateInputs(t.Context(), 2, 3))
	client, err := in.Cluster.Client()
	testbed.Check(t, err)
	t.Cleanup(client.Close)
	in.producer = client
	return in
}

// startReplica returns its address.
func (in *installation) startReplica(policy string) string {
	file, err := policyfile.Parse("policy", []byte(policy), policyfile.ForService)
	testbed.Check(in.t, err)
	s, err := service.Open(in.t.Context(), settings.Settings{
		KafkaBrokers: bed.KafkaAddr, ClickHouseDSN: in.DSN, HTTPAddr: "127.0.0.1:0", FactsPartitions: "2",
		AttemptsTopic: in.Names.Attempts, FeedTopic: in.Names.Feed, Group: in.Names.Group,
	}, file, slog.New(slog.NewTextHandler(in.t.Output(), nil)))
	testbed.Check(in.t, err)
	ended := make(chan error)
	go func() { ended <- s.Run(in.t.Context()) }()
	in.t.Cleanup(func() {
		if err := <-ended; err != nil {
			in.t.Error(err)
		}
		s.Close()
	})
	return s.Addr()
}

// send publishes an event for 25.00 USD.
func (in *installation) send(provider, reference, says string, at time.Time) {
	event := fmt.Sprintf(`{"provider":%q,"reference":%q,%s,"amount":"25.00","currency":"USD","at":%q}`, provider, reference, says, at.Format(time.RFC3339Nano))
	testbed.Check(in.t, in.producer.ProduceSync(in.t.Context(), &kgo.Record{Topic: in.Names.Attempts, Value: []byte(event)}).FirstErr())
}

const timedOut, booked = `"outcome":"timeout"`, `"outcome":"succeeded"`

func (in *installation) chargeTwice(provider, reference string, at time.Time) {
	for _, says := range []string{booked, `"status":"succeeded","provider_id":"first"`, `"status":"succeeded","provider_id":"second"`} {
		in.send(provider, reference, says, at)
	}
}
