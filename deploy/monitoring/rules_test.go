// Package monitoring tests the alert rules, their routing and the dashboards, which are among the chart's files.
// The tests that need promtool, prometheus and alertmanager have the build tag deploy: scripts/deploy-tests runs them.
package monitoring

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

const (
	rulesFile   = "../helm/tieout/files/alerts.yaml"
	routingFile = "../helm/tieout/files/alertmanager.yaml"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testbed.Check(t, err)
	return string(content)
}

func parse[T any](t *testing.T, path string) (parsed T) {
	t.Helper()
	testbed.Check(t, yaml.Unmarshal([]byte(read(t, path)), &parsed))
	return parsed
}

// matches returns the first group of each match.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

type rule struct {
	Alert, Expr         string
	Labels, Annotations map[string]string
}

func rules(t *testing.T) (all []rule) {
	t.Helper()
	for _, group := range parse[struct{ Groups []struct{ Rules []rule } }](t, rulesFile).Groups {
		all = append(all, group.Rules...)
	}
	if len(all) == 0 {
		t.Fatal("there are no rules")
	}
	return all
}

func ruleTests() []string {
	paths, _ := filepath.Glob("testdata/*.yaml")
	return paths
}

func TestEveryAlertHasARunbookSection(t *testing.T) {
	var want []string
	for _, r := range rules(t) {
		want = append(want, r.Alert+"\n\n"+map[string]string{"critical": "Page", "warning": "Ticket"}[r.Labels["severity"]])
		if !strings.HasSuffix(r.Annotations["runbook_url"], "/docs/runbook.md#"+strings.ToLower(r.Alert)) {
			t.Errorf("%s links to %q", r.Alert, r.Annotations["runbook_url"])
		}
	}
	testbed.SameLines(t, "the runbook's sections", matches(`(?m)^## (Tieout\w+\n\n\w+)`, read(t, "../../docs/runbook.md")), want)
}

func TestEveryAlertIsTestedFiringAndNot(t *testing.T) {
	type check struct {
		Alertname string
		Alerts    []struct{} `yaml:"exp_alerts"`
	}
	type test struct {
		Checks []check `yaml:"alert_rule_test"`
	}
	firing, quiet := map[string]bool{}, map[string]bool{}
	for _, path := range ruleTests() {
		for _, test := range parse[struct{ Tests []test }](t, path).Tests {
			for _, c := range test.Checks {
				firing[c.Alertname] = firing[c.Alertname] || len(c.Alerts) > 0
				quiet[c.Alertname] = quiet[c.Alertname] || len(c.Alerts) == 0
			}
		}
	}
	for _, r := range rules(t) {
		if !firing[r.Alert] || !quiet[r.Alert] {
			t.Errorf("%s is tested firing: %t, and not firing: %t", r.Alert, firing[r.Alert], quiet[r.Alert])
		}
		delete(quiet, r.Alert)
	}
	for name := range quiet {
		t.Errorf("%s is tested, and is no alert", name)
	}
}

func TestEveryPageSaysWhatNotToDo(t *testing.T) {
	for _, r := range rules(t) {
		if r.Labels["severity"] == "critical" && !strings.Contains(strings.ToLower(r.Annotations["description"]), "do not ") {
			t.Errorf("%s does not", r.Alert)
		}
	}
}

func TestEveryAggregationKeepsInstallationsApart(t *testing.T) {
	for _, r := range rules(t) {
		for _, grouping := range matches(`\b(?:sum|max|min|count|on) ?((?:by )?\([^)]*\))`, r.Expr) {
			if !strings.Contains(grouping, "(cluster, namespace, job") {
				t.Errorf("%s groups %s", r.Alert, grouping)
			}
		}
	}
}

func TestTheRulesAndRoutingNameOnlyWhatExists(t *testing.T) {
	known := map[string][]string{
		"kind": reconcile.Kinds, "action": reconcile.Actions,
		"age": {string(reconcile.AgeNew), string(reconcile.AgeStanding), string(reconcile.AgeHistory)},
	}
	for _, r := range rules(t) {
		known["alertname"] = append(known["alertname"], r.Alert)
	}
	text := read(t, rulesFile) + read(t, routingFile)
	for label, words := range known {
		for _, values := range matches(`\b`+label+` ?[=!]~? ?["']([\w|]+)["']`, text) {
			for value := range strings.SplitSeq(values, "|") {
				if !slices.Contains(words, value) {
					t.Errorf("there is no %s %s", label, value)
				}
			}
		}
	}
}
