package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/vecfile"
)

// midGrey is the level from which a pixel is on, unless --threshold says otherwise.
const midGrey = 128

// recipe is how files become patterns. A network keeps it, so that cues are read alike.
type recipe struct {
	Columns   []string `json:"columns,omitempty"`
	Width     int      `json:"width,omitempty"`
	Height    int      `json:"height,omitempty"`
	Channels  int      `json:"channels,omitempty"`
	Resize    bool     `json:"resize,omitempty"`
	Threshold *float64 `json:"threshold,omitempty"`
}

// recipeKey is where a network's Meta holds its recipe, as JSON.
const recipeKey = "recipe"

func (r *recipe) flags(command *cobra.Command) {
	command.Flags().Func("size", "resize pictures to `WxH` pixels", func(text string) (err error) {
		r.Width, r.Height, err = parseSize(text)
		r.Resize = true
		return err
	})
	command.Flags().Func("threshold", "a value of at least `T` is on (default: 128 for pictures)", func(text string) error {
		threshold, err := strconv.ParseFloat(text, 32)
		if r.Threshold = &threshold; err != nil || math.IsNaN(threshold) || math.IsInf(threshold, 0) {
			return errors.New("must be a number")
		}
		return nil
	})
}

func parseSize(text string) (width, height int, err error) {
	across, down, _ := strings.Cut(strings.ToLower(text), "x")
	width, _ = strconv.Atoi(across)
	height, _ = strconv.Atoi(down)
	if width < 1 || height < 1 {
		return 0, 0, errors.New("must be a width and a height, such as 32x32")
	}
	return width, height, nil
}

func (r *recipe) picture() vecfile.Picture {
	return vecfile.Picture{Width: r.Width, Height: r.Height, Channels: r.Channels}
}

// loadNetwork returns a network and its recipe.
func loadNetwork(ctx context.Context, path string) (*hopfield.Network, recipe, error) {
	var r recipe
	network, err := hopfield.Load(ctx, path)
	if err != nil {
		return nil, r, err
	}
	if text, ok := network.Options().Meta[recipeKey]; ok {
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			return nil, r, fmt.Errorf("%s: its recipe: %w", path, err)
		}
	}
	return network, r, nil
}

// readStates is readChunks for patterns and cues, which come to use as the recipe says.
func (a *app) readStates(ctx context.Context, path, stage string, r *recipe, rule hopfield.Rule, use func(*chunk) error) error {
	shape := r.picture()
	if !rule.Real() {
		shape.Channels = 1
	} else if r.Threshold != nil {
		return fmt.Errorf("the rule %s keeps real values, and takes no --threshold", rule)
	}
	a.layout, a.input.Resize = flymem.Layout{Columns: r.Columns, Picture: flymem.Picture(shape)}, r.Resize
	// A picture's levels 0 and 1 are both dark, but in a file that has no others they are off and on.
	levels, threshold := false, float32(midGrey)
	if r.Threshold != nil {
		threshold = float32(*r.Threshold)
	}
	return a.readChunks(ctx, path, stage, chunkRows, func(c *chunk) error {
		rows := c.vectors()
		levels = levels || c.layout.Picture.Width > 0 || r.Threshold != nil && slices.ContainsFunc(rows, hasLevels)
		for i := 0; levels && !rule.Real() && i < len(rows); i++ {
			binarise(rows[i], threshold)
		}
		return asRowError(use(c))
	})
}

// hasLevels reports whether a row is neither 0 and 1 nor -1 and 1.
func hasLevels(row []float32) bool {
	other := func(v float32) bool { return v != 0 && v != 1 && v != -1 && !math.IsNaN(float64(v)) }
	return slices.ContainsFunc(row, other) || slices.Contains(row, 0) && slices.Contains(row, -1)
}

func binarise(values []float32, threshold float32) {
	for i, v := range values {
		if v >= threshold {
			values[i] = 1
		} else if v < threshold { // and NaN stays
			values[i] = 0
		}
	}
}

// asRowError rewords a refused pattern or cue so that readChunks can say where it is.
func asRowError(err error) error {
	bad, ok := errors.AsType[*hopfield.InputError](err)
	if !ok {
		return err
	}
	if errors.Is(bad.Err, hopfield.ErrNotBinary) {
		bad.Err = fmt.Errorf("%w; for others, train with --threshold T or --rule modern", bad.Err)
	}
	return &flymem.RowError{Row: bad.Index, Err: bad.Err}
}

// readPatterns returns all the rows of some files, with their ids. The first file completes the
// recipe, and sets the units if they are 0.
func (a *app) readPatterns(ctx context.Context, paths []string, r *recipe, rule hopfield.Rule, units int) (patterns [][]float32, ids []string, err error) {
	// Storing each chunk in a network that has nothing to learn finds a bad row while its place is known.
	checker := hopfield.Options{Rule: hopfield.Exponential}
	if rule.Real() {
		checker.Rule = rule
	}
	for _, path := range paths {
		err := a.readStates(ctx, path, "reading", r, rule, func(c *chunk) error {
			if units == 0 {
				if r.Resize && c.layout.Picture.Width == 0 {
					return fmt.Errorf("%s: --size resizes pictures, and this file holds none", path)
				}
				units, r.Columns = c.layout.Dim, c.layout.Columns
				r.Width, r.Height, r.Channels = c.layout.Picture.Width, c.layout.Picture.Height, c.layout.Picture.Channels
			}
			for _, record := range c.records {
				patterns, ids = append(patterns, slices.Clone(record.Vector)), append(ids, record.ID)
			}
			network, err := hopfield.New(units, checker)
			if err != nil {
				return err
			}
			return network.Store(ctx, c.vectors())
		})
		if err != nil {
			return nil, nil, err
		}
	}
	if len(patterns) == 0 {
		return nil, nil, fmt.Errorf("%s: no patterns", strings.Join(paths, ", "))
	}
	return patterns, ids, nil
}
