package cli

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"io"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/vecfile"
)

const (
	filmScenes, filmAcross = 16, 4
	filmSteps              = 30  // the most that a scene shows
	filmSide               = 160 // small pictures are enlarged to about this
	filmGap                = 4
	// Delays are in hundredths of a second.
	stepDelay, endDelay = 8, 120
)

// film draws the descents from some cues side by side, as an animated GIF.
type film struct {
	shape  vecfile.Picture
	scenes [][][]float32 // for each cue, itself and then states
	cues   int
}

func newFilm(shape vecfile.Picture, units int) (*film, error) {
	if side := int(math.Sqrt(float64(units))); shape.Width == 0 {
		shape = vecfile.Picture{Width: side, Height: side, Channels: 1}
	}
	if shape.Width*shape.Height*shape.Channels != units {
		return nil, fmt.Errorf("patterns of %d units did not come from pictures, and do not make a square", units)
	}
	return &film{shape: shape}, nil
}

// addScene returns the watcher for a descent of that many steps, or nil if there is no room for it.
func (f *film) addScene(cue []float32, steps int) func(hopfield.Step) {
	if f.cues++; f.cues > filmScenes {
		return nil
	}
	f.scenes = append(f.scenes, [][]float32{slices.Clone(cue)})
	return func(step hopfield.Step) {
		if every := steps/filmSteps + 1; step.Number%every == 0 || step.Number == steps {
			f.scenes[f.cues-1] = append(f.scenes[f.cues-1], step.State)
		}
	}
}

func (a *app) saveFilm(f *film) error {
	if f.cues == 0 {
		return errors.New("there is nothing to draw")
	}
	err := format.Save(a.output, f.write)
	if err == nil && f.cues > filmScenes {
		a.complain(fmt.Sprintf("%s leaves out: the cues after the first %d", a.output, filmScenes))
	}
	return err
}

func (f *film) write(w io.Writer) error {
	var frames int
	var black, white float32 = 0, 1
	for _, scene := range f.scenes {
		frames = max(frames, len(scene))
		for _, v := range scene[len(scene)-1] {
			black, white = min(black, v), max(white, v)
		}
	}
	ground, colours := color.RGBA{102, 153, 204, 255}, color.Palette(palette.WebSafe)
	if f.shape.Channels == 1 {
		colours = color.Palette{ground}
		for level := 0; level <= 255; level += 5 {
			colours = append(colours, color.Gray{uint8(level)})
		}
	}
	size := image.Pt(f.shape.Width, f.shape.Height).Mul(max(filmSide/max(f.shape.Width, f.shape.Height), 1))
	across := min(len(f.scenes), filmAcross)
	corner := func(column, row int) image.Point { return image.Pt(column*(size.X+filmGap), row*(size.Y+filmGap)) }
	bounds := image.Rectangle{Min: image.Pt(-filmGap, -filmGap), Max: corner(across, (len(f.scenes)+across-1)/across)}
	var animation gif.GIF
	for frame := range frames {
		canvas := image.NewPaletted(bounds, colours)
		for i, scene := range f.scenes {
			still, at := f.still(scene[min(frame, len(scene)-1)], black, white, ground), corner(i%across, i/across)
			draw.NearestNeighbor.Scale(canvas, image.Rectangle{Min: at, Max: at.Add(size)}, still, still.Rect, draw.Src, nil)
		}
		canvas.Rect = bounds.Sub(bounds.Min)
		animation.Image, animation.Delay = append(animation.Image, canvas), append(animation.Delay, stepDelay)
	}
	animation.Delay[0], animation.Delay[frames-1] = endDelay, endDelay
	return gif.EncodeAll(w, &animation)
}

// still draws one state, with its unknown units in a colour of their own.
func (f *film) still(state []float32, black, white float32, unknown color.RGBA) *image.RGBA {
	m := image.NewRGBA(image.Rect(0, 0, f.shape.Width, f.shape.Height))
	for i := range f.shape.Width * f.shape.Height {
		pixel, known := [3]uint8{}, true
		for c := range pixel {
			v := state[i*f.shape.Channels+c%f.shape.Channels]
			known = known && !math.IsNaN(float64(v))
			pixel[c] = uint8(255*min(max((v-black)/(white-black), 0), 1) + 0.5)
		}
		if m.SetRGBA(i%f.shape.Width, i/f.shape.Width, unknown); known {
			copy(m.Pix[4*i:], pixel[:])
		}
	}
	return m
}
