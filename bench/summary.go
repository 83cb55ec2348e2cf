package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// figure is one thing that is measured of every run.
type figure struct {
	title    string
	decimals int
	of       func(measure) float64
}

var (
	rateFigure = figure{"Events a second", 0, func(m measure) float64 { return m.rate }}
	cpuFigure  = figure{"Service CPU an event, µs", 1, func(m measure) float64 { return m.cpu }}
	allFigures = []figure{
		rateFigure,
		cpuFigure,
		{"ClickHouse's, µs", 1, func(m measure) float64 { return m.clickHouseCPU }},
		{"Kafka's, µs", 1, func(m measure) float64 { return m.kafkaCPU }},
		{"Peak memory, MiB", 0, func(m measure) float64 { return m.peakMiB }},
	}
)

func (f figure) spread(s *system) (least, median, most float64) {
	values := make([]float64, len(s.runs))
	for i, m := range s.runs {
		values[i] = f.of(m)
	}
	slices.Sort(values)
	last := len(values) - 1
	return values[0], (values[last/2] + values[(last+1)/2]) / 2, values[last]
}

func (f figure) median(s *system) float64 {
	_, median, _ := f.spread(s)
	return median
}

// format puts commas between the thousands of a whole number.
func (f figure) format(value float64) string {
	text := strconv.FormatFloat(value, 'f', f.decimals, 64)
	for i := len(text) - 3; i > 0 && f.decimals == 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// summary is a Markdown table of medians and ranges, and the ratios of Tieout's medians to the best of the others'.
func summary(systems []*system) string {
	var out strings.Builder
	fmt.Fprintf(&out, "| Median (range) of %d |", len(systems[0].runs))
	for _, f := range allFigures {
		fmt.Fprintf(&out, " %s |", f.title)
	}
	fmt.Fprintf(&out, "\n|%s\n", strings.Repeat("---|", 1+len(allFigures)))

	var tieout, pipe, faster, leaner *system
	for _, s := range systems {
		fmt.Fprintf(&out, "| %s |", s.title)
		for _, f := range allFigures {
			least, median, most := f.spread(s)
			fmt.Fprintf(&out, " %s (%s to %s) |", f.format(median), f.format(least), f.format(most))
		}
		fmt.Fprintln(&out)
		switch s.name {
		case "tieout":
			tieout = s
		case "pipe":
			pipe = s
		default:
			if faster == nil || rateFigure.median(s) > rateFigure.median(faster) {
				faster = s
			}
			if leaner == nil || cpuFigure.median(s) < cpuFigure.median(leaner) {
				leaner = s
			}
		}
	}

	fmt.Fprintln(&out)
	ratio := func(f figure, other *system, sentence string) {
		if tieout != nil && other != nil {
			fmt.Fprintf(&out, sentence, f.median(tieout)/f.median(other), other.title)
		}
	}
	ratio(rateFigure, faster, "Tieout's events a second: %.2f times the faster peer's (%s); the target is at least 3\n")
	ratio(rateFigure, pipe, "Tieout's events a second: %.2f of the ceiling (%s); the target is at least 0.5\n")
	ratio(cpuFigure, leaner, "Tieout's CPU an event: %.2f of the leaner peer's (%s); the target is at most 0.2\n")
	return out.String()
}
