package main

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/riposte-irs/riposte/evaluators/mtd"
	"github.com/riposte-irs/riposte/host"
)

// stateAxis returns a plot with a row for each state, over so many ticks.
func stateAxis(title string, ticks int64) (*plot.Plot, plot.ConstantTicks) {
	p := newPlot(title, "tick", "")
	var rows plot.ConstantTicks
	for s := range mtd.State(mtd.States) {
		rows = append(rows, plot.Tick{Value: float64(s), Label: fmt.Sprintf("%s (%s)", s.Name(), s)})
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.5, float64(ticks)+0.5, -0.5, mtd.States-0.5, rows
	p.X.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick { return roundTicks(low, max(high, 8)) })
	return p, rows
}

// timeline draws the attacker's states, under a row of marks for each dimension that shifts.
func timeline(title string, ticks int64, stages []mtd.Stage, shifts []host.LoggedShift) *plot.Plot {
	const mostLines, mostMarks = 60, 1000
	p, rows := stateAxis(title, ticks)
	var marks [mtd.Dimensions]plotter.XYs
	for _, s := range shifts {
		// Marks closer than this would be drawn over each other.
		x, row := float64(s.Tick)-0.5, marks[s.Dimension]
		if len(row) == 0 || x-row[len(row)-1].X >= float64(ticks)/mostMarks {
			marks[s.Dimension] = append(row, plotter.XY{X: x})
		}
	}
	for d, row := range marks {
		if len(row) == 0 {
			continue
		}
		for i := range row {
			if row[i].Y = float64(len(rows)); len(row) <= mostLines {
				p.Add(lineOf(plotter.XYs{{X: row[i].X, Y: -0.5}, row[i]}, color.Gray{215}, 0.6))
			}
		}
		rows = append(rows, plot.Tick{Value: float64(len(rows)), Label: mtd.Dimension(d).String() + " shifts"})
	}
	for d, row := range marks {
		p.Add(&plotter.Scatter{XYs: row, GlyphStyle: draw.GlyphStyle{Color: hue(d + 1), Radius: 3, Shape: draw.PyramidGlyph{}}})
	}
	var steps plotter.XYs
	for _, s := range stages {
		steps = append(steps, plotter.XY{X: float64(s.From) - 0.5, Y: float64(s.State)}, plotter.XY{X: float64(s.To) + 0.5, Y: float64(s.State)})
	}
	p.Add(lineOf(steps, hue(0), 1.4))
	p.Y.Max, p.Y.Tick.Marker = float64(len(rows))-0.5, rows
	return p
}

func timelineSize() vg.Point { return vg.Point{X: 820, Y: 250} }

func plotTrace(path string, trace *mtd.Trace) error {
	const mostPanels = 8
	var panels [][]*plot.Plot
	for _, a := range trace.Attacks[:min(len(trace.Attacks), mostPanels)] {
		var shifts []host.LoggedShift
		for _, s := range trace.Shifts {
			if s.Node == a.Target {
				shifts = append(shifts, host.LoggedShift{Tick: s.Tick, Dimension: s.Dimension})
			}
		}
		panels = append(panels, []*plot.Plot{timeline(trace.Name+": the attack on "+a.Target, trace.CraftTicks+trace.OtherTicks, a.Stages, shifts)})
	}
	caption := traceEnding(trace)
	if len(trace.Attacks) > mostPanels {
		caption += fmt.Sprintf(" These are the first %d of %d targets.", mostPanels, len(trace.Attacks))
	}
	return savePlots(path, panels, timelineSize(), caption)
}

// plotDecoding draws the most probable sequence above the probability of each state.
func plotDecoding(path string, d *host.Decoding) error {
	const mostBins = 1500
	ticks := len(d.Probabilities)
	chances, _ := stateAxis("The probability of each state", int64(ticks))
	for s := range mtd.States {
		base, width := float64(s)-0.4, (ticks+mostBins-1)/mostBins
		outline := plotter.XYs{{X: 0.5, Y: base}}
		for from := 0; from < ticks; from += width {
			to, highest := min(from+width, ticks), 0.0
			for _, row := range d.Probabilities[from:to] {
				highest = max(highest, row[s])
			}
			outline = append(outline, plotter.XY{X: float64(from) + 0.5, Y: base + 0.8*highest}, plotter.XY{X: float64(to) + 0.5, Y: base + 0.8*highest})
		}
		end := plotter.XY{X: float64(ticks) + 0.5, Y: base}
		chances.Add(lineOf(plotter.XYs{outline[0], end}, color.Gray{200}, 0.5), &plotter.Polygon{XYs: []plotter.XYs{append(outline, end)}, Color: hue(0)})
	}
	likeliest := timeline(d.Name+": the most probable attack on "+d.Target, int64(ticks), d.Viterbi.Stages, d.Shifts)
	return savePlots(path, [][]*plot.Plot{{likeliest}, {chances}}, timelineSize(), "Below, a row at its full height is certain.")
}
