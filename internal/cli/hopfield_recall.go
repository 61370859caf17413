package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/vecfile"
)

// The names of hopfield's orders and tie rules, by value.
var (
	orderNames = []string{"random", "shuffled", "in-turn", "synchronous"}
	tieNames   = []string{"stay", "on", "off"}
)

// recalling is one run of hopfield recall.
type recalling struct {
	options      hopfield.RecallOptions
	trials       int
	trace, sheet bool

	network  *hopfield.Network
	states   string
	film     *film           // for a GIF
	pictures *vecfile.Writer // for a PNG
}

// recalled is the answer to one cue.
type recalled struct {
	hopfield.Result
	outcomes []hopfield.Outcome
	trace    []hopfield.Step // without their states
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func (a *app) networkRecallCommand() *cobra.Command {
	var r recalling
	order, tie := orderNames[0], tieNames[0]
	command := &cobra.Command{
		Use:   "recall NET CUES",
		Short: "Restore patterns from partial or noisy cues",
		Long: `Start NET from each cue, and update its units until none would change. In a cue,
NaN, an empty cell, null or a transparent pixel means "unknown".

  stored    it ended on the pattern with this id
  inverse   it ended on that pattern with every unit flipped
  spurious  it came to rest on something else
  cycle     it came back to an earlier state
  limit     it was still moving after --max-steps

The table shows how each state starts; --json and -o give all of it.`,
		Example: `  flymem hopfield recall letters.hop smudged/ --sheet -o answers.png
  flymem hopfield recall letters.hop smudged.png -o descent.gif
  flymem hopfield recall bits.hop cues.csv --trials 100`,
		Args: func(command *cobra.Command, args []string) error {
			if r.sheet && !hasExtension(a.output, ".png") {
				return errors.New("--sheet needs -o FILE.png")
			}
			if (r.trace || r.trials > 0) && a.output != "" && !strings.Contains(strings.ToLower(filepath.Base(a.output)), ".json") {
				return errors.New("--trace and --trials need a table or JSON, not " + filepath.Ext(a.output))
			}
			return operands(command, args)
		},
		RunE: a.run(func(ctx context.Context, args []string) error {
			r.options.Order, r.options.Tie = hopfield.Order(slices.Index(orderNames, order)), hopfield.Tie(slices.Index(tieNames, tie))
			return a.networkRecall(ctx, args[0], args[1], &r)
		}),
	}
	flags := command.Flags()
	flags.Var(choice(&order, orderNames...), "order", "update units in the `ORDER` "+strings.Join(orderNames, ", "))
	flags.Var(choice(&tie, tieNames...), "tie", "what a unit does on a tie: `stay|on|off`")
	flags.Float64Var(&r.options.Temperature, "temperature", 0, "make updates random, at `T` on the scale of the energy")
	flags.BoolVar(&r.options.Hold, "hold", false, "keep the known units of each cue as they are")
	flags.Var(checked(&r.options.MaxSteps, parseCount), "max-steps", "stop after `N` steps")
	flags.Uint64Var(&r.options.Seed, "seed", 0, "pick the random updates by the number `N`")
	flags.Var(checked(&r.trials, parseCount), "trials", "show how `N` recalls from each cue divide among the patterns")
	flags.BoolVar(&r.trace, "trace", false, "show the energy and overlaps at each step")
	flags.BoolVar(&r.sheet, "sheet", false, "draw each cue beside its answer")
	flags.VarP(checked(&a.output, func(path string) (_ string, err error) {
		if !hasExtension(path, ".gif") {
			_, err = vecfile.OutputFormat(path)
		}
		return path, err
	}), "output", "o", "write to `FILE`: .npy, .csv, .jsonl, .parquet, .png, or .gif for the descent")
	return command
}

func (a *app) networkRecall(ctx context.Context, networkPath, path string, r *recalling) error {
	network, recipe, err := loadNetwork(ctx, networkPath)
	if err != nil {
		return err
	}
	taken := network.Options()
	r.network, r.states = network, string(taken.States)
	out := results[recalled]{
		app: a, appendJSON: r.appendJSON, addRows: r.addRows, addToFile: r.addToFile,
		table: newTable("cue", "status", "id", "share", "steps", "flipped", "energy", "nearest", "overlap", "states", "state"),
	}
	work := func() error {
		return a.readStates(ctx, path, "recalling", &recipe, taken.Rule, func(c *chunk) error {
			answers, err := r.recall(ctx, c)
			if err != nil {
				return err
			}
			return out.write(ctx, c, answers)
		})
	}
	if hasExtension(a.output, ".gif") {
		if r.film, err = newFilm(recipe.picture(), network.Units()); err == nil {
			err = work()
		}
		if err != nil {
			return err
		}
		return a.saveFilm(r.film)
	}
	options := vecfile.WriteOptions{Columns: recipe.Columns, Picture: recipe.picture()}
	if !hasExtension(a.output, ".png") {
		options.Head = []string{"cue", "status", "id", "steps", "energy"}
		return out.during(ctx, options, work)
	}
	if r.sheet {
		options.Across = 2
	}
	// A picture cannot say whether it is a stored pattern, so the table is shown too.
	leftOut, err := vecfile.WriteFile(ctx, a.output, options, func(w *vecfile.Writer) error {
		r.pictures = w
		return work()
	})
	if leftOut = slices.DeleteFunc(leftOut, func(what string) bool { return what == "ids" }); err == nil && len(leftOut) > 0 {
		a.bar.clear()
		a.complain(a.output + " leaves out: " + strings.Join(leftOut, ", "))
	}
	return err
}

// recall gives a cue the seed of its row, so that it takes the same way whatever is asked of it.
func (r *recalling) recall(ctx context.Context, c *chunk) ([]recalled, error) {
	options, cues := r.options, c.vectors()
	options.Seed += uint64(c.first)
	results, err := r.network.RecallAll(ctx, cues, options)
	answers := make([]recalled, len(results))
	for i := 0; i < len(results) && err == nil; i++ {
		answers[i].Result = results[i]
		err = r.elaborate(ctx, cues[i], options, &answers[i])
		options.Seed++
	}
	return answers, err
}

// elaborate adds the trials, trace or drawing that the flags ask for.
func (r *recalling) elaborate(ctx context.Context, cue []float32, options hopfield.RecallOptions, answer *recalled) (err error) {
	switch {
	case r.film != nil:
		if options.Watch = r.film.addScene(cue, answer.Steps); options.Watch != nil {
			_, err = r.network.Recall(ctx, cue, options)
		}
		return err
	case r.pictures != nil && r.sheet:
		return errors.Join(r.pictures.Write(vecfile.Record{Vector: cue}), r.pictures.Write(vecfile.Record{Vector: answer.State}))
	case r.pictures != nil:
		return r.pictures.Write(vecfile.Record{Vector: answer.State})
	case r.trials > 0:
		answer.outcomes, err = r.network.Trials(ctx, cue, r.trials, options)
	}
	if r.trace && err == nil {
		options.Watch = func(step hopfield.Step) {
			step.State = nil
			answer.trace = append(answer.trace, step)
		}
		_, err = r.network.Recall(ctx, cue, options)
	}
	return err
}

func (r *recalling) addToFile(w *vecfile.Writer, c *chunk, i int, answer recalled) error {
	return w.WriteRow([]any{c.name(i), string(answer.Status), answer.ID, answer.Steps, answer.Energy}, answer.State, nil)
}

func (r *recalling) appendJSON(b []byte, cue string, answer recalled) []byte {
	named := func(status hopfield.Status, id string, more ...field) []field {
		if id != "" {
			more = append([]field{{"id", id}}, more...)
		}
		return append([]field{{"status", string(status)}}, more...)
	}
	fields := append([]field{{"cue", cue}}, named(answer.Status, answer.ID, field{"steps", answer.Steps}, field{"energy", answer.Energy},
		field{"nearest", answer.Nearest}, field{"overlap", answer.Overlap}, field{"states", r.states})...)
	if r.trials > 0 {
		var rows [][]field
		for _, o := range answer.outcomes {
			rows = append(rows, named(o.Status, o.ID, field{"count", o.Count}, field{"share", float64(o.Count) / float64(r.trials)}))
		}
		fields = append(fields, field{"trials", rows})
	}
	b = appendObject(b, fields)
	if b = b[:len(b)-1]; r.trace {
		b = encode.Array(append(b, `,"trace":`...), answer.trace, appendStep)
	}
	return append(encode.Vector(append(b, `,"state":`...), answer.State), '}')
}

func appendStep(b []byte, step hopfield.Step) []byte {
	if b = fmt.Appendf(b, `{"step":%d`, step.Number); step.Unit >= 0 {
		b = fmt.Appendf(b, `,"unit":%d`, step.Unit)
	}
	b = appendValue(append(b, `,"energy":`...), step.Energy)
	return append(encode.Array(append(b, `,"overlaps":`...), step.Overlaps, encode.Measure), '}')
}

func (r *recalling) addRows(t *table, cue string, answer recalled) {
	row := func(cells ...string) {
		for _, text := range append([]string{cue}, cells...) {
			t.addText(text)
		}
	}
	number := func(v float64, digits int) string { return strconv.FormatFloat(v, 'g', digits, 64) }
	if r.trace {
		ids := r.network.IDs()
		for _, step := range answer.trace {
			var unit, nearest, overlap string
			if step.Unit >= 0 {
				unit = strconv.Itoa(step.Unit)
			}
			if len(ids) > 0 {
				most := slices.Max(step.Overlaps)
				nearest, overlap = ids[slices.Index(step.Overlaps, most)], number(most, 4)
			}
			row("", "", "", strconv.Itoa(step.Number), unit, number(step.Energy, 9), nearest, overlap, "", "")
		}
	}
	for _, o := range answer.outcomes {
		row(string(o.Status), o.ID, number(float64(o.Count)/float64(r.trials), 3), "", "", "", "", "", r.states, "")
	}
	if r.trials == 0 {
		state := preview(answer.State, func(v float32) string { return number(float64(v), 4) })
		row(string(answer.Status), answer.ID, "", strconv.Itoa(answer.Steps), "", number(answer.Energy, 9),
			answer.Nearest, number(answer.Overlap, 4), r.states, state)
	}
}
