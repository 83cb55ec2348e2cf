package files_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/reconcile"
)

const (
	entry = bankHeader + "2027-01-04;5;EUR;x\n"
	mt940 = ":20:S1\n:25:ACC1\n:28C:12/1\n:60F:C270103EUR10,00\n:61:270104C5,00NTRFNONREF\n:86:STRIPE PAYOUT\n:61:270104C5,00NTRFNONREF\n:86:STRIPE PAYOUT\n" +
		":62F:C270104EUR20,00\n-\n"
	camt = `<?xml version="1.0"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt><Stmt><Id>S1</Id>
<ElctrncSeqNb>3</ElctrncSeqNb><Acct><Id><IBAN>ACC2</IBAN></Id></Acct>
<Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">10</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2027-01-04</Dt></Dt></Bal>
<Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">8</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2027-01-04</Dt></Dt></Bal>
<Ntry><Amt Ccy="EUR">2</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2027-01-04</Dt></BookgDt></Ntry></Stmt></BkToCstmrStmt></Document>`
)

func TestFilesAreToldApartByContent(t *testing.T) {
	const bank, statement = "bank amount=5.00", "statement currency"
	runCases(t, map[string]tableCase{
		"a PDF":             {file: "%PDF-1.7\n", want: lines("error: f: this is a PDF")},
		"an old workbook":   {file: "\xd0\xcf\x11\xe0\xa1\xb1", want: lines("error: f: this is an .xls workbook")},
		"an ODS":            {file: zipped("META-INF/manifest.xml", ""), want: lines("not XLSX")},
		"a picture":         {file: "\x89PNG\r\n\x1a\n\x00\x00\x00", want: lines("a binary file")},
		"a login page":      {file: "<!DOCTYPE html>", want: lines("a web page")},
		"nothing":           {file: "\n\n", want: lines("error: f: the file is empty")},
		"gzipped JSON":      {file: gzipped(line("A")), want: lines("reference=A")},
		"JSON with options": {file: `{"type":"bank","amount":5,"currency":"EUR","at":"2027-01-04"}`, options: "provider=acme account=a", want: lines("bank account=a amount")},
		"JSON in a zone":    {file: strings.Replace(line("A"), "00Z", "00", 1), options: "zone=Asia/Tokyo", want: lines("T01:00:00Z")},
		"a cut gzip":        {file: gzipped(entry)[:30], want: lines("error: f: the archive is damaged or cut short")},
		"a cut zip":         {file: zipped("a", entry)[:60], want: lines("error: f: the archive is damaged or cut short")},
		"three deep":        {file: gzipped(zipped("a.gz", gzipped(entry))), want: lines(bank, statement)},
		"four deep":         {file: gzipped(gzipped(gzipped(gzipped(entry)))), want: lines("over the limit of 3 times")},
		"only a PDF":        {file: zipped("a.pdf", "%PDF"), want: lines("error: f/a.pdf: this is a PDF")},
		"a PDF copy":        {file: zipped("a.pdf", "%PDF", "d/", "", "d/.DS_Store", "\x00", "d/b", entry), want: lines(bank, statement, "f/a.pdf:0: this is a PDF")},
		"a bad member":      {file: zipped("a", "date,amount,text\n"), want: lines("error: f/a: …--currency")},
		"members overlap":   {file: zipped("a", entry, "b", entry+entry), want: lines(bank, statement, bank, bank+"…repeat=1", statement)},
	})
}

func TestStatementsGiveTheirEntriesAndThenThemselves(t *testing.T) {
	got := read(newReader(t, "", "provider=acme", "account=other"), zipped("a", mt940, "b", gzipped(camt)))
	wantLines(t, "both kinds", got,
		"bank provider=stripe account=ACC1 description=STRIPE PAYOUT amount=5.00 currency=EUR at=2027-01-04", "repeat=1", "statement account=ACC1 currency=EUR at=2027-01-03",
		"bank account=ACC2 amount=-2.00 currency=EUR at=2027-01-04", "statement account=ACC2 currency=EUR at=2027-01-04")
	if summary := fmt.Sprint(got.Format, got.Rows, got.Totals, got.Numbers, got.origins[:2]); summary != "MT940, camt.0533 [{EUR 10.00 2.00 2 1}] [{ACC1/2027 12} {ACC2/2027 3}] [f/a:5 f/a:7]" {
		t.Errorf("got %s", summary)
	}

	got = read(newReader(t, ""), strings.Replace(mt940, "EUR20,00", "EUR21,00", 1))
	wantLines(t, "out of balance", got, "bank", "bank", "statement", "f:1: …1.00 EUR")
	if got.Rejected != 0 || !slices.Equal(got.Problems, got.rejects) {
		t.Errorf("got %d rejected, and the problems %q", got.Rejected, got.Problems)
	}
}

// remote counts its reads, and fails from an offset on.
type remote struct {
	*strings.Reader
	reads   int
	failsAt int64
}

var errNetwork = errors.New("the network is down")

func (r *remote) ReadAt(b []byte, offset int64) (int, error) {
	if r.reads++; offset+int64(len(b)) > r.failsAt {
		return 0, errNetwork
	}
	return r.Reader.ReadAt(b, offset)
}

func TestALargeFileIsReadInFewPiecesWithProgress(t *testing.T) {
	file := strings.Join(adyenLines(20_000), "\n")
	size, reader := int64(len(file)), newReader(t, "")
	var shown []int64
	reader.Event = func(*reconcile.Event) error { return nil }
	reader.Progress = func(done, _ int64) { shown = append(shown, done) }
	content := &remote{Reader: strings.NewReader(file), failsAt: size}
	got, err := reader.Read("f", content, size)
	if err != nil || got.Rows != 20_000 || content.reads != 3 || len(shown) != 5 || !slices.IsSorted(shown) || shown[2] == 0 || shown[3] == size || shown[4] != size {
		t.Errorf("got %d rows and %v in %d reads, with progress %v of %d", got.Rows, err, content.reads, shown, size)
	}

	content.failsAt = size - 1
	if got, err := reader.Read("f", content, size); !errors.Is(err, errNetwork) || got.Rejected > 0 {
		t.Errorf("with a read that fails: got %v, and %d rejected", err, got.Rejected)
	}
	reader.Event = func(*reconcile.Event) error { return io.ErrClosedPipe }
	if got, err := reader.Read("f", content, size); !errors.Is(err, io.ErrClosedPipe) || got.Rows != 1 {
		t.Errorf("with an event that fails: got %v after %d rows", err, got.Rows)
	}
}

func TestRepeatsAreCountedAmongManyRows(t *testing.T) {
	var file strings.Builder
	file.WriteString(bankHeader)
	for i := range 30_000 {
		fmt.Fprintf(&file, "2027-01-04;%d;JPY;\n", i%10_000*min(i%30, 1))
	}
	reader, seen := newReader(t, ""), map[int64]uint32{}
	reader.Event = func(e *reconcile.Event) error {
		if e.Type == reconcile.TypeBank && e.Repeat != seen[e.Amount.Value] {
			return fmt.Errorf("row %d is repeat %d, want %d", e.Origin.Offset, e.Repeat, seen[e.Amount.Value])
		}
		seen[e.Amount.Value]++
		return nil
	}
	_, err := reader.Read("f", strings.NewReader(file.String()), int64(file.Len()))
	check(t, err)
}

func FuzzRead(f *testing.F) {
	for _, file := range []string{entry, mt940, camt, adyenLines(1)[0] + "\n" + adyenLines(1)[1], booksHeader + `a,"R""1",failed,(1.234 €),EUR,3/13/27 1:02 PM +01`} {
		f.Add(file)
	}
	reader := newReader(f, "", "zone=Europe/Berlin")
	f.Fuzz(func(t *testing.T, file string) {
		if plain, packed := read(reader, file), read(reader, gzipped(file)); !slices.Equal(plain.events, packed.events) {
			t.Errorf("got %s, and from gzip %s", plain, packed)
		}
	})
}
