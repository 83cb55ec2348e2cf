package files_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/reconcile"
)

// result is all that came of reading a file.
type result struct {
	reconcile.Import
	events, origins, rejects, notices []string
	err                               error
}

// newReader takes a policy, whose mapping m is used if it has one, and options such as "zone=UTC".
func newReader(t testing.TB, policy string, options ...string) *files.Reader {
	t.Helper()
	file, err := policyfile.Parse("policy", []byte(policy), policyfile.ForFiles)
	check(t, err)
	dialect, _ := file.Dialect("m")
	reader := &files.Reader{Policy: file.Policy, ReferenceKeys: file.ReferenceKeys, Options: files.Options{Mapping: dialect.Mapping}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		check(t, reader.Options.Set(name, value))
	}
	return reader
}

var (
	punctuation = strings.NewReplacer(`{"type":"`, "", `","`, " ", `,"`, " ", `":"`, "=", `":`, "=", `"}`, "", "}", "")
	marks       = regexp.MustCompile(`,"marks":"[^"]*"`)
)

func read(reader *files.Reader, content string) (r result) {
	reader.Event = func(e *reconcile.Event) error {
		r.events = append(r.events, punctuation.Replace(marks.ReplaceAllString(string(decode.Encode(nil, e)), "")))
		r.origins = append(r.origins, fmt.Sprintf("%s:%d", e.Origin.Source, e.Origin.Offset))
		return nil
	}
	reader.Rejected = func(x reconcile.Rejected) {
		r.rejects = append(r.rejects, fmt.Sprintf("%s:%d: %s", x.Source, x.Offset, x.Reason))
	}
	reader.Notice = func(text string) { r.notices = append(r.notices, text) }
	r.Import, r.err = reader.Read("f", strings.NewReader(content), int64(len(content)))
	return r
}

// String gives the events, the rejects and the error, a line each.
func (r result) String() string {
	lines := slices.Concat(r.events, r.rejects)
	if r.err != nil {
		lines = append(lines, "error: "+r.err.Error())
	}
	return strings.Join(lines, "\n")
}

// wantLines checks each line of a result for the parts, separated by "…", of the line that is wanted.
func wantLines(t *testing.T, name string, got result, want ...string) {
	t.Helper()
	lines := strings.FieldsFunc(got.String(), func(r rune) bool { return r == '\n' })
	if !slices.EqualFunc(lines, want, func(line, parts string) bool {
		return regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(parts), "…", ".*")).MatchString(line)
	}) {
		t.Errorf("%s: got\n%s\nwant\n%s", name, got, strings.Join(want, "\n"))
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

// zipped takes each member's name and then its content.
func zipped(members ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for pair := range slices.Chunk(members, 2) {
		member, _ := w.Create(pair[0])
		_, _ = member.Write([]byte(pair[1]))
	}
	_ = w.Close()
	return packed.String()
}

// book writes XLSX files. A cell is text, unless it starts with "n:" for a number,
// "d:" for a date's serial, "t:" for a time's, "z:" for a zero-padded number or "<" for its own XML.
type book struct {
	from1904, inline bool
	names, sheets    []string
	shared           []string
}

func (b *book) add(name string, rows ...[]string) *book {
	var sheet strings.Builder
	for r, cells := range rows {
		fmt.Fprintf(&sheet, `<row r="%d">`, r+1)
		for c, text := range cells {
			sheet.WriteString(b.cell(fmt.Sprint(table.Column(c), r+1), text))
		}
		sheet.WriteString("</row>\n")
	}
	b.names, b.sheets = append(b.names, name), append(b.sheets, "<worksheet><sheetData>"+sheet.String()+"</sheetData></worksheet>")
	return b
}

func (b *book) cell(at, text string) string {
	switch style := slices.Index([]string{"n:", "d:", "t:", "z:"}, text[:min(2, len(text))]); {
	case text == "" || text[0] == '<':
		return text
	case style >= 0:
		return fmt.Sprintf(`<c r="%s" s="%d"><v>%s</v></c>`, at, style, text[2:])
	case b.inline:
		return fmt.Sprintf(`<c r="%s" t="inlineStr"><is><t>%s</t></is></c>`, at, html.EscapeString(text))
	}
	b.shared = append(b.shared, "<si><r><t>"+html.EscapeString(text)+"</t></r><rPh><t>sound</t></rPh></si>")
	return fmt.Sprintf(`<c r="%s" t="s"><v>%d</v></c>`, at, len(b.shared)-1)
}

func (b *book) String() string {
	var index string
	links := `<Relationship Id="s" Type="x/styles" Target="styles.xml"/><Relationship Id="t" Type="x/sharedStrings" Target="/xl/sharedStrings.xml"/>`
	var parts []string
	for i, name := range b.names {
		state := map[bool]string{true: "hidden", false: "visible"}[strings.HasPrefix(name, "Hidden")]
		index += fmt.Sprintf(`<sheet name="%s" state="%s" r:id="r%d"/>`, name, state, i)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="worksheets/%[1]d.xml"/>`, i)
		parts = append(parts, fmt.Sprintf("xl/worksheets/%d.xml", i), b.sheets[i])
	}
	return zipped(append(parts,
		"xl/workbook.xml", fmt.Sprintf(`<workbook xmlns:r="r"><workbookPr date1904="%t"/><sheets>%s</sheets></workbook>`, b.from1904, index),
		"xl/_rels/workbook.xml.rels", "<Relationships>"+links+"</Relationships>",
		"xl/sharedStrings.xml", "<sst>"+strings.Join(b.shared, "")+"</sst>",
		"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]yyyy\-mm\-dd\ hh:mm"/><numFmt numFmtId="165" formatCode="00000"/>`+
			`<numFmt numFmtId="166" formatCode="#,##0.00&quot; today&quot;;[Red]0.00"/></numFmts>`+
			`<cellXfs><xf numFmtId="166"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`)...)
}

// cells splits rows at bars.
func cells(rows ...string) (split [][]string) {
	for _, row := range rows {
		split = append(split, strings.Split(row, "|"))
	}
	return split
}
