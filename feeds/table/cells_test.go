package table

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestNumbers(t *testing.T) {
	const twoWays, refused = "two ways", "refused"
	for text, want := range map[string]string{
		"12": "12", "-12.5": "-12.5", ".11": ".11", "+3,5": "3.5", "0,250": "0.250", "1234.567": "1234.567", "-": "",
		"1,234.50": "1234.50", "1.234,50": "1234.50", "1.234.567": "1234567", "1 234,567": "1234.567", "12,34,567.00": "1234567.00", "1’234": "1234",
		"(12.00)": "-12.00", "($12.00)": "-12.00", "$(12.00)": "-12.00", "12.00-": "-12.00", "−12": "-12", "-€ 12": "-12", "€-12": "-12",
		"12,50 EUR": "12.50", "Rs.12": "12", "12.00 DR": "-12.00", "12.00CR": "12.00",
		"1.5E+2": "150", "2,5e-1": "0.25", "0.30000000000000004": "0.3", "0.0999999999999943": "0.1", "1234567890123456.78": "1234567890123456.78",
		"0.33333333333333331": "0.333333333", "1.00000001": "1.00000001",

		"1,234": twoWays, "-1.234": twoWays, "$999,000": twoWays,

		"1.23457E+11": refused, "(-12)": refused, "-12-": refused, "(12": refused, "12)": refused, "-12 CR": refused, "1,23.4": refused, "1,2345.6": refused,
		"1.2.3": refused, "12 34": refused, "0,123,456": refused, "1,234,56": refused, "1.234,567.8": refused, "12%": refused, "12k": refused, "about 12": refused,
		"NaN": refused, "12,-": refused, "2027-01-04": refused, "1e": refused, "EUR 1 USD": refused, "1e999": refused,
	} {
		n, err := parseNumber(text, 0)
		got := withoutNoise(n.plain, 9)
		if errors.Is(err, errTwoWays) {
			got = twoWays
		} else if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTimes(t *testing.T) {
	const twoWays, refused = "two ways", "refused"
	for text, want := range map[string]string{
		"2027-04-03": "2027-04-03", "2027/4/3": "2027-04-03", "20270403": "2027-04-03", "13.04.27": "2027-04-13", "4/13/2027": "2027-04-13", "04/04/2027": "2027-04-04",
		"3 Apr 2027": "2027-04-03", "03-APR-27": "2027-04-03", "Sept. 3, 2027": "2027-09-03", "Sat, 3 April 2027": "2027-04-03", "2027-Apr-03": "2027-04-03",
		"2027-04-03 9:05": "2027-04-03T09:05:00", "4/13/27 12:05 AM": "2027-04-13T00:05:00", "4/13/27, 12:05:01pm": "2027-04-13T12:05:01",
		"2027-04-03T09:05:01,5+0530": "2027-04-03T09:05:01.5+05:30", "2027-04-03 09:05 UTC": "2027-04-03T09:05:00Z", "2027-04-03t09:05-05": "2027-04-03T09:05:00-05:00",

		"03/04/2027": twoWays, "3.4.27 10:00": twoWays,

		"27-04-03": refused, "2027-02-29": refused, "2027-13-01": refused, "13/13/2027": refused, "03042027": refused, "46000": refused, "Apr 2027": refused,
		"13 Apr 10:30": refused, "2027-04-03 24:00": refused, "2027-04-03 13:00 PM": refused, "2027-04-03 10": refused, "2027-04-03 10:00 CST": refused, "": refused,
	} {
		at, err := ParseTime(text, 0)
		got := at.String()
		if errors.Is(err, errTwoWays) {
			got = twoWays
		} else if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCSVIsSplitTheSameWhereverAPieceEnds(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\r\nc,\rd\n":                        `1["a" "b"] 2["c" ""] 3["d"] `,
		"\"a,\"\"\n\" , \"\"\nb":                `1["a,\"\n" ""] 3["b"] `,
		"5\" disk,\"Best\" Ltd\nb,\"c\"":        `1["5\" disk" "\"Best\" Ltd"] 2["b" "c"] `,
		"a,\"open\nb,\"c\"\n":                   `1["a" "\"open"] 2["b" "c"] `,
		"a,\"never\nb":                          `1["a" "\"never"] 2["b"] `,
		"Jos\xe9 \x80,Jos\xc3\xa9,\xe6\xb1\x87": `1["José €" "José" "汇"] `,
	} {
		for inFirstPiece := range len(text) + 1 {
			padding := strings.Repeat(" ", pieceBytes-inFirstPiece-1) + "\n"
			rows := &csvGrid{from: asText(iotest.HalfReader(strings.NewReader(padding + text))), separator: ','}
			var got string
			var row Row
			err := nextFilled(rows, &row)
			for ; err == nil; err = nextFilled(rows, &row) {
				got += fmt.Sprintf("%d%q ", row.Number, row.cells)
			}
			if got != want || !errors.Is(err, io.EOF) {
				t.Fatalf("%q split at %d: got %s and %v, want %s", text, inFirstPiece, got, err, want)
			}
		}
	}
}
