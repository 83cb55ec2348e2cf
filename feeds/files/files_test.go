package files_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/reconcile"
)

func line(reference string) string {
	return `{"provider":"acme","reference":"` + reference + `","status":"pending","at":"2026-11-02T10:00:00Z"}`
}

func TestJSONAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line("Año") + "\r\n" + line("B") + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ file, want string }{
		"no last newline":    {line("Año") + "\n" + line("B"), "[Año B]"},
		"BOM, CRLF and gaps": {"\ufeff" + line("Año") + "\r\n\r\n \t\r\n" + line("B") + "\r\n\r\n", "[Año B]"},
		"UTF-16":             {utf16, "[Año B]"},
		"a title":            {"\nExport of today\n" + line("B"), "[f:2 the record is not a JSON object B]"},
		"a huge line":        {line(strings.Repeat("x", 3<<20)) + "\n" + line("B"), "[f:1 the record is over the limit of 1 MiB B]"},
		"a list":             {"[" + line("A") + ",\n{},\n" + line("B") + "]\n", "[A f:2 type: is missing, and there is no outcome or status to tell it from B]"},
		"laid out":           {"\n" + strings.NewReplacer("{", "{\n", ",", ",\n").Replace(line("A")+"\n"+line("B")), "[A B]"},
		"a list cut short":   {"[\n" + line("A") + "\n", "[A f:2 the file does not end where its JSON list does]"},
		"a record cut short": {"[" + line("A") + ",\n{", "[A f:1 the rest of the file cannot be read: unexpected EOF]"},
		"a huge item":        {"[" + line(strings.Repeat("x", 3<<20)) + "]", "[f:1 the rest of the file cannot be read: the record is over the limit of 1 MiB]"},
		"nothing":            {" \n", "[]"},
	} {
		var got []string
		terms := reconcile.DefaultTerms()
		reader := files.Reader{
			Policy:   &reconcile.Policy{Default: &terms},
			Event:    func(e *reconcile.Event) error { got = append(got, strings.Clone(e.Reference)); return nil },
			Rejected: func(r reconcile.Rejected) { got = append(got, fmt.Sprintf("%s:%d %s", r.Source, r.Offset, r.Reason)) },
		}
		if _, err := reader.Read("f", strings.NewReader(c.file), int64(len(c.file))); errors.Is(err, files.ErrEmpty) != (c.want == "[]") || fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, got, err, c.want)
		}
	}
}
