package bridge

import (
	"github.com/flymem/flymem/experiment/capacity"
	"github.com/flymem/flymem/hopfield"
)

func init() {
	register(map[string]operation{
		"network.new": func(c *call) ([]any, error) {
			return asObject(hopfield.New(next[int](c), decoded[hopfield.Options](c)))
		},
		"network.from_weights": func(c *call) ([]any, error) {
			return asObject(hopfield.NewFromWeights(c.rows(), decoded[hopfield.Options](c)))
		},
		"network.load": func(c *call) ([]any, error) { return asObject(hopfield.Load(c.ctx, c.path())) },
		"network.describe": func(c *call) ([]any, error) {
			n := c.network()
			return []any{n.Units(), string(n.Options().Rule)}, nil
		},
		"network.ids": func(c *call) ([]any, error) { return []any{texts(itself, c.network().IDs())}, nil },
		"network.patterns": func(c *call) ([]any, error) {
			n := c.network()
			return []any{vectors(itself, n.Patterns(), n.Units())}, nil
		},
		"network.weights": func(c *call) ([]any, error) {
			weights, thresholds, err := c.network().Weights()
			return []any{vectors(itself, weights, len(weights)), reals(itself, thresholds)}, err
		},
		"network.store": func(c *call) ([]any, error) {
			return nil, c.network().Store(c.ctx, c.rows(), decoded[[]string](c)...)
		},
		"network.remove": func(c *call) ([]any, error) { return nil, c.network().Remove(c.ctx, decoded[[]string](c)...) },
		"network.energy": func(c *call) ([]any, error) {
			energy, err := c.network().Energy(flat[float32](c))
			return []any{energy}, err
		},
		"network.inspect": func(c *call) ([]any, error) { return asJSON(c.network().Inspect(c.ctx)) },
		"network.trials": func(c *call) ([]any, error) {
			return asJSON(c.network().Trials(c.ctx, flat[float32](c), next[int](c), c.recallOptions()))
		},
		"network.recall": recallPatterns,
		"network.trace":  trace,
		"capacity": func(c *call) ([]any, error) {
			options := decoded[capacity.Options](c)
			options.Patterns = c.rows()
			return asJSON(capacity.Sweep(c.ctx, options))
		},
	})
}

func (c *call) network() *hopfield.Network { return next[*hopfield.Network](c) }

func (c *call) recallOptions() hopfield.RecallOptions { return decoded[hopfield.RecallOptions](c) }

func recallPatterns(c *call) ([]any, error) {
	n := c.network()
	results, err := n.RecallAll(c.ctx, c.rows(), c.recallOptions())
	return []any{
		texts(func(r hopfield.Result) string { return string(r.Status) }, results),
		texts(func(r hopfield.Result) string { return r.ID }, results),
		vectors(func(r hopfield.Result) []float32 { return r.State }, results, n.Units()),
		reals(func(r hopfield.Result) float64 { return r.Energy }, results),
		column("i8", func(r hopfield.Result) int64 { return int64(r.Steps) }, results),
		texts(func(r hopfield.Result) string { return r.Nearest }, results),
		reals(func(r hopfield.Result) float64 { return r.Overlap }, results),
	}, err
}

func trace(c *call) ([]any, error) {
	n, cue, options := c.network(), flat[float32](c), c.recallOptions()
	var steps []hopfield.Step
	options.Watch = func(step hopfield.Step) {
		steps = append(steps, hopfield.Step{State: step.State, Energy: step.Energy})
	}
	_, err := n.Recall(c.ctx, cue, options)
	return []any{
		vectors(func(s hopfield.Step) []float32 { return s.State }, steps, n.Units()),
		reals(func(s hopfield.Step) float64 { return s.Energy }, steps),
	}, err
}
