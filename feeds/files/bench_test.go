package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// benchmark reads a file and encodes its events, as import --dry-run does.
func benchmark(b *testing.B, policy, content string) {
	reader := newReader(b, policy)
	var line []byte
	reader.Event = func(e *reconcile.Event) error { line = decode.Encode(line[:0], e); return nil }
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	var rows int64
	for b.Loop() {
		result, err := reader.Read("f", strings.NewReader(content), int64(len(content)))
		if rows += result.Rows; err != nil || result.Rejected > 0 {
			b.Fatal(err, result.Problems)
		}
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}

func adyenLines(count int) []string {
	lines := []string{"Company Account,Merchant Account,Psp Reference,Merchant Reference,Payment Method,Creation Date,TimeZone,Type,Modification Reference," +
		"Gross Currency,Gross Debit (GC),Gross Credit (GC),Exchange Rate,Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Markup (NC)," +
		"Scheme Fees (NC),Interchange (NC),Payment Method Variant,Modification Merchant Reference,Batch Number,Reserved4,Reserved5,Reserved6"}
	for i := range count {
		lines = append(lines, fmt.Sprintf("Shop,ShopEUR,88%014d,ORD-%[1]d,visa,2027-03-14 10:%02d:00,CET,Settled,77%014[1]d,EUR,,%[3]d.99,1,EUR,,%[3]d.74,,0.15,0.02,0.08,visaclassic,,41,,,",
			i, i%60, i%500))
	}
	return lines
}

func BenchmarkAdyenReport(b *testing.B) {
	benchmark(b, "providers: {adyen: {zone: Europe/Amsterdam}}", strings.Join(adyenLines(100_000), "\n"))
}

func BenchmarkAdyenWorkbook(b *testing.B) {
	rows := cells(strings.Split(strings.ReplaceAll(strings.Join(adyenLines(10_000), "\n"), ",", "|"), "\n")...)
	benchmark(b, "", new(book).add("Report", rows...).String())
}

func BenchmarkMappedCSV(b *testing.B) {
	var file strings.Builder
	file.WriteString("Order No;Payment ID;State;Total;Currency;Paid At;Customer\n")
	for i := range 100_000 {
		fmt.Fprintf(&file, "O%d;P%[1]d;paid;%d,99;EUR;%02d.09.2026 10:%02d;Customer %[2]d\n", i, i%500, 1+i%28, i%60)
	}
	benchmark(b, `{providers: {acme: {zone: Europe/Berlin}}, mappings: {m: {provider: {value: acme}, reference: payment_id, order_id: '$env["Order No"]',
		outcome: {from: state, values: {paid: succeeded}}, amount: total, currency: currency, at: paid_at}}}`, file.String())
}
