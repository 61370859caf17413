package experiment

import (
	"errors"
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Plot is a [Picture] of lines, with a legend to their right.
type Plot struct {
	Title, XLabel, YLabel string
	Lines                 []Line
	// LogX spaces the x axis by ratio, with a tick at each point. Every X must then be above 0.
	LogX bool
}

// Line is a series of points.
type Line struct {
	Name   string
	Points []Point
	// Dashed marks what was published or predicted, rather than measured.
	Dashed bool
	// Scattered leaves the points unjoined.
	Scattered bool
}

// Point is a place on a plot. An Error above 0 draws a bar that far above and below it.
type Point struct{ X, Y, Error float64 }

// series is a line's points as gonum reads them.
type series []Point

func (s series) Len() int                            { return len(s) }
func (s series) XY(i int) (x, y float64)             { return s[i].X, s[i].Y }
func (s series) YError(i int) (below, above float64) { return s[i].Error, s[i].Error }

// palette is Okabe and Ito's, whose colours the colour-blind can tell apart.
var palette = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

const (
	plotWidth  = 6 * vg.Inch
	plotHeight = 4.5 * vg.Inch
	margin     = vg.Inch / 8
)

// Save implements [Picture].
func (p Plot) Save(path string) error {
	figure := plot.New()
	figure.Title.Text, figure.X.Label.Text, figure.Y.Label.Text = p.Title, p.XLabel, p.YLabel
	figure.Title.Padding = margin
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	figure.Add(grid)
	legend := plot.NewLegend()
	legend.Top, legend.Left, legend.Padding = true, true, margin/2
	for i, line := range p.Lines {
		if err := line.addTo(figure, &legend, i); err != nil {
			return fmt.Errorf("plot %q: %w", line.Name, err)
		}
	}
	if p.LogX {
		if err := p.useLogX(figure); err != nil {
			return err
		}
	}
	legendWidth := legend.Rectangle(draw.Canvas{}).Size().X + 2*margin
	return savePicture(path, plotWidth+legendWidth, plotHeight, func(c draw.Canvas) {
		c.SetColor(color.White)
		c.Fill(c.Path())
		figure.Draw(draw.Crop(c, margin, -legendWidth, margin, -margin))
		legend.Draw(draw.Crop(c, plotWidth+margin, 0, 0, -4*margin))
	})
}

func (p Plot) useLogX(figure *plot.Plot) error {
	if !(0 < figure.X.Min && figure.X.Min < figure.X.Max) {
		return errors.New("a logarithmic axis needs two different values, all above 0")
	}
	var ticks plot.ConstantTicks
	seen := map[float64]bool{}
	for _, line := range p.Lines {
		for _, point := range line.Points {
			if !seen[point.X] {
				ticks, seen[point.X] = append(ticks, plot.Tick{Value: point.X, Label: fmt.Sprintf("%.6g", point.X)}), true
			}
		}
	}
	figure.X.Scale, figure.X.Tick.Marker = plot.LogScale{}, ticks
	return nil
}

// addTo draws the line in the colour and shape of its place among the lines.
func (l Line) addTo(figure *plot.Plot, legend *plot.Legend, place int) error {
	line, marks, err := plotter.NewLinePoints(series(l.Points))
	if err != nil {
		return err
	}
	var uncertain series
	for _, point := range l.Points {
		if point.Error > 0 {
			uncertain = append(uncertain, point)
		}
	}
	bars, err := plotter.NewYErrorBars(uncertain)
	if err != nil {
		return err
	}
	colour := palette[place%len(palette)]
	line.Color, marks.Color, bars.Color = colour, colour, colour
	line.Width, marks.Shape = vg.Points(1.5), plotutil.Shape(place)
	if l.Dashed {
		line.Dashes = plotutil.Dashes(1)
	}
	figure.Add(bars, marks)
	if l.Scattered {
		legend.Add(l.Name, marks)
		return nil
	}
	figure.Add(line)
	legend.Add(l.Name, line, marks)
	return nil
}
