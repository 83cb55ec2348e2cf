package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

// Here Flink is the faster peer, and Kafka Streams the leaner.
var measured = []*system{
	{name: "tieout", title: "Tieout", runs: []measure{{rate: 1_200_000, cpu: 1}, {rate: 500_000, cpu: 3}, {rate: 600_000, cpu: 2}}},
	{name: "streams", title: "Kafka Streams", runs: []measure{{rate: 100_000, cpu: 8}}},
	{name: "flink", title: "Flink", runs: []measure{{rate: 100_000, cpu: 10}, {rate: 300_000, cpu: 10}}},
	{name: "pipe", title: "Bare pipe", runs: []measure{{rate: 800_000, cpu: 1}}},
}

func TestSummaryComparesMediansWithTheBestPeerOfEach(t *testing.T) {
	got := summary(measured)
	for _, want := range []string{
		"| Tieout | 600,000 (500,000 to 1,200,000) | 2.0 (1.0 to 3.0) |",
		"3.00 times the faster peer's (Flink)",
		"0.75 of the ceiling (Bare pipe)",
		"0.25 of the leaner peer's (Kafka Streams)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if got := summary(measured[1:]); strings.Contains(got, "target") {
		t.Errorf("a ratio is given without Tieout:\n%s", got)
	}
}

func TestChartDrawsBarsInProportion(t *testing.T) {
	var svg struct {
		Rects []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(chart(measured, 1000), &svg); err != nil {
		t.Fatal(err)
	}
	var widths []float64
	for _, bar := range svg.Rects[1:] {
		widths = append(widths, bar.Width)
	}
	if want := []float64{118, 19.7, 39.3, 157.3, 47.2, 188.8, 236, 23.6}; !slices.Equal(widths, want) {
		t.Errorf("the bars are %v long, and should be %v", widths, want)
	}
}
