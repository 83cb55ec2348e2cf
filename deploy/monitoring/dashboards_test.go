//go:build deploy

package monitoring

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

type dataSource struct{ Type, UID string }

type panel struct {
	Title, Type string
	Datasource  dataSource
	Panels      []panel
	Targets     []struct {
		Datasource dataSource
		Expr       string
		RawSQL     string `yaml:"rawSql"`
	}
}

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []panel
}

// queriesOf returns those of a dashboard's panels, and by name those of its variables.
func queriesOf(t *testing.T, name string) (queries []string, variables map[string]string) {
	d := parse[dashboard](t, "../helm/tieout/files/dashboards/"+name+".json")
	variables = map[string]string{}
	for _, v := range d.Templating.List {
		variables[v.Name] = v.Query
	}
	chosen := dataSource{variables["datasource"], "${datasource}"}
	delete(variables, "datasource")
	for panels := d.Panels; len(panels) > 0; panels = append(panels[1:], panels[0].Panels...) {
		if p := panels[0]; p.Type != "row" && (p.Datasource != chosen || len(p.Targets) == 0) {
			t.Errorf("%q has %d queries, of %v", p.Title, len(p.Targets), p.Datasource)
		}
		for _, target := range panels[0].Targets {
			if queries = append(queries, target.Expr+target.RawSQL); target.Datasource != chosen {
				t.Errorf("a query of %q is of %v", panels[0].Title, target.Datasource)
			}
		}
	}
	if len(queries) == 0 {
		t.Fatalf("%s has no queries", name)
	}
	return queries, variables
}

// startBusy has something of everything going on: a shop's files with their faults, a late report, providers, and a double charge.
func startBusy(t *testing.T) (*installation, prometheus) {
	in, providers, bucket := install(t), traffic.StartProviders(), testbed.StartS3(t)
	t.Cleanup(providers.Close)
	for _, file := range (traffic.Shop{Batches: 8, PaymentsPerBatch: 4, Now: time.Now()}).Files() {
		var content bytes.Buffer
		testbed.Check(t, file.Write(&content))
		bucket.Put(file.Name, content.Bytes())
	}
	weeksAgo := time.Now().AddDate(0, 0, -20)
	in.send("adyen", "unsettled-1", booked+`,"account":"ShopCH"`, weeksAgo)
	in.send("adyen", "unsettled-2", booked+`,"account":"ShopCH"`, weeksAgo)
	in.send("adyen", "found", timedOut, weeksAgo)
	in.chargeTwice("stripe", "twice", time.Now())
	policy := fmt.Sprintf("sources: {files: {%s}}\n%s", bucket.YAML(), providers.Policy(""))
	return in, startPrometheus(t, []string{in.startReplica(policy)})
}

func TestEveryPanelGetsDataAndEveryMetricOfTheRulesExists(t *testing.T) {
	t.Parallel()
	in, prometheus := startBusy(t)
	await := func(query string) {
		t.Helper()
		testbed.Await(t, "data from "+query, func() bool { return prometheus.hasData(t, query) })
	}
	await("tieout_late_report_amount")
	in.send("adyen", "found", booked, time.Now())

	t.Run("health", func(t *testing.T) {
		fill := strings.NewReplacer("$cluster", "", "$namespace", "payments", "$job", "tieout", "$__rate_interval", "1m").Replace
		queries, variables := queriesOf(t, "health")
		for name, query := range variables {
			queries = append(queries, matches(`^label_values\((.*), `+name+`\)$`, query)[0])
		}
		for _, query := range queries {
			await(fill(query))
		}
	})

	t.Run("money", func(t *testing.T) {
		db := testbed.OpenDB(t, in.DSN)
		views := matches(`(?m)^## (\w+)`, read(t, "../../docs/columns.md"))
		queries, variables := queriesOf(t, "money")
		currencies := testbed.Rows(t, db, variables["currency"])
		testbed.SameLines(t, "the currencies", currencies, []string{"CHF", "USD"})
		in.send("adyen", "unbooked", `"status":"succeeded"`, time.Now())
		in.send("adyen", "unbooked", timedOut, time.Now().Add(-time.Hour))
		for _, query := range queries {
			for _, table := range matches(`(?i)\b(?:FROM|JOIN) (\w+)`, query) {
				if !slices.Contains(views, table) {
					t.Errorf("%s is not a documented view", table)
				}
			}
			testbed.Await(t, "data from "+query, func() bool {
				return slices.ContainsFunc(currencies, func(currency string) bool {
					rows := testbed.Rows(t, db, withMacros(strings.ReplaceAll(query, "${currency}", currency)))
					return len(rows) > 0 && rows[0] != "0"
				})
			})
		}
	})

	// This comes last, since it holds the clock.
	producer, err := kgo.NewClient(kgo.SeedBrokers(bed.KafkaAddr), kgo.TransactionalID(testbed.UniqueName()), kgo.TransactionTimeout(testbed.Patience))
	testbed.Check(t, err)
	defer producer.Close()
	testbed.Check(t, producer.BeginTransaction())
	testbed.Check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: in.Names.Feed}).FirstErr())
	// Kinds, actions and ages are checked against their lists. Other labels are checked here.
	selectors := regexp.MustCompile(`\b(?:tieout|process)_\w+(\{(?:%s,)?(?:result|server)[^}]*\})?`).FindAllString(read(t, rulesFile), -1)
	for _, selector := range selectors {
		await(strings.ReplaceAll(selector, "%s,", ""))
	}
}

// withMacros does what the ClickHouse plugin does, for the last 30 days.
func withMacros(query string) string {
	for macro, sql := range map[string]string{
		"timeFilter":   "$1 >= now() - INTERVAL 30 DAY AND $1 <= now()",
		"dateFilter":   "$1 >= today() - 30 AND $1 <= today()",
		"timeInterval": "toStartOfInterval(toDateTime($1), INTERVAL 3600 second)",
	} {
		query = regexp.MustCompile(`\$__`+macro+`\((\w+)\)`).ReplaceAllString(query, sql)
	}
	return query
}
