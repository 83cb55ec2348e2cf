package files_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tieout/tieout/reconcile"
)

// form is a way of saving a table.
type form struct {
	point, thousands, negative, dates, clock string
	// typed puts numbers and dates in a workbook as such, and not as text.
	workbook, typed, from1904, inline, cover, noisy bool

	title, sepLine, gaps, margins, repeatHeader, reversed, upper bool
	totals                                                       func(first string) string

	separator rune
	lineEnd   string
	encoding  encoding.Encoding
	pack      func(string) string
}

var forms = map[string]func(*form){
	"plain":            func(*form) {},
	"semicolons":       func(f *form) { f.separator = ';' },
	"tabs":             func(f *form) { f.separator = '\t' },
	"a sep line":       func(f *form) { f.separator, f.sepLine = ';', true },
	"CRLF":             func(f *form) { f.lineEnd = "\r\n" },
	"CR":               func(f *form) { f.lineEnd = "\r" },
	"a BOM":            func(f *form) { f.encoding = unicode.UTF8BOM },
	"UTF-16":           func(f *form) { f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM) },
	"Windows-1252":     func(f *form) { f.encoding = charmap.Windows1252 },
	"decimal commas":   func(f *form) { f.point, f.thousands = ",", "" },
	"1.234,50":         func(f *form) { f.point, f.thousands = ",", "." },
	"1 234,50":         func(f *form) { f.point, f.thousands = ",", "\u00a0" },
	"1,234.50":         func(f *form) { f.point, f.thousands = ".", "," },
	"1'234.50":         func(f *form) { f.point, f.thousands = ".", "'" },
	"(12.00)":          func(f *form) { f.negative = "(%s)" },
	"12.00-":           func(f *form) { f.negative = "%s-" },
	"day first":        func(f *form) { f.dates = "02/01/2006" },
	"dotted dates":     func(f *form) { f.dates = "2.1.06" },
	"month first":      func(f *form) { f.dates, f.clock = "1/2/2006", " 3:04:05 PM" },
	"month names":      func(f *form) { f.dates = "02-Jan-06" },
	"long dates":       func(f *form) { f.dates = "Monday, January 2, 2006" },
	"a title":          func(f *form) { f.title = true },
	"empty rows":       func(f *form) { f.gaps = true },
	"empty columns":    func(f *form) { f.margins = true },
	"repeated headers": func(f *form) { f.repeatHeader = true },
	"reversed columns": func(f *form) { f.reversed = true },
	"capitals":         func(f *form) { f.upper = true },
	"totals":           func(f *form) { f.totals = func(string) string { return "Grand total:" } },
	"bare totals":      func(f *form) { f.totals = func(first string) string { return first } },
	"gzip":             func(f *form) { f.pack = gzipped },
	"zip":              func(f *form) { f.pack = func(s string) string { return zipped("__MACOSX/._a", "\x00\x05", "a", s) } },
	"typed cells":      func(f *form) { f.workbook, f.typed = true, true },
	"1904":             func(f *form) { f.workbook, f.typed, f.from1904 = true, true, true },
	"float noise":      func(f *form) { f.workbook, f.typed, f.noisy = true, true, true },
	"inline strings":   func(f *form) { f.workbook, f.inline = true, true },
	"several sheets":   func(f *form) { f.workbook, f.cover = true, true },
}

func (f form) amount(plain string) string {
	if value, _ := strconv.ParseFloat(plain, 64); f.noisy {
		return "n:" + strconv.FormatFloat(value*(1+0x1p-52), 'g', 17, 64)
	} else if f.typed {
		return "n:" + plain
	}
	unsigned, negative := strings.CutPrefix(plain, "-")
	text, fraction, hasFraction := strings.Cut(unsigned, ".")
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + f.thousands + text[i:]
	}
	if hasFraction {
		text += cmp.Or(f.point, ".") + fraction
	}
	if negative {
		return fmt.Sprintf(cmp.Or(f.negative, "-%s"), text)
	}
	return text
}

func (f form) time(plain string) string {
	at, _ := time.Parse(time.DateTime[:len(plain)], plain)
	layout, prefix := cmp.Or(f.dates, time.DateOnly), "d:"
	if len(plain) > len(time.DateOnly) {
		layout, prefix = layout+cmp.Or(f.clock, " 15:04:05"), "t:"
	}
	if !f.typed {
		return at.Format(layout)
	}
	daysBefore1970 := map[bool]float64{false: 25569, true: 24107}[f.from1904]
	return prefix + strconv.FormatFloat(float64(at.Unix())/86400+daysBefore1970, 'f', -1, 64)
}

func (f form) rows(written []string) (rows [][]string) {
	all := cells(written...)
	kinds := slices.Clone(all[0])
	totals := make([]string, len(kinds))
	for c, kind := range kinds {
		if all[0][c] = strings.TrimRight(kind, "#@"); f.upper {
			all[0][c] = strings.ToUpper(all[0][c])
		}
		for _, row := range all[1:] {
			if row[c] != "" && strings.HasSuffix(kind, "#") {
				row[c], totals[c] = f.amount(row[c]), f.amount("9999.99")
			} else if row[c] != "" && strings.HasSuffix(kind, "@") {
				row[c] = f.time(row[c])
			}
		}
	}
	if f.repeatHeader {
		all = slices.Insert(all, 2, slices.Clone(all[0]))
	}
	if f.totals != nil {
		totals[0] = f.totals(totals[0])
		all = append(all, totals)
	}
	if f.title {
		rows = cells("[Internal] Report, final; v2", "Date|2027-01-31", "")
	}
	for _, row := range all {
		if f.reversed {
			slices.Reverse(row)
		}
		if f.margins {
			row = slices.Concat([]string{""}, row[:2], []string{""}, row[2:], []string{""})
		}
		if rows = append(rows, row); f.gaps {
			rows = append(rows, nil, make([]string, len(row)))
		}
	}
	return rows
}

func (f form) save(t *testing.T, written []string) (content string) {
	t.Helper()
	if rows := f.rows(written); f.workbook {
		b := &book{from1904: f.from1904, inline: f.inline}
		if f.cover {
			b.add("Cover", cells("Prepared by|Ana")...).add("Empty").add("Hidden copy", rows...)
		}
		content = b.add("Data", rows...).String()
	} else {
		var text strings.Builder
		w := csv.NewWriter(&text)
		if w.Comma = cmp.Or(f.separator, ','); f.sepLine {
			fmt.Fprintf(&text, "sep=%c\n", w.Comma)
		}
		check(t, w.WriteAll(rows))
		if content = strings.ReplaceAll(text.String(), "\n", cmp.Or(f.lineEnd, "\n")); f.encoding != nil {
			var err error
			content, err = f.encoding.NewEncoder().String(content)
			check(t, err)
		}
	}
	if f.pack != nil {
		return f.pack(content)
	}
	return content
}

func TestEveryFormatInEveryFormGivesTheSameEvents(t *testing.T) {
	for _, s := range samples {
		for name, change := range forms {
			for _, f := range []form{{}, {workbook: true}} {
				change(&f)
				s.verify(t, fmt.Sprintf("%s, workbook %t", name, f.workbook), f.save(t, s.rows))
			}
		}
	}
}

func randomForm(random *rand.Rand) (f form, names []string) {
	all := slices.Sorted(maps.Keys(forms))
	for range 1 + random.IntN(8) {
		name := all[random.IntN(len(all))]
		forms[name](&f)
		names = append(names, name)
	}
	return f, names
}

func TestFormsCombine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		f, names := randomForm(random)
		s := samples[i%len(samples)]
		s.verify(t, strings.Join(names, " + "), f.save(t, s.rows))
	}
}

func TestAnAmountOrDateIsReadRightOrASettingIsAskedFor(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	reader, asked := newReader(t, ""), 0
	const rounds = 1000
	for range rounds {
		currency, _ := reconcile.ParseCurrency([]string{"JPY", "EUR", "KWD"}[random.IntN(3)])
		rows, want := []string{"Date@|Amount#|Currency|Text"}, []string{}
		for i := range 1 + random.IntN(3) {
			units := random.Int64N(1<<(1+random.IntN(39))) * int64(1-2*random.IntN(2))
			amount := reconcile.Money{Amount: reconcile.Minor(units), Currency: currency}.Decimal()
			day := time.Date(2001+i, 1, random.IntN(365), 0, 0, 0, 0, time.UTC).AddDate(3*random.IntN(20), 0, 0).Format(time.DateOnly)
			rows = append(rows, fmt.Sprintf("%s|%s|%s|x", day, amount, currency))
			want = append(want, fmt.Sprintf("bank amount=%s currency=%s at=%s", amount, currency, day))
		}
		f, names := randomForm(random)
		f.totals = nil // whose figures are not in the currency's decimals
		got := read(reader, f.save(t, rows))
		if got.err != nil && strings.Contains(got.err.Error(), "no other cell shows which") {
			asked, want = asked+1, want[:len(got.events)]
		}
		if len(got.events) < len(want) || !slices.Equal(got.events[:len(want)], want) || len(got.rejects) > 0 {
			t.Fatalf("%q as %q: got\n%s", rows, names, got)
		}
	}
	if asked == 0 || asked > rounds/4 {
		t.Errorf("a setting was asked for %d times in %d", asked, rounds)
	}
}
