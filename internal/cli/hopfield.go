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

func init() { register((*app).hopfieldCommand) }

func (a *app) hopfieldCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hopfield",
		Short: "Train, recall from and study Hopfield networks",
		Example: `  flymem hopfield train letters/ -o letters.hop
  flymem hopfield recall letters.hop smudged.png -o restored.png`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.trainCommand(), a.networkRecallCommand(), a.inspectCommand(), a.capacityCommand())
	return command
}

// ruleFlags gives command the flags that tune a rule.
func ruleFlags(command *cobra.Command, options *hopfield.Options) {
	flags := command.Flags()
	flags.Var(choice((*string)(&options.States), string(hopfield.PlusMinus), string(hopfield.ZeroOne)),
		"states", "the dynamics, whatever the file holds: `pm1|01` (default: pm1)")
	flags.BoolVar(&options.Clip, "clip", false, "hebb: keep only the sign of each weight")
	flags.Var(checked(&options.Degree, parseCount), "degree", "dense: the power `N` in the energy (default: 3)")
	flags.Float64Var(&options.Beta, "beta", 0, "exponential, modern, sparsemax: the sharpness `B`")
	flags.Var(checked(&options.Winners, parseCount), "winners", "willshaw, bcpnn: keep `K` units on")
}

func ruleNames() (names []string) {
	for _, rule := range hopfield.Rules() {
		names = append(names, string(rule))
	}
	return names
}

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

func networkFields(network *hopfield.Network) []field {
	options := network.Options()
	return []field{
		{"rule", string(options.Rule)}, {"states", string(options.States)},
		{"units", network.Units()}, {"patterns", len(network.IDs())}, {"bytes", network.Bytes()},
	}
}

// writeReport writes each row as a JSON object, or all as a table under the names of their fields.
func (a *app) writeReport(ctx context.Context, rows [][]field) error {
	var b []byte
	if a.json || len(rows) == 0 {
		for _, row := range rows {
			b = append(appendObject(b, row), '\n')
		}
		return a.write(ctx, b)
	}
	var header []string
	for _, f := range rows[0] {
		header = append(header, f.name)
	}
	t := newTable(header...)
	for _, f := range slices.Concat(rows...) {
		if v, ok := f.value.(float64); ok {
			t.addText(strconv.FormatFloat(v, 'g', 3, 64))
		} else {
			t.addText(fmt.Sprint(f.value))
		}
	}
	return a.write(ctx, t.flush(nil))
}
