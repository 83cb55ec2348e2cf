package main

import (
	"bufio"
	"encoding/csv"
	"io"
	"strings"

	"github.com/go-faster/jx"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/spreadsheet"
	"github.com/tieout/tieout/reconcile"
)

func findingValues(key reconcile.Key, v *reconcile.Verdict, f *reconcile.Finding) []string {
	id := key.Identity()
	reference, orderID := id.Labels(v.OrderID)
	return []string{
		f.ID(key), f.Kind.String(), id.Provider, id.Account, id.Operation.String(), reference, orderID, string(f.Severity()), f.Action.String(),
		f.AtRisk.Decimal(), f.AtRisk.Currency.String(),
		decimalIfKnown(f.Expected), f.Expected.Currency.String(), decimalIfKnown(f.Actual), f.Actual.Currency.String(), f.Summary,
	}
}

func decimalIfKnown(m reconcile.Money) string {
	if !m.Currency.Given() {
		return ""
	}
	return m.Decimal()
}

type jsonReport struct {
	out    *bufio.Writer
	stderr io.Writer
	json   jx.Writer
}

func (r *jsonReport) begin(record string) {
	r.json.Reset()
	r.json.ObjStart()
	r.json.FieldStart("record")
	r.json.Str(record)
}

func (r *jsonReport) field(name string) *jx.Writer {
	r.json.Comma()
	r.json.FieldStart(name)
	return &r.json
}

func (r *jsonReport) amount(name, decimal string) {
	if decimal == "" {
		r.field(name).Null()
	} else {
		r.field(name).Str(decimal)
	}
}

func (r *jsonReport) finish() {
	_, _ = r.out.Write(decode.EscapeControls(append(r.json.Buf, "}\n"...)))
}

func (r *jsonReport) rejected(line reconcile.Rejected) {
	r.begin("rejected")
	r.field("file").Str(strings.ToValidUTF8(line.Source, "\uFFFD"))
	r.field("line").Int64(line.Offset)
	r.field("reason").Str(line.Reason)
	r.finish()
}

func (r *jsonReport) verdict(key reconcile.Key, v *reconcile.Verdict) {
	if id := key.Identity(); v.State != 0 {
		r.begin("payment")
		r.field("provider").Str(id.Provider)
		r.field("account").Str(id.Account)
		r.field("operation").Str(id.Operation.String())
		r.field("reference").Str(id.Reference)
		r.field("order_id").Str(v.OrderID)
		r.field("state").Str(v.State.String())
		r.amount("amount", decimalIfKnown(reconcile.Money{Amount: reconcile.Minor(v.Amount.Value), Currency: v.Currency}))
		r.field("currency").Str(v.Currency.String())
		r.field("matched_by").Str(v.MatchedBy.String())
		r.field("parked").Bool(v.Parked)
		r.finish()
	}
	for i := range v.Findings {
		r.begin("finding")
		for column, value := range findingValues(key, v, &v.Findings[i]) {
			if name := spreadsheet.FindingColumns[column]; name == "expected" || name == "actual" {
				r.amount(name, value)
			} else {
				r.field(name).Str(value)
			}
		}
		r.finish()
	}
}

func (r *jsonReport) end(inactive []string) { printLines(r.stderr, inactive) }

// csvReport has a row for each finding. The rest goes to standard error.
type csvReport struct {
	csv    *csv.Writer
	stderr io.Writer
}

func newCSVReport(out io.Writer, stderr io.Writer) csvReport {
	r := csvReport{csv.NewWriter(out), stderr}
	_ = r.csv.Write(spreadsheet.FindingColumns)
	return r
}

func (r csvReport) rejected(line reconcile.Rejected) { printRejected(r.stderr, line) }

func (r csvReport) verdict(key reconcile.Key, v *reconcile.Verdict) {
	for i := range v.Findings {
		_ = r.csv.Write(spreadsheet.Safe(spreadsheet.FindingColumns, findingValues(key, v, &v.Findings[i])))
	}
}

func (r csvReport) end(inactive []string) {
	r.csv.Flush()
	printLines(r.stderr, inactive)
}
