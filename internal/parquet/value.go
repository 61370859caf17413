package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go/format"
)

const (
	day         = 24 * time.Hour
	julianEpoch = 2440588 // the Julian day of 1 January 1970
	// maxDecimalSize is the size of the widest decimal that Arrow has, 76 digits.
	maxDecimalSize = 32
)

// Value returns value i of b, which is not null: a bool for Bool, an int64 or uint64 for Integer, a
// float64 for Float, a time.Time for Time and a string for the rest. A Decimal is an int64 if it has no
// fraction and fits, and otherwise its digits. A float of 16 bits must be taken from b.Packed.
func (c *Column) Value(b *Batch, i int) any {
	if c.size == 0 {
		if c.Kind == Decimal {
			return c.decimal([]byte(b.strings[i]))
		}
		return b.strings[i]
	}
	v := b.Packed[i*c.size:][:c.size]
	switch c.Kind {
	case Bool:
		return v[0] != 0
	case Integer:
		switch c.Number {
		case "u4":
			return int64(uint32(integer(v)))
		case "u8":
			return uint64(integer(v))
		}
		return integer(v)
	case Float:
		if c.size == 4 {
			return float64(math.Float32frombits(uint32(integer(v))))
		}
		return math.Float64frombits(uint64(integer(v)))
	case Decimal:
		if c.physical != format.FixedLenByteArray {
			v = binary.BigEndian.AppendUint64(nil, uint64(integer(v)))
		}
		return c.decimal(v)
	case Time:
		return c.time(v)
	case TimeOfDay:
		return c.time(v).Format("15:04:05.999999999")
	case UUID:
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
	}
	return string(v)
}

// integer reads four or eight bytes.
func integer(v []byte) int64 {
	if len(v) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(v)))
	}
	return int64(binary.LittleEndian.Uint64(v))
}

func (c *Column) time(v []byte) time.Time {
	switch {
	case c.physical == format.Int96:
		return time.Unix((integer(v[8:])-julianEpoch)*int64(day/time.Second), integer(v[:8])).UTC()
	case c.unit == day:
		return time.Unix(integer(v)*int64(day/time.Second), 0).UTC()
	}
	n, perSecond := integer(v), int64(time.Second/c.unit)
	return time.Unix(n/perSecond, n%perSecond*int64(c.unit)).UTC()
}

// decimal reads big-endian two's complement.
func (c *Column) decimal(v []byte) any {
	n := new(big.Int).SetBytes(v)
	if len(v) > 0 && v[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
	}
	switch {
	case c.scale != 0:
		return fmt.Sprintf("%ve%d", n, -c.scale)
	case n.IsInt64():
		return n.Int64()
	}
	return n.String()
}
