package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/flymem/flymem/internal/decode"
)

// jsonStart tells JSON from a table whose title or first cell starts with a bracket.
var jsonStart = pattern(`^\s*(\{\s*("|'|\}|$)|\[\s*([-\[\]{"\d]|null|NaN|$))`)

func isJSON(data []byte, extension, format string) bool {
	if format != "" {
		return strings.HasPrefix(format, "json")
	}
	return strings.Contains(extension, "json") || extension != ".tsv" && extension != ".csv" && jsonStart().Match(data[:min(len(data), 4096)])
}

// openJSON finds the rows of a JSON file, and works out their layout from the first.
func openJSON(s *scanner, extension string, options Options) (*text, error) {
	start := decode.SkipSpace(s.data, 0)
	inner := decode.SkipSpace(s.data, start+1)
	if inner >= len(s.data) {
		return nil, errNeedMore
	}
	lines := options.Format == "jsonl" || options.Format == "" && (extension == ".jsonl" || extension == ".ndjson")
	switch {
	case s.data[start] == '[' && s.data[inner] == ']':
		return nil, errNoRows
	case s.data[start] == '[' && (s.data[inner] == '{' || s.data[inner] == '[' && !lines):
		return openRows(s, '[', "JSON", nil, options)
	case s.data[start] == '{' && !lines:
		return openObject(s, start, options)
	}
	return openRows(s, 0, "JSON Lines", nil, options)
}

// jsonRows parses rows that are objects or lists.
type jsonRows struct {
	keyed   bool     // a row is "id": value
	names   []string // of a list's elements; their positions by default
	index   map[string]int
	slots   []int
	floats  []bool // columns in which a whole number is a float
	single  bool   // one field holds the whole vector
	vector  string // that field
	idTaken bool   // a field is the id, and not the key
}

// openRows reads the values in a sequence as records.
func openRows(s *scanner, opener byte, format string, names []string, options Options) (*text, error) {
	pieces, err := s.sample((&sequence{opener: opener}).cut)
	if err != nil {
		return nil, err
	}
	r := &jsonRows{keyed: opener == '{', names: names, index: map[string]int{}}
	t := &text{scanner: s, cutter: (&sequence{opener: opener}).cut, parse: r.parse}
	_, first, err := r.open(pieces[0].text)
	if err != nil {
		return nil, lineError{pieces[0].line, err}
	}
	if names == nil && len(options.Columns) == 0 && (options.ID == "" || options.ID == NoID) && jsonKind(first) == listCell && !holdsText(first) {
		t.Format, t.parse = format, r.parseBare
		t.Dim, err = lengthOf(first)
	} else {
		t.Layout, err = r.plan(pieces, format, options)
	}
	if err != nil {
		if _, placed := errors.AsType[lineError](err); !placed {
			err = lineError{pieces[0].line, err}
		}
		return nil, err
	}
	if r.keyed && options.ID == NoID {
		r.idTaken = true
	} else if r.keyed && !r.idTaken {
		t.ID = "key"
	}
	return t, nil
}

func holdsText(list []byte) bool {
	return bytes.IndexByte(list, '"') >= 0 || bytes.IndexByte(list[1:], '[') > 0 && list[decode.SkipSpace(list, 1)] != '['
}

// open parts a row from its key, if it has one.
func (r *jsonRows) open(row []byte) (id string, value []byte, err error) {
	if !r.keyed {
		return "", row, nil
	}
	if id, value, _, err = decode.Member(row, 0); r.idTaken {
		id = ""
	}
	return id, value, err
}

// parseBare reads a row that is only a vector.
func (r *jsonRows) parseBare(row []byte, vector []float32) (record Record, err error) {
	if record.ID, row, err = r.open(row); err != nil {
		return record, err
	}
	if row[0] != '[' || bytes.IndexByte(row, '{') >= 0 {
		return record, fmt.Errorf("%s is not a list of numbers, as the first row is", quote(string(row)))
	}
	return record, fillVector(vector, row)
}

// fields returns a row's key, and its fields with their names.
func (r *jsonRows) fields(row []byte) (id string, fields []field, err error) {
	if id, row, err = r.open(row); err != nil {
		return "", nil, err
	}
	if fields, err = fieldsOf(row, maxColumns); err != nil || row[0] == '{' {
		return id, fields, err
	}
	want := len(r.names)
	if r.names == nil {
		want = len(r.slots)
	}
	if (want > 0 || r.names != nil) && len(fields) != want {
		return "", nil, fmt.Errorf("the row has %d values, but the table has %d columns", len(fields), want)
	}
	for i := range fields {
		if r.names != nil {
			fields[i].name = r.names[i]
		} else {
			fields[i].name = strconv.Itoa(i)
		}
	}
	return id, fields, nil
}

// isMeta reports whether a field is an object whose own fields are the metadata.
func isMeta(f field) bool {
	return (f.name == "meta" || f.name == "metadata") && (f.value[0] == '{' || string(f.value) == "null")
}

// fieldKind also knows a list of numbers that is in quotes and, where the name leaves no doubt, one
// whose numbers are.
func fieldKind(f field) cellKind {
	quoted := bytes.HasPrefix(f.value, []byte(`"[`))
	if quoted && isList(f.value[1:len(f.value)-1]) {
		return listCell
	}
	kind := jsonKind(f.value)
	if kind == stringsCell && (f.name == "vector" || f.name == "embedding") {
		return jsonKind(bytes.ReplaceAll(f.value, []byte(`"`), nil))
	}
	return kind
}

func (r *jsonRows) plan(pieces []piece, format string, options Options) (Layout, error) {
	var (
		columns []column
		tallies []tally
		firsts  []piece // each column's first value
		nested  []string
		listed  = map[string]bool{}
	)
	for row, p := range pieces {
		_, fields, err := r.fields(p.text)
		if err != nil {
			if row == 0 {
				return Layout{}, err
			}
			break // met again, with its row
		}
		for _, f := range fields {
			if isMeta(f) {
				inner, _ := fieldsOf(f.value, maxColumns) // likewise
				for _, f := range inner {
					if !listed[f.name] {
						nested, listed[f.name] = append(nested, f.name), true
					}
				}
				continue
			}
			i, ok := r.index[f.name]
			if !ok {
				if i = len(columns); i == maxColumns {
					return Layout{}, errManyColumns
				}
				r.index[f.name] = i
				columns, tallies, firsts = append(columns, column{name: f.name}), append(tallies, tally{}), append(firsts, piece{f.value, p.line})
			}
			tallies[i][fieldKind(f)]++
		}
	}
	r.floats = make([]bool, len(columns))
	for i := range columns {
		columns[i].kind, r.floats[i] = tallies[i].columnKind(), tallies[i][pointCell] > 0
	}
	p, err := planColumns(columns, options)
	if err != nil {
		return Layout{}, err
	}
	r.slots, r.single, r.idTaken = p.slots(len(columns)), p.vector != noColumn, p.id != noColumn
	layout := p.describe(format, columns)
	layout.Meta = append(layout.Meta, nested...)
	if r.single {
		r.vector = columns[p.vector].name
		if layout.Dim, err = lengthOf(bytes.Trim(firsts[p.vector].text, `"`)); err != nil {
			return layout, lineError{firsts[p.vector].line, inColumn(r.vector, err)}
		}
	}
	return layout, nil
}

func (r *jsonRows) parse(row []byte, vector []float32) (record Record, err error) {
	var fields []field
	if record.ID, fields, err = r.fields(row); err != nil {
		return record, err
	}
	if !r.single {
		for i := range vector {
			vector[i] = float32(math.NaN())
		}
	}
	hasVector := !r.single
	for _, f := range fields {
		slot, float := slotMeta, false
		if i, ok := r.index[f.name]; ok {
			slot, float = r.slots[i], r.floats[i]
		}
		switch {
		case isMeta(f):
			err = record.addAll(f.value)
		case slot == slotID:
			record.ID, err = jsonID(f.value)
		case slot == slotVector:
			hasVector, err = true, fillVector(vector, bytes.Trim(f.value, `"`))
		case slot == slotMeta:
			err = record.addJSON(f, float)
		case slot >= 0:
			vector[slot], err = parseValue(bytes.Trim(f.value, `"`), '.')
		}
		if err != nil {
			return record, inColumn(f.name, err)
		}
	}
	if !hasVector {
		return record, fmt.Errorf("the row has no %s", quote(r.vector))
	}
	return record, nil
}

func (r *Record) addJSON(f field, float bool) error {
	value, err := jsonMeta(f.value)
	if n, whole := value.(int64); whole && float && int64(float64(n)) == n {
		value = float64(n)
	}
	r.setMeta(f.name, value)
	return err
}

// addAll adds the members of an object, or of null, to the metadata.
func (r *Record) addAll(object []byte) error {
	if object[0] != '{' {
		return nil
	}
	fields, err := fieldsOf(object, maxColumns)
	for _, f := range fields {
		if err := r.addJSON(f, false); err != nil {
			return fmt.Errorf("%s: %w", quote(f.name), err)
		}
	}
	return err
}
