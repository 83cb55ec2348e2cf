package files_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func wantAccountedFor(t *testing.T, got result) {
	if int64(len(got.rejects)) < got.Rejected || got.err != nil && len(got.err.Error()) > 4000 {
		t.Fatalf("counted %d rejects, and gave %s", got.Rejected, got)
	}
}

// A file is read without complaint only if all of it is JSON.
func FuzzJSONFile(f *testing.F) {
	f.Add(line("A") + "\r\n\n" + line("B"))
	f.Add("[" + line("A") + ",\n" + line("B") + "]")
	f.Add("{\n" + line("A")[1:] + "\n}\n" + line("B"))
	reader := newReader(f, "")
	f.Fuzz(func(t *testing.T, file string) {
		got := read(reader, file)
		if wantAccountedFor(t, got); got.Format != "JSON" || got.err != nil || got.Rejected > 0 {
			return
		}
		if !strings.HasPrefix(file, "{") && !strings.HasPrefix(file, "[") {
			return
		}
		// Lines are trimmed of more kinds of space than JSON has.
		records := json.NewDecoder(strings.NewReader(strings.Join(strings.Fields(strings.ReplaceAll(file, "\ufeff", "")), " ") + " null"))
		count := 0
		for record := new(json.RawMessage); string(*record) != "null"; count++ {
			if err := records.Decode(record); err != nil {
				t.Fatalf("gave %s, and missed: %v", got, err)
			}
		}
		if file[0] == '{' && count-1 != len(got.events) {
			t.Fatalf("gave %s of %d records", got, count-1)
		}
	})
}

// Checksums guard an archive, so a damaged one that is read without complaint gives nothing new.
func FuzzArchive(f *testing.F) {
	f.Add(gzipped(entry))
	f.Add(zipped("a.csv", entry))
	f.Add(gzipped(zipped("d/a.gz", gzipped(entry), "d/.hidden", "x")))
	reader := newReader(f, "")
	whole := read(reader, entry).events
	f.Fuzz(func(t *testing.T, file string) {
		if !strings.HasPrefix(file, "\x1f\x8b") && !strings.HasPrefix(file, "PK\x03\x04") {
			return
		}
		got := read(reader, file)
		wantAccountedFor(t, got)
		for _, event := range got.events {
			if event, _, _ = strings.Cut(event, " repeat="); got.err == nil && !slices.Contains(whole, event) {
				t.Fatalf("gave %s", got)
			}
		}
	})
}

// The XML is fuzzed inside a sound zip, and whatever it is, the rows before it are read as they were.
func FuzzWorkbook(f *testing.F) {
	f.Add(`<c r="A3" s="1"><v>46391.5</v></c><c><v>1.5E+2</v></c><c t="s"><v>6</v></c><c t="inlineStr"><is><t>x_x000D_</t></is></c>`, "<si><t>EUR</t></si>")
	f.Add(`<c r="XFD3" t="b"><f>1</f></c></row><row r="9"><c t="d"><v>2027-01-04</v></c>`, "<si><r><t>a</t></r><rPh><t>b</t></rPh></si>")
	reader := newReader(f, "", "dates=dmy", "decimal=point")
	f.Fuzz(func(t *testing.T, row, shared string) {
		b := new(book).add("Bank", append(cells("date|amount|currency|text", "2027-01-04|n:5|EUR|x"), []string{"<c/></row><row>" + row})...)
		b.shared = append(b.shared, shared)
		got := read(reader, b.String())
		if wantAccountedFor(t, got); got.err == nil && (len(got.events) == 0 || !strings.Contains(got.events[0], "amount=5.00 currency=EUR at=2027-01-04")) {
			t.Fatalf("gave %s", got)
		}
	})
}
