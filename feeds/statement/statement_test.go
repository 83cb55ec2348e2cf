package statement

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type readFunc func(io.Reader, Visitor) error

// result is everything a reader said about a file.
type result struct {
	entries    []Entry
	statements []Statement
	rejected   []string
	err        error
}

func collect(read readFunc, r io.Reader) result {
	var got result
	got.err = read(r, Visitor{
		Entry:     func(e *Entry) error { got.entries = append(got.entries, *e); return nil },
		Statement: func(s *Statement) error { got.statements = append(got.statements, *s); return nil },
		Rejected:  func(line int64, reason error) { got.rejected = append(got.rejected, fmt.Sprint(line, ": ", reason)) },
	})
	return got
}

func readText(read readFunc, text string) result { return collect(read, strings.NewReader(text)) }

// complaints is all that a person would be told is wrong.
func (r result) complaints() string {
	all := slices.Clone(r.rejected)
	for _, s := range r.statements {
		if s.Problem != "" {
			all = append(all, s.Problem)
		}
	}
	if r.err != nil {
		all = append(all, r.err.Error())
	}
	return strings.Join(all, "\n")
}

// only returns the one entry of a file that need not balance.
func (r result) only(t *testing.T) Entry {
	t.Helper()
	if len(r.entries) != 1 || r.err != nil {
		t.Fatalf("got %d entries, want 1: %s", len(r.entries), r.complaints())
	}
	return r.entries[0]
}

// wantComplaint checks that the complaints include want, or that there are none.
func (r result) wantComplaint(t *testing.T, want string) {
	t.Helper()
	if got := r.complaints(); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("complaints:\n%s\nwant: %q", got, want)
	}
}

func wantEqual[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestFormatsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		start       string
		camt, mt940 bool
	}{
		{camtFile(""), true, false},
		{"\n<a:Document><a:BkToCstmrAcctRpt>", true, false},
		{"<AppHdr><MsgDefIdr>camt.053.001.08</MsgDefIdr>", true, false},
		{mt940File(""), false, true},
		{":20:A\r:25:B\r:28C:1\r:34F:EUR0,\r", false, true},
		{"<Document><CstmrCdtTrfInitn>", false, false},
		{`{"note":"<BkToCstmrStmt> :20:A :25:B :60F:"}`, false, false},
		{"date,amount\n2026-03-01 10:25:00,1.00\n", false, false},
		{"", false, false},
	} {
		if camt, mt940 := IsCamt([]byte(c.start)), IsMT940([]byte(c.start)); camt != c.camt || mt940 != c.mt940 {
			t.Errorf("%q: camt %v, MT940 %v", c.start, camt, mt940)
		}
	}
}

func TestOtherMessagesAreRefusedByName(t *testing.T) {
	for _, c := range []struct {
		read       readFunc
		file, want string
	}{
		{ReadCamt, "<Document><BkToCstmrAcctRpt/></Document>", "camt.052"},
		{ReadCamt, "<Document><BkToCstmrDbtCdtNtfctn/></Document>", "camt.054"},
		{ReadCamt, "<Document><BkToCstmrStmt/></Document>", "no camt.053 statement"},
		{ReadCamt, "", "no camt.053 statement"},
		{ReadMT940, ":20:A\n:25:B\n:28C:1\n:34F:EUR0,\n:61:260302C1,NTRFX\n", "MT942"},
		{ReadMT940, "{1:F01BANK}{2:O942BANK}{4:\n:20:A\n", "MT942"},
		{ReadMT940, "BANKNL2A\n942\nBANKNL2A\n:20:A\n", "MT942"},
		{ReadMT940, "{1:F01BANK}{2:I941BANK}{4::20:A\n", "MT941"},
		{ReadMT940, "", "no MT940 statement"},
	} {
		if got := readText(c.read, c.file); got.err == nil || !strings.Contains(got.err.Error(), c.want) || len(got.entries) > 0 {
			t.Errorf("%q: got %+v, want an error with %q", c.file, got, c.want)
		}
	}
}

func TestEndlessInputIsRefused(t *testing.T) {
	const stmt = "<BkToCstmrStmt><Stmt>"
	for _, c := range []struct {
		read                  readFunc
		start, repeated, want string
	}{
		{ReadCamt, stmt, "<a>", "nested more than 64 deep"},
		{ReadCamt, stmt + "<Id>", "text", "longer than 1 MiB"},
		{ReadCamt, stmt + "<Id>", "some text<!---->", "longer than 1 MiB"},
		{ReadCamt, "<a", ` b="c"`, "longer than 1 MiB"},
		{ReadCamt, stmt, camtBal("ITBD", "1"), "more than 1000 booked balances"},
		{ReadMT940, ":20:", "text", "line 1 is longer than 64 KiB"},
		{ReadMT940, ":61:\n", ":86:some more text\n", "line 1: an entry is longer than 1 MiB"},
	} {
		file := io.MultiReader(strings.NewReader(c.start), &endless{text: strings.Repeat(c.repeated, 100)})
		collect(c.read, file).wantComplaint(t, c.want)
	}
}

func TestErrorsEndTheReading(t *testing.T) {
	stop := errors.New("stop")
	for file, read := range map[string]readFunc{
		camtFile(camtNtry("1", "")):     ReadCamt,
		mt940File(":61:260302C1,NTRFX"): ReadMT940,
	} {
		for _, err := range []error{
			read(strings.NewReader(file), Visitor{Entry: func(*Entry) error { return stop }}),
			read(strings.NewReader(file), Visitor{Statement: func(*Statement) error { return stop }}),
			read(io.MultiReader(strings.NewReader(file), iotest.ErrReader(stop)), Visitor{}),
		} {
			if !errors.Is(err, stop) {
				t.Errorf("%.20q: got %v", file, err)
			}
		}
	}
}
