package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/words"
)

func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

var thousands, counted, printable = words.Thousands, words.Counted, words.Printable

// writeTable aligns rows under the first, and the named columns to the right.
func writeTable(w io.Writer, rows [][]string, alignRight ...string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for i, heading := range rows[0] {
		if !slices.Contains(alignRight, heading) {
			widths[i] = -widths[i]
		}
	}
	for _, row := range rows {
		var line []byte
		for i, cell := range row {
			line = fmt.Appendf(line, "%*s  ", widths[i], cell)
		}
		fmt.Fprintln(w, strings.TrimRight(string(line), " "))
	}
}
