package flymem

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flymem/flymem/internal/store"
)

// Info describes a store.
type Info struct {
	Count  int // of records
	Dim    int // 0 until it is decided
	Metric Metric
	Model  string
	Layout Layout
	Scales []Scale // one a column after Batch.Standardise, or else nil
}

// Info describes the Memory as it is now.
func (m *Memory) Info() (Info, error) {
	view, err := m.store.Pin()
	if err != nil {
		return Info{}, err
	}
	defer view.Release()
	settings := view.Settings()
	return Info{view.Count(), settings.Dim, Metric(settings.Metric), settings.Model, layoutOf(settings.Recipe), describeScales(view)}, nil
}

// Stat describes the store in a folder. It is quicker than Open, as it loads no index.
func Stat(dir string) (Info, error) {
	m, err := openUnindexed(dir, Options{ReadOnly: true})
	if err != nil {
		return Info{}, err
	}
	info, err := m.Info()
	return info, errors.Join(err, m.Close())
}

// Layout says what the values of a store's vectors stand for, so that queries can be read, and
// records written, in the form that the records came in. The zero value says nothing.
type Layout struct {
	// Columns names each value, if the vectors came from a table.
	Columns []string
	// Picture is their shape, if they came from pictures.
	Picture Picture
}

// Picture is the shape of a vector of pixels, which go row by row with their channels together.
type Picture struct{ Width, Height, Channels int }

func (p Picture) fits(dim int) bool {
	inRange := min(p.Width, p.Height, p.Channels) >= 1 && max(p.Width, p.Height, p.Channels) <= dim
	return inRange && p.Width*p.Height*p.Channels == dim
}

func layoutOf(recipe store.Recipe) Layout {
	l := Layout{Picture: Picture(recipe.Picture)}
	for _, column := range recipe.Columns {
		l.Columns = append(l.Columns, column.Name)
	}
	if recipe.Scales() != nil && strings.Join(l.Columns, "") == "" {
		l.Columns = nil
	}
	return l
}

// SetLayout replaces the store's Layout when the batch commits. It must fit the batch's vectors,
// so it follows the first Put of a new store.
func (b *Batch) SetLayout(l Layout) error {
	recipe, dim := store.Recipe{Picture: store.Picture(l.Picture)}, b.batch.Dim()
	recipe.Columns = renamed(b.batch.Recipe(), l.Columns)
	if p := l.Picture; p != (Picture{}) && !p.fits(dim) {
		return fmt.Errorf("pictures of %d × %d × %d do not fit vectors of %d dimensions", p.Width, p.Height, p.Channels, dim)
	}
	if n := len(l.Columns); n > 0 && n != dim {
		return fmt.Errorf("%d column names do not fit vectors of %d dimensions", n, dim)
	}
	return b.batch.SetRecipe(recipe)
}
