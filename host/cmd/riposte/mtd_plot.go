package main

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/riposte-irs/riposte/evaluators/mtd"
)

// hue returns one of seven colours that colour-blind readers can tell apart.
func hue(i int) color.Color {
	rgb := []uint32{0x0072B2, 0xE69F00, 0x009E73, 0xD55E00, 0xCC79A7, 0x56B4E9, 0x000000}
	c := rgb[i%len(rgb)]
	return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255}
}

func lineOf(points plotter.XYs, c color.Color, width vg.Length) *plotter.Line {
	l := &plotter.Line{XYs: points}
	l.Color, l.Width = c, width
	return l
}

// guide is a dashed line that marks a limit.
func guide(from, to plotter.XY) *plotter.Line {
	l := lineOf(plotter.XYs{from, to}, color.Gray{90}, 0.8)
	l.Dashes = plotutil.Dashes(2)
	return l
}

func faintGrid() *plotter.Grid {
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	return grid
}

// plotDelays draws the probability of a compromise against real time, and against ticks.
func plotDelays(path string, results []*mtd.Result) error {
	const chance = "probability of compromise, %"
	longest := 0.0
	for _, r := range results {
		longest = max(longest, r.SecondsCurve[len(r.SecondsCurve)-1][0])
	}
	units := timeUnits()
	unit := units[slices.IndexFunc(units, func(u timeUnit) bool { return longest >= 3*u.seconds || u.seconds == 1 })]
	realTime, ticks := newPlot("On the real clock", unit.name, chance), newPlot("In ticks", "ticks", chance)
	deadline, caption := results[0].Risk.Deadline, ""
	for i, p := range []*plot.Plot{realTime, ticks} {
		p.Add(faintGrid())
		var lines []*plotter.Line
		for k, r := range results {
			var points plotter.XYs
			for _, point := range [][][2]float64{r.SecondsCurve, r.TicksCurve}[i] {
				points = append(points, plotter.XY{X: point[0] / []float64{unit.seconds, 1}[i], Y: 100 * point[1]})
			}
			l := lineOf(points, hue(k), 1.6)
			l.Dashes = plotutil.Dashes(k / 7)
			p.Add(l)
			lines = append(lines, l)
		}
		if at := []float64{deadline.Seconds / unit.seconds, float64(deadline.Ticks)}[i]; at > 0 && at <= p.X.Max {
			p.Add(guide(plotter.XY{X: at}, plotter.XY{X: at, Y: 100}))
			caption = fmt.Sprintf("Dashed: the deadline of %s.", spanText(deadline))
		}
		p.Y.Max, p.Legend.Padding, p.Legend.YOffs = 100, 2, 4
		// The legend goes where the curves are not: below them, unless some never rise.
		p.Legend.Top = slices.ContainsFunc(results, func(r *mtd.Result) bool { return r.PSuccess < 0.3 })
		if p.Legend.Top {
			p.Legend.YOffs = -30
		}
		for k, l := range lines {
			p.Legend.Add(results[k].Name, l)
		}
	}
	return savePlots(path, [][]*plot.Plot{{realTime, ticks}}, vg.Point{X: 400, Y: max(300, vg.Length(100+30*len(results)))}, caption)
}
