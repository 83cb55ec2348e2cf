package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

const rejectionsShown = 20

// tableReport is for people: the findings, worst first, then a summary.
type tableReport struct {
	out        io.Writer
	rows       []findingRow
	late       reconcile.DueDays
	unmatched  int
	states     [reconcile.StateUnknown + 1]int
	atRisk     map[reconcile.Currency]reconcile.Amount
	rejections int
}

type findingRow struct {
	cells       []string
	missingFrom reconcile.DayKey
}

var subjectWords = map[reconcile.Subject]string{
	reconcile.SubjectOrder: "order ", reconcile.SubjectTransaction: "id ", reconcile.SubjectBatch: "batch ", reconcile.SubjectBank: "deposit ",
}

func (r *tableReport) rejected(line reconcile.Rejected) {
	if r.rejections++; r.rejections <= rejectionsShown {
		printRejected(r.out, line)
	}
}

func (r *tableReport) verdict(key reconcile.Key, v *reconcile.Verdict) {
	r.states[v.State]++
	id := key.Identity()
	missingFrom := r.late.Add(id.AccountID(), v.Postings)
	if v.MatchedBy == reconcile.MatchNone {
		r.unmatched++
	}
	if len(v.Findings) == 0 {
		return
	}
	subject := subjectWords[id.Subject] + id.Reference
	// A payment's money counts once, however many findings it has.
	largest := map[reconcile.Currency]reconcile.Amount{}
	for _, f := range v.Findings {
		row := findingRow{cells: []string{
			string(f.Severity()), f.Kind.String(), id.AccountID().String(), subject, f.AtRisk.String(), f.Action.String(), f.Summary,
		}}
		if f.Kind == reconcile.MissingSettlement {
			row.missingFrom = missingFrom
		}
		r.rows = append(r.rows, row)
		if f.AtRisk.Amount.Exceeds(largest[f.AtRisk.Currency]) {
			largest[f.AtRisk.Currency] = f.AtRisk.Amount
		}
	}
	for currency, amount := range largest {
		r.atRisk[currency] = r.atRisk[currency].Plus(amount)
	}
}

// findings returns the rows, worst first, with a report that is late as a whole in one.
func (r *tableReport) findings() (rows [][]string) {
	for _, row := range r.rows {
		if !r.late.IsLate(row.missingFrom) {
			rows = append(rows, row.cells)
		}
	}
	for _, report := range r.late.Late() {
		total := reconcile.Money{Amount: report.Amount, Currency: report.Currency}
		rows = append(rows, []string{
			string(reconcile.Warning), reconcile.MissingSettlement.String(), report.String(), counted(int(report.Payments), "payment"),
			total.String(), reconcile.ActionChaseProvider.String(), fmt.Sprintf("The report that was due by the end of %s has not come.", report.Due),
		})
	}
	worstFirst := []string{string(reconcile.Critical), string(reconcile.Warning), string(reconcile.Info)}
	slices.SortFunc(rows, func(a, b []string) int {
		return cmp.Or(slices.Index(worstFirst, a[0])-slices.Index(worstFirst, b[0]), slices.Compare(a, b))
	})
	return rows
}

func (r *tableReport) end(inactive []string) {
	if r.rejections > rejectionsShown {
		fmt.Fprintf(r.out, "... and %s more: --format jsonl lists them all.\n", thousands(r.rejections-rejectionsShown))
	}
	if r.rejections > 0 {
		fmt.Fprintln(r.out)
	}
	if len(r.rows) > 0 {
		heading := []string{"SEVERITY", "FINDING", "PROVIDER", "REFERENCE", "AT RISK", "ACTION", "SUMMARY"}
		writeTable(r.out, slices.Insert(r.findings(), 0, heading), "AT RISK")
		fmt.Fprintln(r.out)
	}

	payments := 0
	var states, totals []string
	for state := reconcile.StateBeforeHistory; state <= reconcile.StateUnknown; state++ {
		if count := r.states[state]; count > 0 {
			payments, states = payments+count, append(states, thousands(count)+" "+state.String())
		}
	}
	byCode := func(a, b reconcile.Currency) int { return cmp.Compare(a.String(), b.String()) }
	for _, currency := range slices.SortedFunc(maps.Keys(r.atRisk), byCode) {
		totals = append(totals, reconcile.Money{Amount: r.atRisk[currency], Currency: currency}.String())
	}
	summarise(r.out, counted(payments, "payment"), ": ", states)
	summarise(r.out, counted(len(r.rows), "finding"), ", at risk: ", totals)
	if r.unmatched > 0 {
		fmt.Fprintf(r.out, "Lines for %s found no payment, and count only in their batches.\n", counted(r.unmatched, "transaction"))
	}
	if r.rejections > 0 {
		fmt.Fprintf(r.out, "%s could not be read or did not add up.\n", counted(r.rejections, "line"))
	}
	printLines(r.out, inactive)
}

func summarise(w io.Writer, headline, lead string, parts []string) {
	if len(parts) > 0 {
		headline += lead + strings.Join(parts, ", ")
	}
	fmt.Fprintln(w, headline+".")
}
