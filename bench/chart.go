package main

import (
	"bytes"
	"fmt"
)

// The chart's measures, in pixels.
const (
	chartWidth, chartMargin      = 800, 24
	labelWidth, panelWidth       = 116, 326
	longestBar, barHeight        = 236, 22
	firstRow, rowHeight, whisker = 76, 36, 5
)

// chart draws each system's median as a bar, and its range as a line. It has a background of its own, so it reads on any page.
func chart(systems []*system, events int) []byte {
	var out bytes.Buffer
	bottom := firstRow + rowHeight*len(systems)
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="14">
<title>Events a second and CPU an event, for each system</title>
<style>
  text { fill: #1f2328 }
  text.note { fill: #59636e; font-size: 12px }
  text.tieout { font-weight: 600 }
  path { fill: none; stroke: #1f2328 }
  rect { fill: #a9b3bd }
  rect.tieout { fill: #4493f8 }
  rect.pipe { fill: none; stroke: #8b949e }
  rect.paper { fill: #ffffff; stroke: #d1d9e0 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc }
    text.note { fill: #9198a1 }
    path { stroke: #f0f6fc }
    rect { fill: #59636e }
    rect.paper { fill: #0d1117; stroke: #3d444d }
  }
</style>
<rect class="paper" x="0.5" y="0.5" width="%[3]d" height="%[4]d" rx="6"/>
`, chartWidth, bottom+40, chartWidth-1, bottom+39)

	for row, s := range systems {
		fmt.Fprintf(&out, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", s.name, chartMargin, firstRow+row*rowHeight+16, s.title)
	}
	drawPanel(&out, chartMargin+labelWidth, rateFigure, "More is better", systems)
	drawPanel(&out, chartMargin+labelWidth+panelWidth, cpuFigure, "Less is better", systems)
	fmt.Fprintf(&out, `<text class="note" x="%d" y="%d">Medians and ranges of %d runs of %s events. The bare pipe only stores each event, and reconciles nothing.</text>`+"\n</svg>\n",
		chartMargin, bottom+18, len(systems[0].runs), rateFigure.format(float64(events)))
	return out.Bytes()
}

func drawPanel(out *bytes.Buffer, left float64, f figure, hint string, systems []*system) {
	fmt.Fprintf(out, `<text x="%[1]g" y="36" font-weight="600">%[2]s</text><text class="note" x="%[1]g" y="55">%[3]s</text>`+"\n", left, f.title, hint)
	var largest float64
	for _, s := range systems {
		_, _, most := f.spread(s)
		largest = max(largest, most)
	}
	scale := longestBar / largest
	for row, s := range systems {
		least, median, most := f.spread(s)
		top := firstRow + row*rowHeight
		fmt.Fprintf(out, `<rect class="%s" x="%g" y="%d" width="%.1f" height="%d" rx="2"/>`, s.name, left, top, median*scale, barHeight)
		fmt.Fprintf(out, `<path d="M%.1f %dv%dm0 -%dH%.1fm0 -%[4]dv%[3]d"/>`, left+least*scale, top+barHeight/2-whisker, 2*whisker, whisker, left+most*scale)
		fmt.Fprintf(out, `<text class="%s" x="%.1f" y="%d">%s</text>`+"\n", s.name, left+most*scale+8, top+16, f.format(median))
	}
}
