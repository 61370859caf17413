package fill

import (
	"context"
	"errors"
	"strconv"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/raw"
)

// donors are rows that lend their values to like rows. Each is completed by the network, so that
// one with gaps can be found too, but it lends only what it knew.
type donors struct {
	memory *flymem.Memory // ids are places in list
	list   []donor
	exact  bool    // every donor is compared
	of     []int32 // the place in list of each row, or -1
}

type donor struct {
	state []float32
	// doubts is 0 for a unit that was known, and otherwise the variance of the network's guess.
	doubts []float32
	copies int
}

// loggedValues is the most that a Memory takes into its log, where they have no index until it is compacted.
const loggedValues = 1 << 18

// newDonors takes the rows that are not held out. With none held out, searches are exact.
func (m *Model) newDonors(ctx context.Context, rows [][]float64, heldOut map[int]bool) (*donors, error) {
	memory, err := flymem.New(flymem.Options{Threads: m.options.Threads})
	if err != nil {
		return nil, err
	}
	d := &donors{memory: memory, exact: heldOut == nil}
	var (
		r       rest
		records []flymem.Record
		cue     = make([]float32, m.width())
		places  = map[string]int32{}
	)
	for i, row := range rows {
		if heldOut[i] {
			d.of = append(d.of, -1)
			continue
		}
		m.encode(cue, row)
		key := raw.Bytes(cue[:m.units])
		place, seen := places[string(key)]
		if !seen && ctx.Err() == nil {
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
			records = append(records, flymem.Record{ID: strconv.Itoa(int(place)), Vector: donor.state})
		}
		if err := ctx.Err(); err != nil {
			return nil, errors.Join(err, d.close())
		}
		d.list[place].copies++
		d.of = append(d.of, place)
	}
	if err = memory.Put(ctx, records...); err == nil && !d.exact && len(records)*m.units <= loggedValues {
		err = memory.Compact(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *donors) close() error {
	if d == nil {
		return nil
	}
	return d.memory.Close()
}
