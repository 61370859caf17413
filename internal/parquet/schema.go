package parquet

import (
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// Kind is what the values of a column mean.
type Kind int

// The kinds of column.
const (
	Bytes Kind = iota
	Text
	JSON
	UUID
	Bool
	Integer
	Float
	Decimal
	Time
	TimeOfDay
	Null // every value is
)

// Column is a leaf of the schema.
type Column struct {
	// Path names the groups around the column, and then the column. A list has one name.
	Path []string
	Kind Kind
	// Number is NumPy's name for the type of a Bool, Integer or Float column, such as "f4".
	Number string

	index    int
	physical format.Type
	size     int           // bytes in a value, or 0 if that varies
	unit     time.Duration // of a Time or TimeOfDay
	scale    int           // digits after the point of a Decimal

	// An entry's definition level counts the optional and repeated nodes above it that are present.
	// Its repetition level is 0 if it starts a row.
	valueLevel  uint32 // the definition level of a value
	itemLevel   uint32 // the least definition level of an item in the innermost list
	repetitions uint32 // the greatest repetition level
}

// List reports whether a row holds any number of values. Lists within lists are flattened.
func (c *Column) List() bool { return c.repetitions > 0 }

// addColumns finds the leaves of a schema, which lists its nodes depth first.
func (f *File) addColumns(schema []format.SchemaElement) bool {
	var addChildren func(parent format.SchemaElement, above Column, depth int) bool
	addChildren = func(parent format.SchemaElement, above Column, depth int) bool {
		for range parent.NumChildren.V {
			if len(schema) == 0 || depth > maxDepth {
				return false
			}
			node, c := schema[0], above
			schema = schema[1:]
			if node.RepetitionType.V != format.Required {
				c.valueLevel++
			}
			if node.RepetitionType.V == format.Repeated {
				c.repetitions++
				c.itemLevel = c.valueLevel
			}
			if depth == 0 || !wraps(parent, node) {
				c.Path = append(slices.Clip(c.Path), node.Name)
			}
			if node.NumChildren.V > 0 || !node.Type.Valid {
				if !addChildren(node, c, depth+1) {
					return false
				}
				continue
			}
			if !c.setType(node) {
				return false
			}
			c.index = len(f.Columns)
			f.Columns = append(f.Columns, &c)
		}
		return true
	}
	root := schema[0]
	schema = schema[1:]
	return addChildren(root, Column{}, 0) && len(schema) == 0
}

// wraps reports whether node is one of the levels, such as "list" and "element", that spell a list.
func wraps(parent, node format.SchemaElement) bool {
	_, list := parent.LogicalType.Value.(*format.ListType)
	list = list || parent.ConvertedType.Valid && slices.Contains([]deprecated.ConvertedType{deprecated.List, deprecated.Map}, parent.ConvertedType.V)
	return parent.NumChildren.V == 1 && (parent.RepetitionType.V == format.Repeated || list && node.RepetitionType.V == format.Repeated)
}

var physicalTypes = map[format.Type]Column{
	format.Boolean:           {Kind: Bool, Number: "b1", size: 1},
	format.Int32:             {Kind: Integer, Number: "i4", size: 4},
	format.Int64:             {Kind: Integer, Number: "i8", size: 8},
	format.Int96:             {Kind: Time, size: 12},
	format.Float:             {Kind: Float, Number: "f4", size: 4},
	format.Double:            {Kind: Float, Number: "f8", size: 8},
	format.ByteArray:         {Kind: Bytes},
	format.FixedLenByteArray: {Kind: Bytes},
}

// olderTypes translates the annotations that came before logical types.
var olderTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8:            &format.StringType{},
	deprecated.Enum:            &format.StringType{},
	deprecated.Json:            &format.JsonType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}},
	deprecated.TimeMicros:      &format.TimeType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}},
	deprecated.TimestampMillis: &format.TimestampType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}},
	deprecated.TimestampMicros: &format.TimestampType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}},
	deprecated.Uint32:          &format.IntType{},
	deprecated.Uint64:          &format.IntType{},
}

func logicalType(node format.SchemaElement) format.LogicalTypeValue {
	switch {
	case node.LogicalType.Value != nil || !node.ConvertedType.Valid:
		return node.LogicalType.Value
	case node.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Scale: node.Scale.V}
	}
	return olderTypes[node.ConvertedType.V]
}

// setType reports whether the node's physical type exists and suits its annotation.
func (c *Column) setType(node format.SchemaElement) bool {
	p, ok := physicalTypes[node.Type.V]
	c.physical, c.Kind, c.Number, c.size = node.Type.V, p.Kind, p.Number, p.size
	if c.physical == format.FixedLenByteArray {
		c.size = int(node.TypeLength.V)
		ok = c.size > 0
	}
	become := func(kind Kind, suits bool) bool {
		c.Kind, c.Number = kind, ""
		return ok && suits
	}
	becomeTime := func(kind Kind, unit format.TimeUnit) bool {
		if unit.Value != nil {
			c.unit = unit.Value.Duration()
		}
		return become(kind, p.Kind == Integer && c.unit > 0)
	}
	switch t := logicalType(node).(type) {
	case *format.StringType, *format.EnumType:
		return become(Text, p.Kind == Bytes)
	case *format.JsonType:
		return become(JSON, p.Kind == Bytes)
	case *format.UUIDType:
		return become(UUID, c.size == 16)
	case *format.NullType:
		return become(Null, true)
	case *format.DecimalType:
		c.scale = int(t.Scale)
		return become(Decimal, p.Kind == Integer || p.Kind == Bytes && c.size <= maxDecimalSize)
	case *format.DateType:
		c.unit = day
		return become(Time, c.physical == format.Int32)
	case *format.TimestampType:
		return becomeTime(Time, t.Unit)
	case *format.TimeType:
		return becomeTime(TimeOfDay, t.Unit)
	case *format.Float16Type:
		c.Kind, c.Number = Float, "f2"
		return c.size == 2
	case *format.IntType:
		if p.Kind == Integer && !t.IsSigned {
			c.Number = "u" + c.Number[1:]
		}
	}
	return ok
}
