package fill

import (
	"context"
	"errors"
	"strconv"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// donors are rows that lend their values to like rows. Each is completed by the network, so that
// one with gaps can be found too, but it lends only what it knew.
type donors struct {
	list []donor
	of   []int32 // the place in list of each row, or -1
	// A few donors are all compared with a cue, a unit at a time. Many are searched.
	byUnit [][]float32
	memory *flymem.Memory // ids are places in list
}

type donor struct {
	state []float32
	// doubts is 0 for a unit that was known, and otherwise the variance of the network's guess.
	doubts []float32
	copies int
}

// loggedValues is the most that a Memory takes into its log, where they have no index until it is compacted.
const loggedValues = 1 << 18

// mostScanned is the most rows whose donors are all compared.
const mostScanned = 1 << 13

// newDonors takes the rows that are not held out.
func (m *Model) newDonors(ctx context.Context, rows [][]float64, heldOut map[int]bool) (*donors, error) {
	var r rest
	d, cue, places := new(donors), make([]float32, m.width()), map[string]int32{}
	for i, row := range rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if heldOut[i] {
			d.of = append(d.of, -1)
			continue
		}
		m.encode(cue, row)
		key := raw.Bytes(cue[:m.units])
		place, seen := places[string(key)]
		if !seen {
			place = int32(len(d.list))
			places[string(key)] = place
			r.settle(m.network, cue)
			both := make([]float32, 2*m.units) // side by side, as they are read together
			donor := donor{state: both[:m.units], doubts: both[m.units:]}
			copy(donor.state, r.state)
			for i, unit := range r.free {
				donor.doubts[unit] = max(r.doubts[i], 1e-9)
			}
			d.list = append(d.list, donor)
		}
		d.list[place].copies++
		d.of = append(d.of, place)
	}
	if len(rows) > mostScanned {
		return d, d.remember(ctx, m.options.Threads)
	}
	d.byUnit = make([][]float32, m.units)
	for unit := range d.byUnit {
		d.byUnit[unit] = raw.Make[float32](len(d.list))
		for place, donor := range d.list {
			d.byUnit[unit][place] = donor.state[unit]
		}
	}
	return d, nil
}

// remember puts the donors in a Memory, and leaves none open on an error.
func (d *donors) remember(ctx context.Context, threads int) (err error) {
	if d.memory, err = flymem.New(flymem.Options{Threads: threads}); err != nil {
		return err
	}
	records, values := make([]flymem.Record, len(d.list)), 0
	for place, donor := range d.list {
		records[place] = flymem.Record{ID: strconv.Itoa(place), Vector: donor.state}
		values += len(donor.state)
	}
	if err = d.memory.Put(ctx, records...); err == nil && values <= loggedValues {
		err = d.memory.Compact(ctx)
	}
	if err != nil {
		return errors.Join(err, d.close())
	}
	return nil
}

func (d *donors) close() error {
	if d == nil || d.memory == nil {
		return nil
	}
	return d.memory.Close()
}

// A finder is the room that finding donors needs.
type finder struct {
	values   []float32
	selector kernel.Selector
	hits     kernel.List
}

// nearest returns the places of up to k donors that are nearest to a cue over some of its units, with
// their squared distances, in no order. The next call overwrites them.
func (f *finder) nearest(ctx context.Context, d *donors, cue []float32, units []int, k int) (*kernel.List, error) {
	if d.memory == nil {
		f.values = zeros(f.values, len(d.list))
		for _, unit := range units {
			kernel.AddSquaredGaps(f.values, d.byUnit[unit], cue[unit])
		}
		return f.selector.Smallest(f.values, k), nil
	}
	f.values = f.values[:0]
	for range cue {
		f.values = append(f.values, unknown)
	}
	for _, unit := range units {
		f.values[unit] = cue[unit]
	}
	hits, err := d.memory.SearchCue(ctx, f.values, k, false)
	f.hits.Resize(0)
	for _, hit := range hits {
		place, _ := strconv.Atoi(hit.ID) // remember wrote it
		f.hits.Add(float32(hit.Distance*hit.Distance), uint32(place))
	}
	return &f.hits, err
}
