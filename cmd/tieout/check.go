package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// report shows the results of check in one format. Write errors surface when its writer is flushed.
type report interface {
	rejected(reconcile.Rejected)
	verdict(reconcile.Key, *reconcile.Verdict)
	batches(*reconcile.Tied)
	end(inactive []string)
}

func check(in *invocation) error {
	source := in.fileFlags()
	at := in.flags.String("at", "", "judge as of this RFC 3339 `time` instead of now; no event is left out for it")
	format := in.flags.String("format", "table", "table, csv or jsonl")
	paths, err := in.parseFlags()
	if err != nil {
		return err
	}
	now := reconcile.TimeOf(time.Now())
	if *at != "" {
		if now, err = decode.ParseTime(*at, nil); err != nil {
			return fmt.Errorf("--at is %q: give a time with an offset, from 2000 to 2099, such as 2027-01-31T09:30:00Z", *at)
		}
	}
	out := bufio.NewWriterSize(in.stdout, 64<<10)
	shown, err := newReport(*format, out, in.stderr)
	if err != nil {
		return err
	}
	reader, err := source.reader()
	if err != nil {
		return err
	}

	var outcome error
	ledger := reconcile.NewLedger(reader.Policy)
	ledger.Together = together
	reader.Event = func(e *reconcile.Event) error { ledger.Add(e); return nil }
	reader.Rejected = func(r reconcile.Rejected) { outcome = errNotClean; shown.rejected(r) }
	if err := in.readFiles(reader, paths, reader.Read); err != nil {
		return err
	}
	if reader.Events == 0 && reader.Filtered > 0 && outcome == nil {
		return errors.New("there is nothing to check: see the mapping's when, and its values that skip")
	}
	for key, verdict := range ledger.Judge(now) {
		if shown.verdict(key, verdict); len(verdict.Findings) > 0 {
			outcome = errNotClean
		}
		if verdict.Overflowed {
			fmt.Fprintf(in.stderr, "%s has over %d events or payments of one kind, and was judged on the first of them.\n",
				printable(key.Identity().Reference), reconcile.MaxFacts)
		}
	}
	tied := ledger.Tied()
	shown.batches(&tied)
	shown.end(append(inactiveChecks(ledger.Coverage(), reader.Policy), uncheckedDeposits(&tied)...))
	return cmp.Or(out.Flush(), outcome)
}

func together(tasks ...func()) {
	var others sync.WaitGroup
	defer others.Wait()
	for _, task := range tasks[1:] {
		others.Go(task)
	}
	tasks[0]()
}

func newReport(format string, out *bufio.Writer, stderr io.Writer) (report, error) {
	switch strings.ToLower(format) {
	case "table":
		return &tableReport{out: out, atRisk: map[reconcile.Currency]reconcile.Amount{}, late: reconcile.DueDays{}}, nil
	case "csv":
		return newCSVReport(out, stderr), nil
	case "jsonl":
		return &jsonReport{out: out, stderr: stderr}, nil
	}
	return nil, fmt.Errorf("--format is %q: choose table, csv or jsonl", format)
}

// inactiveChecks says, a line for each reason, what was not looked for and in which accounts.
func inactiveChecks(coverage reconcile.Coverage, policy *reconcile.Policy) []string {
	accounts := map[string][]string{}
	for account := range coverage {
		for _, c := range coverage.Explain(account, policy) {
			if !c.Active && c.Opens != 0 {
				why := fmt.Sprintf("%s (%s: %s)", c.Opens, c.Check, c.Reason)
				accounts[why] = append(accounts[why], printable(account.String()))
			}
		}
	}
	var lines []string
	for _, why := range slices.Sorted(maps.Keys(accounts)) {
		lines = append(lines, fmt.Sprintf("Not looked for in %s: %s.", words.Listed(slices.Sorted(slices.Values(accounts[why]))), why))
	}
	return lines
}

func printLines(w io.Writer, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, line)
	}
}
