package statement

import (
	"math/big"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"
)

func FuzzCamt(f *testing.F) {
	f.Add(camtFile(camtNtry("1", camtDetails("<Refs><EndToEndId>E1</EndToEndId></Refs><RmtInf><Ustrd>Año</Ustrd></RmtInf>"))))
	f.Add(camtFile(camtNtry("-2.50", "<AddtlNtryInf>a<![CDATA[<b>]]></AddtlNtryInf>") + camtNtry("x", "")))
	f.Fuzz(func(t *testing.T, file string) { wantSoundEntries(t, ReadCamt, file) })
}

func FuzzMT940(f *testing.F) {
	f.Add(mt940File(":61:2603020302C1,NTRFE1//B1\nmore\n:86:166?20EREF+E1?21SVWZ+A\xf1o?32Ann"))
	f.Add(mt940File(":61:260230RD2,50NTRFNONREF\r\n:86:/NAME/Ann/REMI/po_1\r\n:NS:15Ann\r\n:61:x"))
	f.Fuzz(func(t *testing.T, file string) { wantSoundEntries(t, ReadMT940, file) })
}

func wantSoundEntries(t *testing.T, read readFunc, file string) {
	got := readText(read, file)
	if slow := collect(read, iotest.OneByteReader(strings.NewReader(file))); !slices.Equal(got.entries, slow.entries) || !slices.Equal(got.statements, slow.statements) {
		t.Fatalf("got %+v, and byte by byte %+v", got, slow)
	}
	for _, e := range got.entries {
		_, isNumber := new(big.Rat).SetString(e.Amount)
		_, err := time.Parse(time.DateOnly, e.Date)
		if !isNumber || err != nil || e.Account == "" || len(e.Currency) != 3 || len(e.Text) > maxTextBytes || !utf8.ValidString(e.Text+e.Counterparty) {
			t.Fatalf("gave the entry %+v", e)
		}
	}
	counted := 0
	for _, s := range got.statements {
		counted += s.Entries
	}
	if got.err == nil && counted != len(got.entries) {
		t.Fatalf("gave %d entries, and its statements vouch for %d", len(got.entries), counted)
	}
}
