package table

import (
	"encoding/csv"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzCSV(f *testing.F) {
	for _, text := range []string{"a,b\r\nc,\n", "\"a,\"\"\n\",\"\"\nb", "5\" disk,\"open\nb"} {
		f.Add(text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, inFirstPiece uint8) {
		split := func(text string) (rows [][]string) {
			grid := &csvGrid{from: strings.NewReader(text), separator: ','}
			for row := (Row{}); nextFilled(grid, &row) == nil; {
				rows = append(rows, slices.Clone(row.cells))
			}
			return rows
		}
		got := split(text)
		if shifted := split(strings.Repeat(" ", pieceBytes-int(inFirstPiece)-1) + "\n" + text); !slices.EqualFunc(got, shifted, slices.Equal) {
			t.Fatalf("got %q, and across two pieces %q", got, shifted)
		}
		standard := csv.NewReader(strings.NewReader(text))
		standard.FieldsPerRecord = -1
		want, err := standard.ReadAll()
		want = slices.DeleteFunc(want, func(cells []string) bool { return !(&Row{cells: cells}).filledFrom(0) })
		if err == nil && !strings.Contains(text, "\r") && !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, and the standard library %q", got, want)
		}
	})
}

var plainNumber = regexp.MustCompile(`^-?(\d+|\d*\.\d+)$`)

func FuzzNumberInACell(f *testing.F) {
	for _, text := range []string{"1,234.50", "(1.234,50 €)", "12,34,567.00 DR", "1.5E+2", "1'234", "0.30000000000000004", "-.5"} {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, comma bool) {
		n, err := parseNumber(text, map[bool]DecimalMark{false: Point, true: Comma}[comma])
		if err != nil || n.plain == "" {
			return
		}
		figures := func(text string) string { return strings.Join(regexp.MustCompile(`\d`).FindAllString(text, -1), "") }
		if !plainNumber.MatchString(n.plain) || !strings.ContainsAny(text, "eE") && figures(n.plain) != figures(text) {
			t.Fatalf("read as %q", n.plain)
		}
		got, _ := new(big.Rat).SetString(n.plain)
		if !comma && plainNumber.MatchString(text) {
			if want, _ := new(big.Rat).SetString(text); got.Cmp(want) != 0 {
				t.Fatalf("read as %q", n.plain)
			}
		}
		rounded, _ := new(big.Rat).SetString(withoutNoise(n.plain, 9))
		if moved := got.Sub(got, rounded); moved.Abs(moved).Cmp(big.NewRat(1, 2000)) > 0 {
			t.Fatalf("%s was rounded to %s", n.plain, withoutNoise(n.plain, 9))
		}
	})
}

func FuzzDateInACell(f *testing.F) {
	for _, text := range []string{"2027-04-03", "3.4.27 10:00", "Sat, 3 April 2027", "4/13/27, 12:05:01pm", "2027-04-03T09:05:01.5+05:30", "20270403 9:05 GMT-5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseTime(text, DayFirst)
		if err != nil || got.IsZero() {
			return
		}
		if want, err := time.Parse(time.RFC3339, text); err == nil && !got.Wall.Equal(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
		if again, err := ParseTime(got.String(), 0); err != nil || again.String() != got.String() {
			t.Fatalf("%s was read back as %s, with %v", got, again, err)
		}
	})
}
