package fill

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/raw"
)

// donors are rows that lend their values to like rows. Each is completed by the network, so that
// one with gaps can be found too, but it lends only what it knew.
type donors struct {
	memory *flymem.Memory // ids are places in list
	list   []donor
	of     []int32   // the place in list of each row
	scales []float32 // how much each unit counts in distances
}

type donor struct {
	state []float32
	// doubts is 0 for a unit that was known, and otherwise the variance of the network's guess.
	doubts []float32
	copies int
}

func (m *Model) newDonors(ctx context.Context, rows [][]float64, scales []float32) (*donors, error) {
	memory, err := flymem.New(flymem.Options{Threads: m.options.Threads})
	if err != nil {
		return nil, err
	}
	d := &donors{memory: memory, scales: scales}
	var (
		r       rest
		records []flymem.Record
		cue     = make([]float32, m.width())
		places  = map[string]int32{}
	)
	for _, row := range rows {
		m.encode(cue, row)
		key := raw.Bytes(cue[:m.units])
		place, seen := places[string(key)]
		if !seen && ctx.Err() == nil {
			place = int32(len(d.list))
			places[string(key)] = place
			r.settle(m.network, cue)
			donor := donor{state: slices.Clone(r.state[:m.units]), doubts: make([]float32, m.units)}
			for i, unit := range r.free {
				donor.doubts[unit] = max(r.row(i)[unit], 1e-9)
			}
			d.list = append(d.list, donor)
			records = append(records, flymem.Record{ID: strconv.Itoa(int(place)), Vector: d.scaled(nil, donor.state)})
		}
		if err := ctx.Err(); err != nil {
			return nil, errors.Join(err, d.close())
		}
		d.list[place].copies++
		d.of = append(d.of, place)
	}
	if err := memory.Put(ctx, records...); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// scaled writes over vector the form of a state in which distances are measured.
func (d *donors) scaled(vector, state []float32) []float32 {
	vector = append(vector[:0], state[:len(d.scales)]...)
	for unit, scale := range d.scales {
		vector[unit] *= scale
	}
	return vector
}

func (d *donors) close() error {
	if d == nil {
		return nil
	}
	return d.memory.Close()
}
