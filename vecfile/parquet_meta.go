package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/flymem/flymem/internal/parquet"
)

// maxListItems is more than fit in the metadata of a record.
const maxListItems = 1 << 20

// nextValue returns the next row as a value that metadata can hold, or nil for a null.
func (f *parquetField) nextValue() (any, error) {
	b := &f.batch
	if !f.column.List() {
		if err := f.cursor.Read(b, 1); err != nil || len(b.Nulls) > 0 {
			return nil, err
		}
		return f.value(0), nil
	}
	if err := f.cursor.ReadList(b, maxListItems); err != nil || b.NoList {
		return nil, err
	}
	items, nulls := make([]string, 0, b.Len), b.Nulls
	for i := range b.Len {
		if len(nulls) > 0 && nulls[0] == i {
			nulls = nulls[1:]
		} else {
			items = append(items, spellValue(f.value(i)))
		}
	}
	return items, nil
}

// value returns a value of the batch. NaN is a null, as in pandas, and a number that metadata cannot
// hold exactly is text.
func (f *parquetField) value(i int) any {
	var value any
	if f.column.Number == "f2" {
		var one [1]float32
		_ = fromFloat16(one[:], f.batch.Packed[2*i:][:2]) // never fails
		value = float64(one[0])
	} else {
		value = f.column.Value(&f.batch, i)
	}
	switch v := value.(type) {
	case uint64:
		if v > math.MaxInt64 {
			return spellValue(v)
		}
		return int64(v)
	case float64:
		if math.IsNaN(v) {
			return nil
		} else if math.IsInf(v, 0) {
			return spellValue(v)
		}
	case string:
		if f.column.Kind == parquet.Decimal && strings.Contains(v, "e") {
			if number, err := strconv.ParseFloat(v, 64); err == nil {
				return number
			}
		}
	}
	return value
}

func spellValue(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

func (f *parquetField) nextID() (string, error) {
	if f.column.List() {
		return "", errors.New("a list cannot be an id; choose another with --id")
	}
	value, err := f.nextValue()
	return spellValue(value), err
}

// inMeta reports whether the column is in the struct, or is the JSON object, whose fields are
// metadata under their own names.
func (f *parquetField) inMeta() bool {
	return f.column.Path[0] == "meta" || f.column.Path[0] == "metadata"
}

// addTo adds the next row to a record's metadata.
func (f *parquetField) addTo(record *Record, name string) error {
	value, err := f.nextValue()
	if text, ok := value.(string); ok && f.column.Kind == parquet.JSON && f.inMeta() && len(f.column.Path) == 1 {
		if object := bytes.TrimSpace([]byte(text)); bytes.HasPrefix(object, []byte("{")) {
			return record.addAll(object)
		}
	}
	record.setMeta(name, value)
	return err
}
