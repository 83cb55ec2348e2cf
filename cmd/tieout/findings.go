package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/spreadsheet"
)

func listFindings(in *invocation) error {
	q := desk.Query{Filter: in.filterFlags()}
	in.flags.StringVar((*string)(&q.Sort), "sort", string(desk.Sorts[0]), "the `order`: urgency, oldest, newest or amount")
	in.flags.IntVar(&q.Limit, "limit", 0, fmt.Sprintf("how `many` at most; %d in a table, and all in the other formats, unless given", desk.PageSize))
	format := in.flags.String("format", "table", "table, csv or jsonl")
	ids, err := in.parseFlags()
	if err != nil {
		return err
	}
	q.Filter["id"] = append(q.Filter["id"], ids...)
	show, isKnown := findingsFormats[strings.ToLower(*format)]
	switch {
	case !isKnown:
		return fmt.Errorf("--format is %q: choose table, csv or jsonl", *format)
	case q.Limit < 0:
		return errors.New("--limit cannot be negative")
	}
	ctx, cancel := untilStopped()
	defer cancel()
	d, err := in.openDesk()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(in.stdout, 64<<10)
	if err := show(ctx, d, q, out); err != nil {
		return err
	}
	return out.Flush()
}

// filterFlags returns the filter that the flags will fill.
func (in *invocation) filterFlags() desk.Filter {
	filter := desk.Filter{}
	for _, c := range desk.Criteria {
		help := c.Help
		if c.Choices != nil {
			help += ": " + strings.Join(c.Choices, ", ")
		}
		in.flags.Func(strings.ReplaceAll(c.Name, "_", "-"), help, func(value string) error {
			filter[c.Name] = append(filter[c.Name], value)
			return nil
		})
	}
	return filter
}

var findingsFormats = map[string]func(context.Context, desk.Service, desk.Query, io.Writer) error{
	"table": findingsAsTable,
	"csv":   spreadsheet.WriteFindings,
	"jsonl": func(ctx context.Context, d desk.Service, q desk.Query, out io.Writer) error {
		return d.EachFinding(ctx, q, func(f desk.Finding) error {
			_, err := out.Write(api.Line(f))
			return err
		})
	},
}

func findingsAsTable(ctx context.Context, d desk.Service, q desk.Query, out io.Writer) error {
	if q.Limit > desk.MostPerPage {
		return fmt.Errorf("a table has at most %s findings: --format csv or jsonl gives them all", thousands(desk.MostPerPage))
	}
	page, err := d.Findings(ctx, q)
	if err != nil {
		return err
	}
	writeFindings(out, page.Findings, int(page.Count))
	summarise(out, counted(int(page.Count), "finding"), ", at risk: ", totalsInWords(page.AtRisk))
	if len(page.Findings) < int(page.Count) {
		fmt.Fprintln(out, "--limit shows more, and --format csv or jsonl shows all.")
	}
	for _, id := range q.Filter["id"] {
		dossier, err := d.Finding(ctx, id)
		if err != nil {
			return err
		}
		writeHistory(out, dossier)
	}
	return nil
}

// writeFindings shows the first of so many findings.
func writeFindings(out io.Writer, findings []desk.Finding, count int) {
	if len(findings) == 0 {
		return
	}
	rows := [][]string{{"ID", "SEVERITY", "FINDING", "PROVIDER", "REFERENCE", "AT RISK", "ACTION", "AGE", "STATUS"}}
	for _, f := range findings {
		reference := f.Reference
		if reference == "" && f.OrderID != "" {
			reference = "order " + f.OrderID
		}
		rows = append(rows, []string{
			f.ID, string(f.Severity), f.Kind, strings.TrimSuffix(f.Provider+"/"+f.Account, "/"), reference,
			string(f.AtRisk) + " " + f.Currency, f.Action, shortAge(time.Since(f.OpenedAt)), standingOf(f),
		})
	}
	writeTable(out, rows, "AT RISK", "AGE")
	if more := count - len(findings); more > 0 {
		fmt.Fprintf(out, "... and %s more.\n", thousands(more))
	}
	fmt.Fprintln(out)
}

func shortAge(age time.Duration) string {
	switch {
	case age >= 48*time.Hour:
		return fmt.Sprintf("%dd", int(age.Hours()/24))
	case age >= time.Hour:
		return fmt.Sprintf("%dh", int(age.Hours()))
	}
	return fmt.Sprintf("%dm", int(max(age, 0).Minutes()))
}

func standingOf(f desk.Finding) string {
	standing := f.Status
	switch {
	case f.Status == "resolved":
		return fmt.Sprintf("resolved as %s by %s", f.Reason, f.ResolvedBy)
	case f.Status == "open" && f.ProposedBy != "":
		standing = "write-off proposed by " + f.ProposedBy
	case f.Status == "open" && f.Reopened:
		standing = "open again"
	}
	if f.Assignee != "" {
		standing += ", assigned to " + f.Assignee
	}
	return standing
}

func totalsInWords(totals []desk.Total) (words []string) {
	for _, total := range totals {
		words = append(words, printable(strings.TrimSpace(string(total.Amount)+" "+total.Currency)))
	}
	return words
}

func writeHistory(out io.Writer, d desk.Dossier) {
	fmt.Fprintf(out, "\n%s: %s\n", printable(d.ID), printable(d.Summary))
	if len(d.Decisions) == 0 {
		return
	}
	rows := [][]string{{"WHEN (UTC)", "WHO", "DECISION", "NOTE"}}
	for _, n := range d.Decisions {
		what := strings.Join(strings.Fields(fmt.Sprint(n.Verb, " ", n.Reason, " ", n.Assignee)), " ")
		rows = append(rows, []string{n.At.UTC().Format(time.DateTime), n.Name + " (" + n.Via + ")", what, n.Note})
	}
	writeTable(out, rows)
}
