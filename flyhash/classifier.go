package flyhash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// ClassifierOptions say how a classifier weighs what it has counted.
type ClassifierOptions struct {
	// Decay is γ, above 0 and below 1: a cell that won n times for a class has
	// the weight γⁿ. By default it is 0.5 for small classes and rises for large
	// ones, so that a weight halves in a quarter of the wins of an average cell.
	Decay float64
}

// Classifier is FlyNN (Ram and Sinha 2022). It keeps a filter for each class,
// and predicts the class to which a row is least novel. It learns in one pass,
// and the order of the rows does not matter. It is safe for concurrent use.
type Classifier struct {
	circuit *Circuit
	options ClassifierOptions

	mu      sync.RWMutex
	classes []class // in order of label
}

type class struct {
	label string
	wins  []uint32 // of each cell
}

// Prediction is the class to which a row is least novel. Ties go to the label that sorts first.
type Prediction struct {
	Label string
	// Novelty is 1 if the row is unlike all that were trained, so that Label
	// is arbitrary, and nears 0 for a row like many of its class.
	Novelty float64
}

// NewClassifier returns one that knows no class. [NewClassifierCircuit] makes a circuit that suits it.
func NewClassifier(circuit *Circuit, options ClassifierOptions) (*Classifier, error) {
	if !circuit.made() {
		return nil, errUnwired
	}
	if !(options.Decay >= 0 && options.Decay < 1) {
		return nil, fmt.Errorf("decay %v, want above 0 and below 1", options.Decay)
	}
	return &Classifier{circuit: circuit, options: options}, nil
}

// Labels returns the classes that have been trained, in order.
func (c *Classifier) Labels() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return labelsOf(c.classes)
}

func labelsOf(classes []class) []string {
	labels := make([]string, len(classes))
	for i, class := range classes {
		labels[i] = class.label
	}
	return labels
}

// Train counts rows under their labels, all of them or none, on at most so many
// threads, or on all cores for 0. Classes × cells may not pass 2²⁸.
func (c *Classifier) Train(ctx context.Context, rows [][]float32, labels []string, threads int) error {
	if len(rows) != len(labels) {
		return fmt.Errorf("got %d rows and %d labels", len(rows), len(labels))
	}
	tags, err := c.circuit.HashBatch(ctx, rows, HashOptions{Threads: threads})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit(labels); err != nil {
		return err
	}
	for i, tag := range tags {
		place, _ := c.find(labels[i])
		for _, cell := range tag.Cells {
			c.classes[place].add(int(cell), 1)
		}
	}
	return nil
}

func (c class) add(cell int, wins uint32) { c.wins[cell] += min(wins, math.MaxUint32-c.wins[cell]) }

func (c *Classifier) find(label string) (int, bool) {
	return slices.BinarySearchFunc(c.classes, label, func(c class, label string) int { return cmp.Compare(c.label, label) })
}

// admit gives every label a class, or none if there is no room for all.
func (c *Classifier) admit(labels []string) error {
	fresh := map[string]bool{}
	for _, label := range labels {
		if _, known := c.find(label); !known {
			fresh[label] = true
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	cells := c.circuit.options.Cells
	if most := maxConnections / cells; len(c.classes)+len(fresh) > most {
		return fmt.Errorf("more than %d different labels, which is the most for a circuit of %d cells", most, cells)
	}
	for label := range fresh {
		c.classes = append(c.classes, class{label, make([]uint32, cells)})
	}
	slices.SortFunc(c.classes, func(a, b class) int { return cmp.Compare(a.label, b.label) })
	return nil
}

// Merge adds the counts of another classifier with an equal circuit, as if c had
// been trained on its rows too.
func (c *Classifier) Merge(other *Classifier) error {
	if other == nil || c.circuit == nil || other.circuit == nil {
		return errUnwired
	}
	if !c.circuit.equal(other.circuit) {
		return errors.New("the classifiers have different circuits")
	}
	theirs := other.snapshot() // so that two locks are never held at once
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit(labelsOf(theirs)); err != nil {
		return err
	}
	for _, class := range theirs {
		place, _ := c.find(class.label)
		for cell, wins := range class.wins {
			c.classes[place].add(cell, wins)
		}
	}
	return nil
}

func (c *Classifier) snapshot() []class {
	c.mu.RLock()
	defer c.mu.RUnlock()
	classes := slices.Clone(c.classes)
	for i := range classes {
		classes[i].wins = slices.Clone(classes[i].wins)
	}
	return classes
}

// Predict returns the class of each row, on at most so many threads, or on all cores for 0.
func (c *Classifier) Predict(ctx context.Context, rows [][]float32, threads int) ([]Prediction, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if len(c.classes) == 0 {
		return nil, errors.New("the classifier has not been trained")
	}
	logDecay := c.logDecay()
	return projectRows(ctx, c.circuit, rows, threads, 1, func(w *workspace) Prediction {
		winners, best, least := c.circuit.winners(w).IDs, "", math.Inf(1)
		for _, class := range c.classes {
			if novelty := class.logNovelty(winners, logDecay); novelty < least {
				best, least = class.label, novelty
			}
		}
		return Prediction{best, math.Exp(least)}
	})
}

// logDecay is ln γ. With a fixed γ, large classes would be judged by their least won cell alone.
func (c *Classifier) logDecay() float64 {
	if c.options.Decay > 0 {
		return math.Log(c.options.Decay)
	}
	var wins uint64
	for _, class := range c.classes {
		for _, n := range class.wins {
			wins += uint64(n)
		}
	}
	return -math.Ln2 / max(float64(wins)/float64(len(c.classes)*c.circuit.options.Cells)/4, 1)
}

// logNovelty is the logarithm of the winners' mean weight. The weights themselves
// would underflow for a large class.
func (c class) logNovelty(winners []uint32, logDecay float64) float64 {
	fewest, sum := uint32(math.MaxUint32), 0.0
	for _, cell := range winners {
		fewest = min(fewest, c.wins[cell])
	}
	for _, cell := range winners {
		sum += math.Exp(logDecay * float64(c.wins[cell]-fewest))
	}
	return logDecay*float64(fewest) + math.Log(sum/float64(len(winners)))
}
