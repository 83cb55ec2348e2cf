package status

import (
	"errors"
	"strings"
	"testing"

	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

func FuzzTilopayRows(f *testing.F) {
	row := func(order, code, amount string) string {
		return `{"id_tilopay":7,"orderNumber":"` + order + `","code":"` + code + `","amount":"` + amount + `","currency":"USD","commission":"0.50","date":"2027-01-04T10:00:00Z"}`
	}
	f.Add("[" + row("PFC1-R1", "1", "25.00") + "," + row("C-PFC1-R1", "1", "20") + "," + row("Re-R1", "1101", "-20") + "]")
	f.Add("[" + row("R1", "51", "x") + "," + row("R11", "1", "1") + "]")
	f.Add("[" + strings.Repeat(row("C-R1", "1", "9999999999999999")+",", 10) + "{}]")
	f.Fuzz(func(t *testing.T, answer string) {
		document, _ := mapping.ParseJSON([]byte(answer))
		rows, _ := document.([]mapping.Value)
		statuses, err := readTilopayRows(rows, "R1", false)
		if (err == nil) == (len(statuses) == 0) || err != nil && !errors.Is(err, ErrUnusable) {
			t.Fatalf("got %+v and %v", statuses, err)
		}
		for _, s := range statuses {
			// Absence leads to advice to charge again.
			if (s.Status == reconcile.StatusNotFound) != (len(rows) == 0) || s.Amount.Value < 0 || s.Amount.Value >= 1e18 || s.Amount.Given != s.Currency.Given() {
				t.Fatalf("got %+v", s)
			}
		}
	})
}
