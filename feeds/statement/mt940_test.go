package statement

import (
	"strings"
	"testing"
)

// mt940File opens at 10.00 EUR and closes at 11.00.
func mt940File(entries string) string {
	return ":20:S1\n:25: DE00123 \n:28C:007/1\n:60F:C260301EUR10,\n" + entries + "\n:62F:C260302EUR11,00\n-\n"
}

func TestMT940Statement(t *testing.T) {
	got := readText(ReadMT940, mt940File(":61:2603040302CR3,5NTRFpo_1//B1\nFaster payment\n:86:Tea\n:61:260302D2,50NMSCNONREF")+":86:About the statement")
	got.wantComplaint(t, "")
	wantEqual(t, got.entries,
		Entry{5, "DE00123", "2026-03-02", "3.50", "EUR", "po_1", "B1", "", "Tea Faster payment po_1 B1"},
		Entry{8, "DE00123", "2026-03-02", "-2.50", "EUR", "", "", "", ""})
	wantEqual(t, got.statements, Statement{1, "DE00123", "S1", "EUR", 7, "2026-03-01", "2026-03-02", 2, ""})
}

func TestMT940StatementLines(t *testing.T) {
	for field, want := range map[string]string{
		"260302RD1,NTRFX":               "2026-03-02 1.00 X",
		"260302RC1,NTRFX":               "2026-03-02 -1.00 X",
		"260302RCR1,NTRFX":              "2026-03-02 -1.00 X",
		"260302CD1,NTRFX":               "2026-03-02 1.00 X",
		"260302DR0001,2S0517":           "2026-03-02 -1.20 7",
		"260302C500NTRF10:05":           "2026-03-02 500.00 10:05",
		"260302    C1.25NOV NONREF":     "2026-03-02 1.25 ",
		"260302C1,00 NTRFKREF+":         "2026-03-02 1.00 ",
		"260302C1,00NONREF":             "2026-03-02 1.00 ",
		"260302CN1,00//B":               "2026-03-02 1.00 ",
		"260302C1,N044123     J. SMITH": "2026-03-02 1.00 123",
		"2512310102C1,NTRFX":            "2026-01-02 1.00 X",
		"2601021231C1,NTRFX":            "2025-12-31 1.00 X",
		"2504010302C1,NTRFX":            "2026-03-02 1.00 X",
		"2602300302C1,NTRFX":            "2026-03-02 1.00 X",
		"260230C1,NTRFX":                "2026-02-28 1.00 X",
		"240230C1,NTRFX":                "2024-02-29 1.00 X",
		"9912310000C1,NTRFX":            "1999-12-31 1.00 X",
	} {
		t.Run(field, func(t *testing.T) {
			e := readText(ReadMT940, mt940File(":61:"+field)).only(t)
			if got := e.Date + " " + e.Amount + " " + e.Reference; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestMT940RejectsWhatItWouldHaveToGuess(t *testing.T) {
	for _, field := range []string{
		"260302C1.000,00NTRF", "260302C1,000,00NTRF", "260302C1 000,00NTRF", "260302C1.000NTRF", "260302C1O0,00NTRF",
		"260302C1,001NTRF", "260302C-1,NTRF", "260302CNTRF", "260302EC1,NTRF", "2603021,NTRF",
		"261302C1,NTRF", "260431C1,NTRF", "2603021301C1,NTRF", "260302C99999999999999999999,NTRF",
	} {
		got := readText(ReadMT940, mt940File(":61:"+field+"Private\n:86:Private\n:61:260302C1,NTRFX"))
		if len(got.entries) != 1 || len(got.rejected) != 1 || !strings.HasPrefix(got.rejected[0], "5: ") || strings.Contains(got.rejected[0], "Private") {
			t.Errorf("%s: got %+v", field, got)
		}
	}
}

func TestMT940Details(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for name, c := range map[string]struct{ lines, reference, counterparty, text string }{
		"id without an end": {lines: ":86:EREF+po_1 " + x(40), text: "EREF+po_1 " + x(40)},
		"short lines":       {lines: ":86:one\ntwo\n:86:three", text: "one two three"},
		"full line":         {lines: ":86:" + x(60) + " po_1\n23", text: x(60) + " po_123"},
		"full with tag":     {lines: ":86:" + x(56) + " po_1\n23", text: x(56) + " po_123"},
		"narrow lines":      {lines: ":86:" + x(30) + " po_1\n23", text: x(30) + " po_123"},
		"like tags":         {lines: ":86:at 10\n:20:15\n:KO: 11\n:25:00\n-\nend", text: "at 10 :20:15 :KO: 11 :25:00 - end"},
		"not UTF-8":         {lines: ":86:M\xfcller po_1", text: "M\uFFFDller po_1"},
		"subfields": {":86:166?00CREDIT?109?20EREF+payout-2026-03-02-0000?2\n142?22SVWZ+Why? Tea?31DE99?32Tea and Cake Trading Compan?33y",
			"payout-2026-03-02-000042", "Tea and Cake Trading Company", "CREDIT EREF+payout-2026-03-02-000042 SVWZ+Why? Tea"},
		"other separator": {":86:020~20EREF+NOTPROVIDED~32Ann", "", "Ann", "EREF+NOTPROVIDED"},
		"slash codes":     {":86:/EREF/26/3/ORDP//NAME/Ann/REMI/Tea", "26/3", "Ann", "/EREF/26/3/ORDP//NAME/Ann/REMI/Tea"},
		"counterparty":    {":86:/EREF/A//CNTP/NL00/BANK/Ann///", "A", "Ann", "/EREF/A//CNTP/NL00/BANK/Ann///"},
		"non-SWIFT":       {":NS:01Tea\n02Cake\n15Ann\n191000", "", "Ann", "Tea Cake"},
	} {
		t.Run(name, func(t *testing.T) {
			got := readText(ReadMT940, mt940File(":61:260302C1,NTRFNONREF\n"+c.lines))
			got.wantComplaint(t, "")
			e := got.only(t)
			wantEqual(t, []string{e.Reference, e.Counterparty, e.Text}, c.reference, c.counterparty, c.text)
		})
	}
}

func TestMT940PaddingDoesNotSplitAReference(t *testing.T) {
	file := mt940File(":61:260302C1,NTRFNONREF\n:86:166?20Payout po_1\n23")
	got := readText(ReadMT940, strings.ReplaceAll(file, "\n", "  \r\n"))
	got.wantComplaint(t, "")
	wantEqual(t, []string{got.only(t).Text}, "Payout po_123")
}

func TestMT940StatementBoundaries(t *testing.T) {
	const header, entry = ":20:S1\n:25:A\n:28C:1\n", ":61:260302C1,NTRFX\n"
	page := func(opening, closing string) string {
		return header + ":60" + opening[:1] + ":C260302EUR" + opening[1:] + ",\n" + entry + ":62" + closing[:1] + ":C260302EUR" + closing[1:] + ",\n"
	}
	unclosed := header + ":60F:C260302EUR1,\n" + entry
	for name, c := range map[string]struct {
		file      string
		entries   int
		complaint string
	}{
		"pages":               {page("F1", "M2") + page("M2", "F3"), 2, ""},
		"files run together":  {page("F1", "F2") + "-}" + page("F2", "F3"), 2, ""},
		"one header":          {page("F1", "F2") + strings.TrimPrefix(page("F2", "F3"), header), 2, ""},
		"currency given once": {unclosed + ":62F:C2603022,\n", 1, ""},
		"middle page missing": {page("F1", "M2") + page("M3", "F4"), 2, "the page before closed at 2.00 EUR"},
		"last page missing":   {page("F1", "M2"), 1, "ends at a page break"},
		"no closing":          {unclosed + "-\n" + page("F2", "F3"), 2, "statement S1 (number 1) has no closing balance"},
		"cut in an entry":     {unclosed + ":86:po_1", 0, "5: the statement breaks off"},
		"cut in an envelope":  {page("F1", "F2") + "-}{1:F01BA", 1, "cut short"},
		"no opening":          {header + entry + ":62F:C260302EUR1,\n", 0, "has no opening balance"},
		"no account":          {strings.Replace(page("F1", "F2"), ":25:A\n", "", 1), 0, "names no account"},
		"entry after closing": {page("F1", "F2") + entry + "-\n", 1, "7: the currency is not known"},
	} {
		t.Run(name, func(t *testing.T) {
			got := readText(ReadMT940, c.file)
			if got.wantComplaint(t, c.complaint); len(got.entries) != c.entries {
				t.Errorf("got %d entries, want %d", len(got.entries), c.entries)
			}
		})
	}
}

func TestMT940NumbersThatAreNoSequence(t *testing.T) {
	for _, header := range []string{":20:A\n:28C:00000/001", ":20:A\n:28C: /1", ":20:ABN AMRO BANK NV\n:28:06101/1"} {
		if got := readText(ReadMT940, header); got.statements[0].Number != 0 {
			t.Errorf("%q: got %+v", header, got.statements)
		}
	}
}
