package files_test

import (
	"fmt"
	"strings"
	"testing"
)

// tableCase is a file, what it is read with, and the parts of each line of the result.
type tableCase struct {
	file, options, policy string
	want                  []string
}

func runCases(t *testing.T, cases map[string]tableCase) {
	t.Helper()
	for name, c := range cases {
		wantLines(t, name, read(newReader(t, c.policy, strings.Fields(c.options)...), c.file), c.want...)
	}
}

func lines(want ...string) []string { return want }

const (
	bankHeader  = "Date;Amount;Currency;Text\n"
	booksHeader = "provider,reference,outcome,amount,currency,at\n"
)

func TestAmbiguousCellsAreSettledOrNamed(t *testing.T) {
	const april, later = bankHeader + "03/04/2027;1;EUR;x\n", "13/04/2027;2;EUR;x\n"
	const thousand = bankHeader + "2027-04-03;1,234;KWD;x\n"
	runCases(t, map[string]tableCase{
		"a date alone":        {file: april, want: lines(`error: f: A2 (Date) "03/04/2027" may have the day or the month first…--dates`)},
		"a date by a setting": {file: april, options: "dates=mdy", want: lines("at=2027-03-04", "statement")},
		"a date by another":   {file: april + later, want: lines("at=2027-04-03", "at=2027-04-13", "statement")},
		"a date by a far one": {file: april + strings.Repeat("\n", 2<<20) + later, want: lines("at=2027-04-03", "at=2027-04-13", "statement")},
		"a date in a gzip":    {file: gzipped(april + later), want: lines("at=2027-04-03", "at=2027-04-13", "statement")},
		"both orders":         {file: april + later + "04/13/2027;2;EUR;x\n", want: lines(`the file has both A3 (Date) "13/04/2027" and A4`)},
		"a wrong setting":     {file: april + later, options: "dates=mdy", want: lines(`the setting does not fit A3`)},

		"a number alone":        {file: thousand, want: lines(`error: f: B2 (Amount) "1,234" may have decimals or thousands…--decimal`)},
		"a number by a setting": {file: thousand, options: "decimal=point", want: lines("amount=1234.000", "statement")},
		"a number by another":   {file: thousand + "2027-04-03;0,5;KWD;x", want: lines("amount=1.234", "amount=0.500", "statement")},
		"not by other columns":  {file: thousand + "2027-04-03;5;KWD;0,5", want: lines("--decimal")},
		"by a mapping's keys": {
			policy: "mappings: {m: {type: {value: bank}, amount: amount, currency: currency, at: date, dates: dmy, decimal: comma}}",
			file:   bankHeader + "03/04/2027;1.234;EUR;x", want: lines("amount=1234.00 currency=EUR at=2027-04-03", "statement"),
		},
	})
}

func TestRowsThatWouldBeMisreadAreRejected(t *testing.T) {
	const good, goodEvent = booksHeader + "acme,R1,failed,1,EUR,2027-01-04T10:00Z\n", "reference=R1"
	row := func(reference, amount string) string {
		return good + "acme," + reference + ",failed," + amount + ",EUR,2027-01-04T10:00Z\n"
	}
	sheet := func(reference, amount string) string {
		return new(book).add("S", cells(strings.Split(strings.ReplaceAll(row(reference, amount), ",", "|"), "\n")...)...).String()
	}
	runCases(t, map[string]tableCase{
		"a rounded id":       {file: row("8.98E+15", "1"), want: lines(goodEvent, `f:3: reference: B3 (reference) "8.98E+15" has lost digits`)},
		"a grouped id":       {file: row(`"1,234"`, "1"), want: lines(goodEvent, "a number with separators")},
		"an error for an id": {file: row("#N/A", "1"), want: lines(goodEvent, "is a spreadsheet's error")},
		"an id like a float": {file: row("12E45", "1"), want: lines(goodEvent, "reference=12E45")},
		"a guarded id":       {file: row(`="007"`, "1"), want: lines(goodEvent, "reference=007")},
		"a 16-digit cell":    {file: sheet("n:8.98198359454557E+15", "1"), want: lines(goodEvent, "has lost digits")},
		"a cell over 2^53":   {file: sheet("n:9981983594545572", "1"), want: lines(goodEvent, "has lost digits")},
		"a 15-digit cell":    {file: sheet("n:898198359454557", "1"), want: lines(goodEvent, "reference=898198359454557 ")},
		"a padded cell":      {file: sheet("z:123", "1"), want: lines(goodEvent, "reference=00123")},
		"an id made a date":  {file: sheet("d:46000", "1"), want: lines(goodEvent, "was made a date")},
		"a third of a euro":  {file: sheet("R2", "n:0.33333333333333331"), want: lines(goodEvent, "more than the 2 decimals")},
		"a huge amount cell": {file: sheet("R2", "n:1234567890123456"), want: lines(goodEvent, "may have been rounded")},
		"a bare formula":     {file: sheet("R2", "<c><f>A1</f></c>"), want: lines(goodEvent, `"#NOT CALCULATED!" is not a number`)},
		"its currency":       {file: row("R2", "€ 5"), want: lines(goodEvent, "amount=5.00")},
		"another currency":   {file: row("R2", "$5"), want: lines(goodEvent, `D3 (amount) "$5" is not in EUR`)},
		"an unquoted comma":  {file: row("R2", "1,234.50"), want: lines(goodEvent, "the row has 7 cells, and the header 6")},
		"a file cut short":   {file: "date,currency,amount,text\n2027-01-04,EUR,1,x\n2027-01-04,EUR,12", want: lines("amount=1.00", "statement", "cut short")},
		"a slip into an empty cell": {
			file: "date,currency,amount,text\n2027-01-04,EUR,1,234.50,\n2027-01-04,EUR,1,\n", want: lines("amount=1.00", "statement", "f:2: the row has 5 cells"),
		},
		"a separator after each row": {file: "date,currency,amount,text\n2027-01-04,EUR,1,x,\n", want: lines("amount=1.00", "statement")},
		"a lone amount":              {file: good + ",,,5,,\n" + good[len(booksHeader):], want: lines(goodEvent, goodEvent, "f:3: ")},
		"a header in another order":  {file: good + "provider,reference,outcome,currency,amount,at\n", want: lines(goodEvent, "error: f: row 3 is a header that differs")},
	})
}

func TestATableThatCannotBeReadGivesOneError(t *testing.T) {
	const noOffset, noProvider = "acme,R1,failed,1,EUR,2027-01-04 10:00\n", ",R1,failed,1,EUR,2027-01-04T10:00Z\n"
	runCases(t, map[string]tableCase{
		"no zone":         {file: booksHeader + noOffset + noOffset, want: lines("error: f: in row 2…needs a time zone: set --zone")},
		"a bare date":     {file: booksHeader + "acme,R1,failed,1,EUR,2027-01-04\n", want: lines("error…--zone")},
		"no provider":     {file: booksHeader + strings.Repeat(noProvider, 3), want: lines("error: f: none of its first 3 rows can be read; in row 2, provider…--provider")},
		"a long file":     {file: booksHeader + strings.Repeat(noProvider, 5000), want: lines("none of its first 1000 rows")},
		"no currency":     {file: "date,amount,text\n2027-01-04,1,x", want: lines("error…--currency")},
		"an unknown one":  {file: "Title\nfoo,bar\n1,2", want: lines("error: f: none of the first 100 rows…has foo, bar…--mapping")},
		"almost a bank's": {file: "date,amount,text,state\n", want: lines(`its column "state" is not one`)},
		"a column twice":  {file: "outcome,at,amount,Amount\n", want: lines("columns C and D are both named amount")},
		"an endless line": {file: booksHeader + strings.Repeat("x", 2<<20), want: lines("line 2 is over the limit of 1 MiB")},
		"not the mapping's": {
			policy: "mappings: {m: {reference: id, outcome: state, at: day}}", file: "id,foo,bar\n", want: lines("the fullest has id, foo, bar, and lacks day, state"),
		},
	})
}

func TestBankTablesShowWhichWayTheMoneyWent(t *testing.T) {
	const day = "\n2027-01-04,"
	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"two columns":       {"Date,Paid out,Paid in" + day + "5," + day + "0.00,7", lines("=-5.00", "=7.00", "statement")},
		"signed debits":     {"Date,Debit,Credit" + day + "-5," + day + "-6," + day + "1,", lines("=-5.00", "=-6.00", "statement", "another sign")},
		"both at once":      {"Date,Debit,Credit" + day + "5,7", lines("also has a debit")},
		"a word":            {"Date,Amount,Text,Type" + day + "5,x,DEBIT" + day + "7,x,Cr" + day + "9,x,POS", lines("=-5.00", "=7.00", "statement", `"POS" is not debit or credit`)},
		"a sign and a word": {"Date,Amount,Text,Type" + day + "-5,x,POS" + day + "7,x,ACH" + day + "9,x,Debit", lines("=-5.00", "=7.00", "statement", "does not agree")},
		"a suffix":          {"Date,Amount (USD),Text" + day + "$5.00 DR,x" + day + "7 CR,x", lines("=-5.00 currency=USD", "=7.00", "statement")},
		"balances":          {"Date,Amount,Text" + day + "90,Opening balance" + day + "5,x" + day + "7,x" + day + "12,Total", lines("=5.00", "=7.00", "statement")},
		"a time of day":     {"Date,Amount,Text\n2027-01-04 23:30,5,x", lines("at=2027-01-04", "statement")},
		"Tieout's own type": {"type,date,amount,description,reference\nsettlement,2027-01-04,5,x,R1", lines("settlement provider=acme")},
	} {
		wantLines(t, name, read(newReader(t, "", "currency=EUR", "provider=acme"), c.file), c.want...)
	}
}

func TestMappingsReadColumns(t *testing.T) {
	const attempt = "mappings: {m: {provider: {value: acme}, reference: id, outcome: {value: failed}, currency: {value: EUR}, "
	typed := new(book).add("Other", cells("id|sum|day", "R0|1|x")...).add("Sales", cells("id|sum|day", "R1|n:1|t:46391.5")...).String()
	runCases(t, map[string]tableCase{
		"a layout and a zone": {
			policy: attempt + "amount: sum, at: {from: day, layout: MM-DD-YYYY, zone: Asia/Tokyo}}}", file: "ID,Sum,Day\nR1,1,01-04-2027", want: lines("at=2027-01-03T15:00:00Z"),
		},
		"a date cell needs no layout": {
			policy: attempt + "sheet: sales, amount: sum, at: {from: day, layout: 'MM-DD-YYYY HH:mm', zone: UTC}}}", file: typed, want: lines("R1…at=2027-01-04T12:00:00Z"),
		},
		"a missing sheet": {policy: attempt + "sheet: x, amount: sum, at: day}}", file: typed, want: lines(`no sheet "x": it has Other, Sales`)},
		"a date and a time": {
			policy: attempt + `amount: sum, at: 'day + " " + hour'}}`, options: "zone=UTC", file: "id,sum,day,hour\nR1,1,13.01.2027,9:30 pm", want: lines("at=2027-01-13T21:30:00Z"),
		},
		"a bad cell in a row that is left out": {
			policy: attempt + "when: id != 'x' && sum > 1000, amount: sum, at: day}}", options: "zone=UTC",
			file: "id;sum;day\nx;n/a;soon\nR1;1.000,50;2027-01-04\nR2;n/a;2027-01-04\nR3;999;2027-01-04",
			want: lines("amount=1000.50", `f:4: when: …B4 (sum) "n/a" is not a number`),
		},
		"a bank table beside the books": {
			policy: attempt + "amount: amount, at: date}}", file: bankHeader + "2027-01-04;1;EUR;x", want: lines("bank amount=1.00", "statement"),
		},
		"own fields, date and time": {
			options: "zone=UTC", file: "Provider,Ref,Status,Date,Time\nacme,R1,failed,4 Jan 2027,10:30", want: lines("at=2027-01-04T10:30:00Z"),
		},
		"a midnight that is skipped": {options: "zone=America/Santiago", file: booksHeader + "a,R,failed,1,EUR,2027-09-05", want: lines("at=2027-09-05T04:00:00Z")},
		"an hour that is repeated":   {options: "zone=Europe/Berlin", file: booksHeader + "a,R,failed,1,EUR,2027-10-31 02:30", want: lines("change of the clocks")},
	})

	got := read(newReader(t, attempt+"amount: 'sum - (fees ?? 0)', at: day}}"), "id,sum,fee,day\n")
	if fmt.Sprint(got.notices) != "[f has no column for the mapping's fees.]" {
		t.Errorf("got the notices %q", got.notices)
	}
}

func TestEachSheetWithAKnownHeaderIsRead(t *testing.T) {
	entries := cells("Date|Amount|Currency|Text", "d:46391|n:5|EUR|x")
	file := new(book).add("Notes", cells("See overleaf")...).add("Jan", entries...).add("Copy", entries...).String()
	got := read(newReader(t, ""), file)
	if fmt.Sprint(got.origins, got.notices) != "[f[Jan]:2 f[Copy]:2 f[Jan]:2] [f[Notes] was skipped: it has no header that Tieout knows.]" || got.events[0] != got.events[1] {
		t.Errorf("got %q from %q, and %q", got.events, got.origins, got.notices)
	}
	if got := read(newReader(t, "", "sheet=copy"), file); fmt.Sprint(got.origins, got.notices) != "[f:2 f:2] []" {
		t.Errorf("with a sheet named: got %q and %q", got.origins, got.notices)
	}
}
