package console

import (
	"net/http"

	"github.com/tieout/tieout/internal/spreadsheet"
)

func (v *visit) export() error {
	q := queueOf(v.URL.RawQuery).With("page", "").query()
	trial := q
	trial.Limit = 1
	if _, err := v.desk.Findings(v.Context(), trial); err != nil { // while an error can still be a page
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="findings.csv"`)
	_, _ = v.w.Write([]byte("\ufeff")) // without this mark, Excel does not read it as UTF-8
	if err := spreadsheet.WriteFindings(v.Context(), v.desk, q, v.w); err != nil {
		v.console.Log.Error("request failed", "route", v.Pattern, "error", err)
		panic(http.ErrAbortHandler) // so that nobody takes a part for the whole
	}
	return nil
}
