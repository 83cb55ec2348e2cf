package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

const settlementPolicy = "testdata/settlement/policy.yaml"

type settlementCase struct {
	at      time.Time
	files   []txtar.File
	want    []string
	hasBank bool
}

func eachSettlementCase(t *testing.T, run func(*testing.T, settlementCase)) {
	paths, _ := filepath.Glob("testdata/settlement/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testbed.Check(t, err)
		last := len(archive.Files) - 1
		c := settlementCase{files: archive.Files[1:last], want: lines(string(archive.Files[last].Data))}
		c.at, err = time.Parse(time.RFC3339, strings.TrimSpace(string(archive.Files[0].Data)))
		testbed.Check(t, err)
		c.hasBank = slices.ContainsFunc(c.want, func(line string) bool { return strings.HasPrefix(line, "batch") })
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { run(t, c) })
	}
}

func TestSettlementCasesThroughCheck(t *testing.T) {
	eachSettlementCase(t, func(t *testing.T, c settlementCase) {
		var paths []string
		for _, file := range c.files {
			paths = append(paths, writeFile(t, file.Name, string(file.Data)))
		}
		backwardsAndTwice := slices.Concat(paths, paths)
		slices.Reverse(backwardsAndTwice)
		for _, paths := range [][]string{paths, backwardsAndTwice} {
			checked := tieout(append([]string{"check", "--config", settlementPolicy, "--at", c.at.Format(time.RFC3339), "--format", "jsonl"}, paths...)...)
			var got []string
			for _, r := range checkRecords(t, checked.stdout) {
				subject, _, _ := strings.Cut(r.Reference+r.Batch, "/")
				got = append(got, strings.Join(strings.Fields(fmt.Sprintln(r.Record, subject, r.State, r.MatchedBy, r.Kind, r.Action, r.AtRisk, r.Reason)), " "))
				if r.Record == "finding" {
					got[len(got)-1] += " " + r.Currency
				}
			}
			if testbed.SameLines(t, "results", got, c.want); t.Failed() {
				t.Fatal(checked.stderr)
			}
		}
	})
}

// importAs does what the import command does, with no need for the environment.
func (d *deployment) importAs(policy, name string, content []byte) reconcile.Import {
	d.t.Helper()
	file, err := policyfile.Parse("policy", []byte(policy), policyfile.ForFiles)
	testbed.Check(d.t, err)
	publisher, err := consumer.NewPublisher(d.t.Context(), d.Cluster, d.Names)
	testbed.Check(d.t, err)
	defer publisher.Close()
	reader := files.Reader{Policy: file.Policy, Rejected: func(r reconcile.Rejected) { d.t.Error(r) }}
	imported, err := publisher.Import(d.t.Context(), &reader, name, bytes.NewReader(content), int64(len(content)))
	testbed.Check(d.t, err)
	return imported
}

func TestSettlementCasesThroughTheService(t *testing.T) {
	policy, err := os.ReadFile(settlementPolicy)
	testbed.Check(t, err)
	eachSettlementCase(t, func(t *testing.T, c settlementCase) {
		t.Parallel()
		d := newDeployment(t)
		for _, file := range c.files {
			d.importAs(string(policy), file.Name, file.Data)
		}
		d.start(string(policy), time.Until(c.at)).rest()
		// The findings view has those that were cleared too, and there must be none.
		d.want(fmt.Sprintf(`
			SELECT trim(concatWithSeparator(' ', 'payment', reference, state, matched_by)) FROM payments
			UNION ALL SELECT trim(concatWithSeparator(' ', 'batch', batch, state, matched_by)) FROM batches WHERE %t
			UNION ALL SELECT concatWithSeparator(' ', 'finding', splitByChar('/', reference)[1], kind, action, toDecimalString(amount_at_risk, 2), currency) FROM findings`,
			c.hasBank), c.want...)
		d.want(summaryFaults + " AND side = 'deposits'")
	})
}
