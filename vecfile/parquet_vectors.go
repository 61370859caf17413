package vecfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/flymem/flymem/internal/parquet"
	"github.com/flymem/flymem/internal/raw"
)

// convert fills dst with the batch, where a null is NaN.
func (f *parquetField) convert(dst []float32) (err error) {
	if f.column.Kind == parquet.Decimal {
		values := make([]float64, len(dst))
		for i := range values {
			values[i], _ = strconv.ParseFloat(spellValue(f.value(i)), 64) // digits, or a null
		}
		err = fromFloat64(dst, raw.Bytes(values))
	} else {
		err = numbers[f.column.Number].convert(dst, f.batch.Packed)
	}
	for _, i := range f.batch.Nulls {
		dst[i] = float32(math.NaN())
	}
	return err
}

// parquetLists reads vectors from a column of lists. A row with no list is all NaN.
type parquetLists struct {
	*parquetField
	vector []float32
}

// newParquetLists takes the dimension from the first row that has a list.
func newParquetLists(file *parquet.File, f *parquetField) (_ *parquetLists, dim int, _ error) {
	const mostNulls = 1 << 22
	ahead := file.Cursor(f.column)
	for range min(file.Rows, mostNulls) {
		switch err := ahead.ReadList(&f.batch, MaxDim); {
		case errors.Is(err, parquet.ErrLongList):
			return nil, 0, f.place(fmt.Errorf("a list is over the limit of %d values", MaxDim))
		case err != nil:
			return nil, 0, f.place(err)
		case f.batch.Len > 0:
			return &parquetLists{f, make([]float32, f.batch.Len)}, f.batch.Len, nil
		}
	}
	return nil, 0, f.place(errNoColumns)
}

func (l *parquetLists) next() ([]float32, error) {
	err := l.cursor.ReadList(&l.batch, MaxDim)
	switch {
	case err != nil:
	case l.batch.NoList:
		for i := range l.vector {
			l.vector[i] = float32(math.NaN())
		}
	case l.batch.Len != len(l.vector):
		err = fmt.Errorf("has %d values, but the first vector has %d", l.batch.Len, len(l.vector))
	default:
		err = l.convert(l.vector)
	}
	if err != nil {
		return nil, l.place(err)
	}
	return l.vector, nil
}

// parquetBands reads vectors that have a column for each value, a band of rows at a time.
type parquetBands struct {
	fields []*parquetField
	left   int // rows not yet in a band

	band        []float32 // column by column
	height, row int
	sound       int   // rows of the band that precede overflow
	overflow    error // the first value in the band that float32 cannot hold
	vector      []float32
}

func newParquetBands(rows int, positions []int, field func(int) *parquetField) (*parquetBands, error) {
	b := &parquetBands{left: rows, vector: make([]float32, len(positions))}
	for _, i := range positions {
		f := field(i)
		if f.column.List() || f.column.Number == "" && f.column.Kind != parquet.Decimal {
			return nil, fmt.Errorf("column %s holds no numbers", quote(f.name))
		}
		b.fields = append(b.fields, f)
	}
	return b, nil
}

func (b *parquetBands) next() ([]float32, error) {
	if b.row == b.height {
		if err := b.readBand(); err != nil {
			return nil, err
		}
	}
	if b.row == b.sound {
		return nil, b.overflow
	}
	gather[float32](raw.Bytes(b.vector), raw.Bytes(b.band), b.row, b.height)
	b.row++
	return b.vector, nil
}

func (b *parquetBands) readBand() error {
	const values = 1 << 17 // which stay in the cache
	b.height = min(values/len(b.fields)|1, b.left)
	b.left, b.row, b.sound = b.left-b.height, 0, b.height
	b.band = raw.Resize(b.band, b.height*len(b.fields))
	var batch parquet.Batch // one serves every column
	for i, f := range b.fields {
		f.batch = batch
		if err := f.cursor.Read(&f.batch, b.height); err != nil {
			return f.place(err)
		}
		if e, ok := errors.AsType[overflowError](f.convert(b.band[i*b.height:][:b.height])); ok && e.position < b.sound {
			b.sound, b.overflow = e.position, fmt.Errorf("column %s is %g, too large for float32", quote(f.name), e.value)
		}
		batch, f.batch = f.batch, parquet.Batch{}
	}
	return nil
}
