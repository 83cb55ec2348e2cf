package console

import (
	"fmt"
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/desk"
)

// percent is a length or a place in a chart. With no fixed size, a chart fills its card and its text is never stretched.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share(part, whole uint64) percent { return percent(100 * float64(part) / float64(max(whole, 1))) }

// rate never rounds to all or nothing, since one payment in a million may be the one that matters.
func rate(part, whole uint64) string {
	switch {
	case whole == 0:
		return "–"
	case part == 0 || part == whole:
		return fmt.Sprintf("%.0f%%", float64(share(part, whole)))
	}
	return percent(min(max(share(part, whole), 0.01), 99.99)).String()
}

// bar is a count of findings in a chart of such, with the critical ones first.
type bar struct {
	Label, Link     string
	Count, Critical uint64
	// IsScaled is false for one that is only a figure.
	IsScaled bool
	most     uint64
}

func (b bar) Width() percent         { return share(b.Count, b.most) }
func (b bar) CriticalWidth() percent { return share(b.Critical, b.most) }

func scaled(bars []bar) []bar {
	var most uint64
	for _, b := range bars {
		most = max(most, b.Count)
	}
	for i := range bars {
		bars[i].IsScaled, bars[i].most = true, most
	}
	return bars
}

// slice is one provider's share of one currency.
type slice struct {
	desk.Exposure
	X, Width percent
	Shade    int
}

const shades = 3

func (s slice) Share() string { return fmt.Sprintf("%.0f%%", math.Floor(float64(s.Width))) }

func slicesOf(total desk.Total, exposures []desk.Exposure) (parts []slice) {
	var x percent
	for _, e := range exposures {
		if e.Currency != total.Currency || !e.Amount.Decimal().IsPositive() {
			continue
		}
		width := percent(e.Amount.Decimal().Mul(decimal.NewFromInt(100)).Div(total.Amount.Decimal()).InexactFloat64())
		parts, x = append(parts, slice{e, x, width, min(len(parts), shades-1)}), x+width
	}
	return parts
}

// daily is a chart with a column for each day.
type daily struct {
	Columns []column
	Ticks   []tick
	IsEmpty bool
	// Busiest is the most payments in a day.
	Busiest uint64
}

type tick struct {
	Y     percent
	Label string
}

type column struct {
	desk.Day
	X, Width percent
	// Label is given to a few.
	Label string
	// Heights are of the day's values, and From is the point that a line comes from.
	Heights []percent
	From    *point
	// IsBelow means that the value is under the axis' end, where it is drawn.
	IsBelow bool
}

type point struct{ X, Y percent }

// At returns the place that is a fraction of the way across the column, and Part that much of its width.
func (c column) At(fraction percent) percent   { return c.X + c.Part(fraction) }
func (c column) Part(fraction percent) percent { return c.Width * fraction }
func (c column) Y(value int) percent           { return 100 - c.Heights[value] }

func dailyOf(days []desk.Day, labels int, ticks ...string) daily {
	chart, width, every := daily{IsEmpty: true}, 100/percent(len(days)), (len(days)+labels-1)/labels
	for i, day := range days {
		c := column{Day: day, X: percent(i) * width, Width: width}
		if date, _ := time.Parse(time.DateOnly, day.Day); (len(days)-1-i)%every == 0 {
			c.Label = date.Format("2 Jan")
		}
		chart.Columns = append(chart.Columns, c)
	}
	for i, label := range ticks {
		chart.Ticks = append(chart.Ticks, tick{100 - 100*percent(i)/percent(len(ticks)-1), label})
	}
	return chart
}

// roundUp returns the least of 1, 2, 5, 10 and so on, times unit, that is at least value.
func roundUp(value, unit float64) float64 {
	for ; ; unit *= 10 {
		for _, step := range []float64{1, 2, 5} {
			if step*unit >= value {
				return step * unit
			}
		}
	}
}

// matchRateChart is a line, since its axis need not start at zero, over columns of how many payments there were.
// A day with very few does not set the axis, or one finding on a quiet Sunday would flatten the month.
func matchRateChart(days []desk.Day) daily {
	var (
		busiest uint64
		worst   percent
	)
	for _, day := range days {
		busiest = max(busiest, day.Payments)
	}
	for _, day := range days {
		if day.Payments >= busiest/50 {
			worst = max(worst, share(day.Unmatched, day.Payments))
		}
	}
	span := roundUp(float64(worst), 1)
	chart := dailyOf(days, 5, fmt.Sprint(100-span, "%"), fmt.Sprint(100-span/2, "%"), "100%")
	chart.Busiest = busiest
	var last *point
	for i, c := range chart.Columns {
		if c.Payments == 0 {
			last = nil
			continue
		}
		height := 100 - 100*share(c.Unmatched, c.Payments)/percent(span)
		c.Heights, c.From, c.IsBelow = []percent{max(height, 0), share(c.Payments, busiest) / 3}, last, height < 0
		chart.Columns[i], chart.IsEmpty, last = c, false, &point{c.At(0.5), c.Y(0)}
	}
	return chart
}

func workChart(days []desk.Day) daily {
	var most uint64
	for _, day := range days {
		most = max(most, day.Opened, day.Cleared+day.Resolved)
	}
	half := uint64(roundUp(math.Ceil(float64(most)/2), 1))
	chart := dailyOf(days, 3, "0", grouped(fmt.Sprint(half)), grouped(fmt.Sprint(2*half)))
	for i, c := range chart.Columns {
		chart.Columns[i].Heights = []percent{share(c.Opened, 2*half), share(c.Cleared+c.Resolved, 2*half)}
	}
	chart.IsEmpty = most == 0
	return chart
}
