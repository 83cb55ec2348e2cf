package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

func readDoc(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile("../../" + path)
	testbed.Check(t, err)
	return string(content)
}

func wantMentions(t *testing.T, path string, names ...string) {
	t.Helper()
	doc := readDoc(t, path)
	for _, name := range names {
		if !strings.Contains(doc, "`"+name) {
			t.Errorf("%s does not mention %s", path, name)
		}
	}
}

func codeBlocks(doc, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(doc, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheDocsNameEveryWord(t *testing.T) {
	wantMentions(t, "docs/events.md", slices.Concat[[]string](reconcile.Outcomes, reconcile.Statuses, reconcile.EventTypes, reconcile.Categories)...)
	wantMentions(t, "docs/findings.md", slices.Concat[[]string](reconcile.Kinds, reconcile.Actions, reconcile.States)...)
}

func TestTheDocsExampleOfCheckIsItsOutput(t *testing.T) {
	want := "$ tieout check docs/example.jsonl\n" + tieout("check", "../../docs/example.jsonl").stdout
	if got := codeBlocks(readDoc(t, "docs/commands.md"), "console")[0]; got != want {
		t.Errorf("the docs show:\n%s\nand it prints:\n%s", got, want)
	}
}

func TestTheDocsPoliciesAreValid(t *testing.T) {
	policies := []string{readDoc(t, "deploy/policy.example.yaml")}
	for _, page := range []string{"mappings", "monitoring", "providers", "other-providers", "reports", "settlement", "sources"} {
		policies = append(policies, codeBlocks(readDoc(t, "docs/"+page+".md"), "yaml")...)
	}
	for _, policy := range policies {
		for _, variable := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(policy, -1) {
			t.Setenv(variable[1], "the value of "+variable[1])
		}
		if _, err := policyfile.Parse("the docs", []byte(policy), policyfile.ForService); err != nil {
			t.Errorf("%v, in:\n%s", err, policy)
		}
	}
}

func TestTheDocsQueriesAndMetricsAreTheServices(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.send(d.Names.Feed, lines(readDoc(t, "docs/example.jsonl"))...)
	r := d.start(startProviders(t).Policy(""), 0)
	r.rest()

	queries := strings.Split(codeBlocks(readDoc(t, "docs/tables.md"), "sql")[0], ";")
	d.want(queries[0], "USD 51")
	if story := d.rows(queries[1]); len(story) != 3 {
		t.Errorf("the story is %q", story)
	}
	metrics, err := traffic.Scrape(t.Context(), r.addr)
	testbed.Check(t, err)
	for name := range metrics {
		if strings.HasPrefix(name, "tieout_") {
			wantMentions(t, "docs/operating.md", regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, ""))
		}
	}
}
