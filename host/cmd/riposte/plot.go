package main

import (
	"bytes"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/riposte-irs/riposte/host"
)

func plotFormat(path string) string { return strings.ToLower(filepath.Ext(path)) }

// checkPlotFile finds a wrong name before the work is done.
func checkPlotFile(path string) error {
	if path == "" {
		return nil
	}
	if format := plotFormat(path); format != ".svg" && format != ".png" {
		return badInput("--plot %q must end in .svg or .png", path)
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

// plotSimulation draws a panel for each quantity, with a bar for each policy.
func plotSimulation(path string, info host.Info, result *host.Simulation) error {
	const columns, panelWidth, captionHeight = 2, 380, 24
	all := slices.DeleteFunc(quantities(info), func(q quantity) bool {
		spent := slices.ContainsFunc(result.Policies, func(p host.PolicyRuns) bool { return q.of(&p) != host.Summary{} })
		return q.gain || !spent && q.name != "steps"
	})
	panels := make([][]*plot.Plot, (len(all)+columns-1)/columns)
	for i := range panels {
		panels[i] = make([]*plot.Plot, min(columns, len(all)))
	}
	for i, q := range all {
		var err error
		if panels[i/columns][i%columns], err = panel(q, result); err != nil {
			return err
		}
	}
	width := vg.Length(panelWidth * len(panels[0]))
	height := vg.Length((70+26*len(result.Policies))*len(panels) + captionHeight)
	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if plotFormat(path) == ".png" {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))}
	}
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	caption := panels[0][0].Y.Tick.Label
	caption.XAlign, caption.YAlign = draw.XLeft, draw.YBottom
	page.FillText(caption, vg.Point{X: 10, Y: 6}, fmt.Sprintf("Bar: mean of %s. Whisker: 95%% interval. Ring: 95th percentile.", counted(result.Runs, "run")))
	tiles := draw.Tiles{Rows: len(panels), Cols: len(panels[0]), PadX: 20, PadY: 14, PadTop: 8, PadLeft: 10, PadRight: 14, PadBottom: captionHeight}
	for row, areas := range plot.Align(panels, tiles, page) {
		for column, area := range areas {
			if p := panels[row][column]; p != nil {
				p.Draw(area)
			}
		}
	}
	var image bytes.Buffer
	if _, err := canvas.WriteTo(&image); err != nil {
		return err
	}
	return os.WriteFile(path, image.Bytes(), 0o666) //nolint:gosec // a picture, under the user's umask
}

func panel(q quantity, result *host.Simulation) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text = q.name
	for _, style := range []*draw.TextStyle{&p.Title.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label} {
		style.Font.Variant = "Sans"
	}
	n := len(result.Policies)
	labels, percentiles := make([]string, n), make(plotter.XYs, n)
	intervals := plotutil.ErrorPoints{XYs: make(plotter.XYs, n), XErrors: make(plotter.XErrors, n)}
	for i := range result.Policies {
		policy, row := &result.Policies[i], n-1-i
		s := q.of(policy)
		bar, err := plotter.NewBarChart(plotter.Values{s.Mean}, 16)
		if err != nil {
			return nil, err
		}
		bar.Horizontal, bar.XMin, bar.LineStyle.Width = true, float64(row), 0
		bar.Color = plotutil.SoftColors[(i+1)%len(plotutil.SoftColors)]
		p.Add(bar)
		if labels[row] = policyLabel(policy); policy.GoalProbability < 1 {
			labels[row] += fmt.Sprintf(" (%s secure)", percent(policy.GoalProbability))
		}
		intervals.XYs[i], percentiles[i] = plotter.XY{X: s.Mean, Y: float64(row)}, plotter.XY{X: s.P95, Y: float64(row)}
		intervals.XErrors[i].Low, intervals.XErrors[i].High = s.Mean-s.Interval[0], s.Interval[1]-s.Mean
	}
	whiskers, err := plotter.NewXErrorBars(intervals)
	if err != nil {
		return nil, err
	}
	rings, err := plotter.NewScatter(percentiles)
	if err != nil {
		return nil, err
	}
	p.Add(whiskers, rings)
	p.NominalY(labels...)
	return p, nil
}
