package flyhash

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/flymem/flymem/internal/format"
)

// Files are those of package format. In version 1 their sections are:
//
//	circuit     header as JSON | fan-in of each cell, u32 | their inputs, u32 | weights, f32 | centre, f32
//	receptors   those of a circuit, whose sums are the phases
//	filter      those of a circuit | header as JSON | weights, f32 | when each was written, u64
//	classifier  those of a circuit | header as JSON | for each class: label | wins of each cell, u32
//
// A circuit has either fan-ins and inputs or weights, cell after cell, and the others are empty.
const (
	circuitKind    = "circuit"
	receptorsKind  = "set of receptors"
	filterKind     = "novelty filter"
	classifierKind = "classifier"
	fileVersion    = 1
)

type (
	circuitHeader struct {
		Inputs int
		Options
	}
	filterHeader struct {
		FilterOptions
		Seen uint64
	}
	classifierHeader struct {
		ClassifierOptions
		Classes int
	}
)

var errMisfit = errors.New("its parts do not fit together")

// save replaces the file at path with a circuit and whatever rest adds.
func save(path, kind string, c *Circuit, rest func(*format.Writer)) error {
	if !c.made() {
		return errUnwired
	}
	return format.Save(path, func(to io.Writer) error {
		w := format.NewWriter(to, kind, fileVersion)
		w.JSON(circuitHeader{c.inputs, c.options})
		c.writeMatrix(w)
		rest(w)
		return w.Close()
	})
}

func (c *Circuit) writeMatrix(w *format.Writer) {
	var fanIns, inputs []uint32
	var weights []float32
	if c.wiring == nil {
		weights = slices.Concat(slices.Collect(c.Matrix())...)
	} else {
		for cell := range c.options.Cells {
			before := len(inputs)
			inputs = c.wiring.AppendInputs(inputs, cell)
			fanIns = append(fanIns, uint32(len(inputs)-before))
		}
	}
	format.WriteSlice(w, fanIns)
	format.WriteSlice(w, inputs)
	format.WriteSlice(w, weights)
	format.WriteSlice(w, c.centre)
}

// equal reports whether two circuits give the same tags.
func (c *Circuit) equal(other *Circuit) bool {
	digest := func(c *Circuit) []byte {
		hash := sha256.New()
		c.writeMatrix(format.NewWriter(hash, circuitKind, fileVersion))
		return hash.Sum(nil)
	}
	return c == other || c.inputs == other.inputs && c.options.Winners == other.options.Winners && bytes.Equal(digest(c), digest(other))
}

// load reads a circuit from the file at path, and returns what rest makes of it
// and of the sections that follow.
func load[T any](path, kind string, rest func(*Circuit, *format.Reader) (*T, error)) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read from
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := format.NewReader(bufio.NewReader(file), info.Size(), kind, fileVersion)
	var loaded *T
	circuit, err := readCircuit(r)
	if err == nil {
		loaded, err = rest(circuit, r)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err = cmp.Or(r.Err(), err, r.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

func readCircuit(r *format.Reader) (*Circuit, error) {
	var h circuitHeader
	r.JSON(&h)
	fanIns, inputs := format.ReadSlice[uint32](r), format.ReadSlice[uint32](r)
	weights, centre := format.ReadSlice[float32](r), format.ReadSlice[float32](r)
	if err := h.checkSizes(h.Inputs); err != nil {
		return nil, err
	}
	if len(weights) == 0 {
		return connect(h, fanIns, inputs)
	}
	if len(centre) == 0 {
		centre = nil
	} else if err := checkRow(centre, h.Inputs, math.MaxFloat32); err != nil {
		return nil, err
	}
	if err := checkRow(weights, h.Cells*h.Inputs, math.MaxFloat32); err != nil {
		return nil, err
	}
	c := weighted(h.Inputs, h.Options, centre, func(cell int) []float32 { return weights[cell*h.Inputs:] })
	return c, checkRow(centre, len(centre), limit(c.gain))
}

// connect checks a saved wiring and returns its circuit.
func connect(h circuitHeader, fanIns, inputs []uint32) (*Circuit, error) {
	var total int64
	for _, fanIn := range fanIns {
		total += int64(fanIn)
	}
	if len(fanIns) != h.Cells || total != int64(len(inputs)) || total > math.MaxInt32 {
		return nil, errMisfit
	}
	c := wired(h.Inputs, h.Options, fanIns)
	for cell, fanIn := range fanIns {
		if (Tag{Cells: inputs[:fanIn]}).check(h.Inputs) != nil { // inputs ascend as a tag's cells do
			return nil, errMisfit
		}
		c.wiring.Connect(cell, inputs[:fanIn])
		inputs = inputs[fanIn:]
	}
	return c, nil
}

// Save writes the circuit to a file, which it replaces entirely or not at all.
func (c *Circuit) Save(path string) error { return save(path, circuitKind, c, func(*format.Writer) {}) }

// Load reads a file that [Circuit.Save] wrote.
func Load(path string) (*Circuit, error) {
	return load(path, circuitKind, func(c *Circuit, _ *format.Reader) (*Circuit, error) { return c, nil })
}

// Save writes the receptors to a file, which it replaces entirely or not at all.
func (r *Receptors) Save(path string) error {
	return save(path, receptorsKind, r.phases, func(*format.Writer) {})
}

// LoadReceptors reads a file that [Receptors.Save] wrote.
func LoadReceptors(path string) (*Receptors, error) {
	return load(path, receptorsKind, func(c *Circuit, _ *format.Reader) (*Receptors, error) {
		if c.options.Cells != Responses/2 {
			return nil, errMisfit
		}
		return &Receptors{phases: c}, nil
	})
}

// Save writes the filter and its circuit to a file, which it replaces entirely or not at all.
func (f *Filter) Save(path string) error {
	return save(path, filterKind, f.circuit, func(w *format.Writer) {
		f.mu.RLock()
		defer f.mu.RUnlock()
		w.JSON(filterHeader{f.options, f.seen})
		format.WriteSlice(w, f.weights)
		format.WriteSlice(w, f.written)
	})
}

// LoadFilter reads a file that [Filter.Save] wrote.
func LoadFilter(path string) (*Filter, error) {
	return load(path, filterKind, func(c *Circuit, r *format.Reader) (*Filter, error) {
		var h filterHeader
		r.JSON(&h)
		f, err := NewFilter(c, h.FilterOptions)
		if err != nil {
			return nil, err
		}
		f.seen, f.weights, f.written = h.Seen, format.ReadSlice[float32](r), format.ReadSlice[uint64](r)
		if len(f.written) != c.options.Cells {
			return nil, errMisfit
		}
		return f, checkRow(f.weights, c.options.Cells, 1)
	})
}

// Save writes the classifier and its circuit to a file, which it replaces entirely or not at all.
func (c *Classifier) Save(path string) error {
	return save(path, classifierKind, c.circuit, func(w *format.Writer) {
		c.mu.RLock()
		defer c.mu.RUnlock()
		w.JSON(classifierHeader{c.options, len(c.classes)})
		for _, class := range c.classes {
			format.WriteSlice(w, []byte(class.label))
			format.WriteSlice(w, class.wins)
		}
	})
}

// LoadClassifier reads a file that [Classifier.Save] wrote.
func LoadClassifier(path string) (*Classifier, error) {
	return load(path, classifierKind, func(circuit *Circuit, r *format.Reader) (*Classifier, error) {
		var h classifierHeader
		r.JSON(&h)
		c, err := NewClassifier(circuit, h.ClassifierOptions)
		if err != nil {
			return nil, err
		}
		for i := range h.Classes {
			next := class{string(format.ReadSlice[byte](r)), format.ReadSlice[uint32](r)}
			if len(next.wins) != circuit.options.Cells || i > 0 && next.label <= c.classes[i-1].label {
				return nil, errMisfit
			}
			c.classes = append(c.classes, next)
		}
		return c, nil
	})
}
