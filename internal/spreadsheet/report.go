package spreadsheet

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/tieout/tieout/internal/desk"
)

var reportColumns = []string{
	"period", "zone", "section", "provider", "account", "currency", "item", "amount", "in_balance",
	"reference", "date", "age_days", "finding_id", "by", "proposed_by", "note",
}

// cells are a row's, by column.
type cells map[string]string

// WriteReport writes a whole report as one table, with a row for each figure.
func WriteReport(r desk.Report, out io.Writer) error {
	rows := csv.NewWriter(out)
	_ = rows.Write(reportColumns) // Error has it
	write := func(section string, groups ...cells) {
		row := make([]string, len(reportColumns))
		for i, column := range reportColumns {
			for _, group := range append(groups, cells{"period": r.Period, "zone": r.Zone, "section": section}) {
				row[i] = cmp.Or(row[i], group[column])
			}
		}
		_ = rows.Write(Safe(reportColumns, row))
	}
	of := func(provider, account, currency string) cells {
		return cells{"provider": provider, "account": account, "currency": currency}
	}

	if s := r.Signature; s != nil {
		write("report", cells{"item": "signed", "reference": r.Digest, "date": s.At.UTC().Format(time.RFC3339), "by": s.Name, "note": s.Note})
	} else {
		write("report", cells{"item": "unsigned", "reference": r.Digest, "note": r.CannotSign})
	}
	for _, note := range r.Remarks() {
		write("report", cells{"item": "note", "note": note})
	}
	for _, b := range r.Balances {
		whose := of(b.Provider, b.Account, b.Currency)
		for _, line := range b.Lines() {
			write("balance", whose, cells{"item": line.Name, "amount": string(line.Amount)})
		}
		for _, line := range b.PriorLines() {
			write("prior_periods", whose, cells{"item": line.Name, "amount": string(line.Amount)})
		}
		for _, p := range b.Parts {
			part := cells{"item": p.Kind, "amount": string(p.Amount), "reference": p.Reference, "date": p.Since, "note": p.Class}
			if p.Since != "" {
				part["age_days"] = strconv.Itoa(p.Age)
			}
			if p.Count > 1 {
				part["note"] += fmt.Sprintf(", %d together", p.Count)
			}
			write("closing", whose, part)
		}
	}
	for _, w := range r.WriteOffs {
		write(w.Name(), of(w.Provider, w.Account, w.Currency), cells{
			"item": w.Kind, "amount": string(w.Amount), "in_balance": string(w.InBalance), "reference": w.Reference,
			"date": w.At.UTC().Format(time.RFC3339), "finding_id": w.FindingID, "by": w.By, "proposed_by": w.ProposedBy, "note": w.Note,
		})
	}
	for _, total := range r.OpenAtRisk {
		write("at_risk", cells{"currency": total.Currency, "item": "open_findings", "amount": string(total.Amount)})
	}
	for _, f := range r.OpenFindings {
		write("open_finding", of(f.Provider, f.Account, f.Currency), cells{
			"item": f.Kind, "amount": string(f.AtRisk), "reference": cmp.Or(f.Reference, f.OrderID),
			"date": f.OpenedAt.UTC().Format(time.RFC3339), "finding_id": f.ID, "note": f.Summary,
		})
	}
	for _, m := range r.MissingFiles {
		write("missing_file", cells{"item": m.Kind, "reference": m.Name, "note": m.Detail})
	}
	rows.Flush()
	return rows.Error()
}
