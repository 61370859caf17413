package flymem

import (
	"context"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
)

// A place is where a view holds a record.
type place struct {
	part *store.Part
	row  int
}

func placeOf(n index.Neighbour) place { return place{n.Part, n.Row} }

func placesIn(part *store.Part, rows []uint32) []place {
	places := make([]place, len(rows))
	for i, row := range rows {
		places[i] = place{part, int(row)}
	}
	return places
}

func (p place) vector() []float32 { return p.part.Vector(p.row) }

// vectorsAt returns stored rows as queries, once they have passed their checksums.
func (m *Memory) vectorsAt(ctx context.Context, places []place) ([][]float32, error) {
	vectors := make([][]float32, len(places))
	return vectors, m.each(ctx, len(places), func(i int) error {
		vectors[i] = places[i].vector()
		return places[i].part.Verify(places[i].row)
	})
}
