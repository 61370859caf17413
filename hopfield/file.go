package hopfield

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/kernel"
)

// A saved network has these sections:
//
//	header      JSON
//	patterns    float32 values, or bits in uint32 words with each pattern padded to 64
//	weights     float32, a row for each sending unit, padded to 64 both ways
//	thresholds  float32
//
// The last two are there for fitted and given weights alone. Other rules learn again on loading.
const (
	fileKind    = "hopfield network"
	fileVersion = 1
)

type header struct {
	Units   int      `json:"units"`
	Options Options  `json:"options"`
	IDs     [][]byte `json:"ids"` // not strings, as a path need not be UTF-8
	Next    int      `json:"next"`
	Off     float32  `json:"off"`
}

func (r Rule) savesWeights() bool { return r == ProbabilityFlow || r == Given }

// Save writes the network to a versioned, checksummed file: all of it, or even after a crash none.
func (n *Network) Save(path string) error {
	m := n.current.Load()
	h := header{Units: m.units, Options: m.options, Next: m.next, Off: m.off}
	for _, id := range m.ids {
		h.IDs = append(h.IDs, []byte(id))
	}
	return format.Save(path, func(out io.Writer) error {
		w := format.NewWriter(out, fileKind, fileVersion)
		if w.JSON(h); m.options.Rule.Real() {
			format.WriteSlice(w, slices.Concat(m.reals...))
		} else {
			format.WriteSlice(w, slices.Concat(m.bits...))
		}
		if m.options.Rule.savesWeights() {
			pairs := m.model.(*pairwise)
			format.WriteSlice(w, pairs.weights.(matrix).values)
			format.WriteSlice(w, pairs.thresholds)
		}
		return w.Close()
	})
}

// Load reads a network that [Network.Save] wrote.
func Load(ctx context.Context, path string) (*Network, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	c, fixed, err := read(format.NewReader(file, info.Size(), fileKind, fileVersion))
	n := new(Network)
	if err == nil {
		err = n.learn(ctx, c, fixed)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return n, nil
}

func read(r *format.Reader) (c contents, fixed model, err error) {
	var h header
	if r.JSON(&h); r.Err() != nil {
		return c, nil, r.Err()
	}
	c = contents{units: h.Units, next: h.Next, off: h.Off}
	if c.options, err = h.Options.checked(h.Units); err != nil {
		return c, nil, fmt.Errorf("%w: %w", format.ErrDamaged, err)
	}
	for _, id := range h.IDs {
		c.ids = append(c.ids, string(id))
	}
	rule, width := c.options.Rule, kernel.Pad(c.units)
	sound := (rule == Given || slices.Contains(Rules(), rule)) && (c.off == 0 || c.off == -1)
	if rule.Real() {
		values := format.ReadSlice[float32](r)
		c.reals, sound = slices.Collect(slices.Chunk(values, c.units)), sound && len(values) == len(c.ids)*c.units
	} else {
		words := bitset(format.ReadSlice[uint32](r))
		c.bits, sound = slices.Collect(slices.Chunk(words, width/32)), sound && len(words) == len(c.ids)*width/32
		for _, pattern := range c.bits {
			for unit := c.units; sound && unit < width; unit++ {
				sound = !pattern.has(unit)
			}
		}
	}
	if rule.savesWeights() {
		values, thresholds := format.ReadSlice[float32](r), format.ReadSlice[float32](r)
		fixed = &pairwise{weights: matrix{values, width}, thresholds: thresholds, off: c.options.States.off()}
		sound = sound && len(values) == width*width && len(thresholds) <= c.units
	}
	if err = r.Close(); err == nil && !sound {
		err = fmt.Errorf("%w: its parts do not fit together", format.ErrDamaged)
	}
	return c, fixed, err
}
