package console

import (
	"io"
	"mime"
	"net/http"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/spreadsheet"
)

func (v *visit) exportFindings() error {
	q := queueOf(v.URL.RawQuery).With("page", "").query()
	trial := q
	trial.Limit = 1
	if _, err := v.desk.Findings(v.Context(), trial); err != nil { // while an error can still be a page
		return err
	}
	v.beginCSV("findings.csv")
	if err := spreadsheet.WriteFindings(v.Context(), v.desk, q, v.w); err != nil {
		v.console.Log.Error("request failed", "route", v.Pattern, "error", err)
		panic(http.ErrAbortHandler) // so that nobody takes a part for the whole
	}
	return nil
}

func (v *visit) exportReport() error {
	report, err := v.desk.Report(v.Context(), desk.ReportQuery{Period: v.Form.Get("period")})
	if err != nil {
		return err
	}
	v.beginCSV("report-" + report.Period + ".csv")
	_ = spreadsheet.WriteReport(report, v.w) // the browser has left
	return nil
}

func (v *visit) beginCSV(name string) {
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = io.WriteString(v.w, "\ufeff") // without this mark, Excel does not read it as UTF-8
}
