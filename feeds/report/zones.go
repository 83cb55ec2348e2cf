package report

import (
	"errors"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/table"
)

// abbreviations holds the offsets of those with one common meaning. CST, IST and AST have several.
var abbreviations = map[string]time.Duration{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1 * time.Hour, "BST": 1 * time.Hour,
	"CET": 1 * time.Hour, "CEST": 2 * time.Hour, "EET": 2 * time.Hour, "EEST": 3 * time.Hour, "SAST": 2 * time.Hour,
	"EST": -5 * time.Hour, "EDT": -4 * time.Hour, "CDT": -5 * time.Hour, "MST": -7 * time.Hour, "MDT": -6 * time.Hour,
	"PST": -8 * time.Hour, "PDT": -7 * time.Hour, "AKST": -9 * time.Hour, "AKDT": -8 * time.Hour, "HST": -10 * time.Hour,
	"BRT": -3 * time.Hour, "SGT": 8 * time.Hour, "HKT": 8 * time.Hour, "MYT": 8 * time.Hour, "JST": 9 * time.Hour, "KST": 9 * time.Hour,
	"AWST": 8 * time.Hour, "ACST": 9*time.Hour + 30*time.Minute, "ACDT": 10*time.Hour + 30*time.Minute,
	"AEST": 10 * time.Hour, "AEDT": 11 * time.Hour, "NZST": 12 * time.Hour, "NZDT": 13 * time.Hour,
}

var errNoZone = errors.New("has no zone")

// inNamedZone places a time that is labelled with an abbreviation or an offset.
func inNamedZone(t table.Time, label string, configured *time.Location) (table.Time, error) {
	label = strings.ToUpper(label)
	if configured != nil {
		if label == "" {
			return t.In(configured)
		}
		if offset, isUsed := offsetCalled(label, configured, t.Wall); isUsed {
			if name, _ := t.Wall.Add(-offset).In(configured).Zone(); name == label {
				return atOffset(t, offset), nil
			}
			return t.In(configured) // some reports keep the winter's label all year
		}
	}
	if offset, known := abbreviations[label]; known {
		return atOffset(t, offset), nil
	}
	if zone := table.ParseOffset(label); zone != nil {
		return t.In(zone)
	}
	if configured != nil && (strings.EqualFold(label, configured.String()) || isNumbered(configured, t.Wall)) {
		return t.In(configured)
	}
	return table.Time{}, errNoZone
}

// isNumbered reports whether the zone database has no letters for a zone, as for Dubai, which people call GST.
func isNumbered(zone *time.Location, at time.Time) bool {
	name, _ := at.In(zone).Zone()
	return strings.ContainsAny(name, "+-")
}

// offsetCalled looks for an abbreviation in a zone, near a time and in the other seasons.
func offsetCalled(label string, zone *time.Location, near time.Time) (time.Duration, bool) {
	const season = 91 * 24 * time.Hour
	for _, away := range [...]time.Duration{0, -2 * season, -season, season} {
		if name, seconds := near.Add(away).In(zone).Zone(); name == label {
			return time.Duration(seconds) * time.Second, true
		}
	}
	return 0, false
}

func atOffset(t table.Time, offset time.Duration) table.Time {
	return table.Time{Wall: t.Wall.Add(-offset), HasClock: true, HasOffset: true}
}
