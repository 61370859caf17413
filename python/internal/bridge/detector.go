package bridge

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/novelty"
)

func init() {
	register(map[string]operation{
		"novelty.new": func(c *call) ([]any, error) {
			w, err := novelty.New(decoded[flyhash.FilterOptions](c), next[int](c))
			return asObject(&watcher{Watcher: w}, err)
		},
		"novelty.observe": alone(func(c *call, w *watcher) ([]any, error) { return score(c, w.Observe) }),
		"novelty.novelty": alone(func(c *call, w *watcher) ([]any, error) { return score(c, w.Novelty) }),
		"novelty.history": alone(func(_ *call, w *watcher) ([]any, error) {
			rows, tuned := w.History()
			return []any{vectors(itself, rows, widthOf(rows)), tuned}, nil
		}),
		"novelty.resume": alone(func(c *call, w *watcher) ([]any, error) {
			return nil, w.Resume(c.ctx, c.rows(), next[int](c))
		}),
		"receptors.new": func(c *call) ([]any, error) {
			return asObject(flyhash.NewReceptors(c.rows(), uint64(next[int](c))))
		},
		"receptors.load":     func(c *call) ([]any, error) { return asObject(flyhash.LoadReceptors(c.path())) },
		"classifier.new":     newClassifier,
		"classifier.load":    func(c *call) ([]any, error) { return asObject(flyhash.LoadClassifier(c.path())) },
		"classifier.train":   train,
		"classifier.predict": predict,
	})
}

// responseStep is how many rows have their receptors' responses in memory at a time.
const responseStep = 1024

type watcher struct {
	sync.Mutex
	*novelty.Watcher
}

// alone makes an operation that has a watcher to itself.
func alone(run func(*call, *watcher) ([]any, error)) operation {
	return func(c *call) ([]any, error) {
		w := next[*watcher](c)
		w.Lock()
		defer w.Unlock()
		return run(c, w)
	}
}

// score refuses a gap in any row before it scores the first, so that a second try observes none twice.
func score(c *call, scores func(context.Context, [][]float32) ([]float64, error)) ([]any, error) {
	rows := c.rows()
	for i, row := range rows {
		if j := kernel.FirstNotFinite(row); j >= 0 {
			return nil, fmt.Errorf("row %d: input %d is %v", i, j, row[j])
		}
	}
	var all []float64
	err := c.inSteps(1, len(rows), responseStep, func(lo, hi int) error {
		more, err := scores(c.ctx, rows[lo:hi])
		all = append(all, more...)
		return err
	})
	return []any{reals(itself, all)}, err
}

func newClassifier(c *call) ([]any, error) {
	circuit, err := flyhash.NewClassifierCircuit(flyhash.Responses, uint64(next[int](c)))
	if err != nil {
		return nil, err
	}
	return asObject(flyhash.NewClassifier(circuit, flyhash.ClassifierOptions{Decay: next[float64](c)}))
}

// respond takes receptors, rows and a number of threads, and gives use their responses in order.
func (c *call) respond(use func(lo int, responses [][]float32, threads int) error) error {
	receptors, rows, threads := next[*flyhash.Receptors](c), c.rows(), next[int](c)
	return c.inSteps(1, len(rows), responseStep, func(lo, hi int) error {
		responses, err := receptors.Respond(c.ctx, rows[lo:hi], threads)
		if err != nil {
			return err
		}
		return use(lo, responses, threads)
	})
}

// train takes classes as numbers, and pads their labels so that ties go to the lowest.
func train(c *call) ([]any, error) {
	classifier, classes := next[*flyhash.Classifier](c), flat[int64](c)
	return nil, c.respond(func(lo int, responses [][]float32, threads int) error {
		labels := make([]string, len(responses))
		for i := range labels {
			labels[i] = fmt.Sprintf("%09d", classes[lo+i])
		}
		return classifier.Train(c.ctx, responses, labels, threads)
	})
}

func predict(c *call) ([]any, error) {
	classifier := next[*flyhash.Classifier](c)
	var all []flyhash.Prediction
	err := c.respond(func(_ int, responses [][]float32, threads int) error {
		more, err := classifier.Predict(c.ctx, responses, threads)
		all = append(all, more...)
		return err
	})
	return []any{
		column("i8", func(p flyhash.Prediction) int64 {
			class, _ := strconv.ParseInt(p.Label, 10, 64) // train wrote it
			return class
		}, all),
		reals(func(p flyhash.Prediction) float64 { return p.Novelty }, all),
	}, err
}
