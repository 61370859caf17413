package vecfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/flymem/flymem/internal/decode"
)

// maxGathered bounds the rows of a document that is read whole.
const maxGathered = 1 << 20

var errBigDocument = fmt.Errorf("JSON in this shape is read whole, and is over the limit of %d MiB; save it as JSON Lines", maxRecord>>20)

var errOrient = errors.New("the outer keys could name the columns, as pandas' to_json writes by default, or the rows; " +
	"say which with --format json-columns or --format json-index")

// vectorNames are the fields that mark a lone object as one record, and not as ids with vectors.
var vectorNames = []string{"id", "vector", "embedding", "values"}

// openObject reads a file that starts with an object at s.data[start]: the first of many records,
// or one document that holds them all.
func openObject(s *scanner, start int, options Options) (*text, error) {
	end, err := decode.ValueEnd(s.data, start)
	whole := err == nil
	if whole && decode.SkipSpace(s.data, end) < len(s.data) {
		return openRows(s, 0, "JSON Lines", nil, options)
	}
	members, err := fieldsOf(s.data[start:], maxColumns)
	if len(members) == maxColumns { // only rows are so many, and they stream
		return openRows(s, '{', "JSON", nil, options)
	}
	if err != nil && (s.atEnd() || !errors.Is(err, decode.ErrOpen)) {
		return nil, lineError{s.line, err}
	}
	all := func(test func(field) bool) bool {
		return len(members) > 0 && !slices.ContainsFunc(members, func(f field) bool { return !test(f) })
	}
	enough := whole || len(members) >= fewRows
	switch {
	case enough && len(options.Columns) == 0 && all(func(f field) bool { return f.value[0] == '[' && !holdsRows(f) && f.name != "id" }) &&
		jsonKind(members[0].value) == listCell && (len(members) > 2 || !slices.ContainsFunc(members, namesVector)):
		return openRows(s, '{', "JSON", nil, options)
	case enough && all(func(f field) bool { return f.value[0] == '{' }):
		byColumn, err := keyedByColumn(members, options.Format)
		if err != nil {
			return nil, err
		}
		if !byColumn {
			return openRows(s, '{', "JSON", nil, options)
		}
		if whole {
			return openColumns(members, options)
		}
	case whole && slices.ContainsFunc(members, holdsRows) && (!slices.ContainsFunc(members, namesVector) || slices.ContainsFunc(members, listsIDs)):
		return openWrapped(members, options)
	case whole:
		return openRows(s, 0, "JSON Lines", nil, options)
	}
	if len(s.data) > maxRecord {
		return nil, errBigDocument
	}
	return nil, errNeedMore
}

func namesVector(f field) bool { return slices.Contains(vectorNames, f.name) }

func listsIDs(f field) bool {
	return f.value[0] == '[' && (f.name == "id" || f.name == "ids" || f.name == "index")
}

// holdsRows reports whether a field is a list of lists or of objects.
func holdsRows(f field) bool {
	if f.value[0] != '[' {
		return false
	}
	c := f.value[decode.SkipSpace(f.value, 1)]
	return c == '[' || c == '{'
}

func numbered(fields []field) bool {
	return !slices.ContainsFunc(fields, func(f field) bool { return classify([]byte(f.name)) != integerCell })
}

// keyedByColumn tells {column: {row: value}} from {row: {column: value}}.
func keyedByColumn(members []field, format string) (bool, error) {
	if format == "json-columns" || format == "json-index" {
		return format == "json-columns", nil
	}
	inner, err := fieldsOf(members[0].value, maxGathered)
	isVector := func(f field) bool { return jsonKind(f.value) == listCell }
	switch {
	case err != nil:
		return false, err
	case slices.ContainsFunc(members, namesVector) && !slices.ContainsFunc(inner, namesVector):
		return true, nil
	case slices.ContainsFunc(inner, isVector) && !numbered(inner):
		return false, nil
	case numbered(members) != numbered(inner) && !numbered(members):
		return true, nil
	case slices.ContainsFunc(inner, func(f field) bool { return (f.value[0] == '"') != (inner[0].value[0] == '"') }):
		return false, nil
	}
	return false, errOrient
}

// openColumns gathers rows from {column: {row: value}}.
func openColumns(members []field, options Options) (*text, error) {
	var keys []field
	rows, size := map[string][]byte{}, 0
	for _, column := range members {
		cells, err := fieldsOf(column.value, maxGathered)
		if err != nil {
			return nil, inColumn(column.name, err)
		}
		name := jsonQuoted(column.name)
		if size += len(name) * len(cells); size > 2*maxRecord { // each row repeats the names
			return nil, errBigDocument
		}
		for _, cell := range cells {
			row := rows[cell.name]
			if row == nil {
				keys = append(keys, cell)
			}
			rows[cell.name] = fmt.Appendf(row, "%s:%s,", name, cell.value)
		}
	}
	var ids []string
	var values [][]byte
	for _, key := range keys {
		ids, values = append(ids, key.name), append(values, slices.Concat([]byte("{"), rows[key.name], []byte("}")))
	}
	return openGathered(ids, values, nil, options)
}

// openWrapped reads the one list of rows in an object, with the ids and column names beside it:
// pandas' split and table, or the answer of an embedding service.
func openWrapped(members []field, options Options) (*text, error) {
	var ids, names, leftOut []string
	var values [][]byte
	for _, member := range members {
		if member.value[0] != '[' {
			continue
		}
		elements, err := fieldsOf(member.value, maxGathered)
		switch {
		case err != nil:
		case holdsRows(member) && values != nil:
			err = errors.New("a second list of rows; save one of them as JSON Lines")
		case holdsRows(member):
			for _, element := range elements {
				values = append(values, element.value)
			}
		case listsIDs(member):
			ids, err = jsonIDs(elements)
		case member.name == "columns":
			names, err = jsonIDs(elements)
		default:
			leftOut = append(leftOut, member.name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", quote(member.name), err)
		}
	}
	if ids != nil && len(ids) != len(values) {
		return nil, fmt.Errorf("holds %d ids for %d rows", len(ids), len(values))
	}
	t, err := openGathered(ids, values, names, options)
	if err == nil && leftOut != nil {
		t.Notes = append(t.Notes, "left out "+quoteAll(leftOut))
	}
	return t, err
}

func jsonIDs(elements []field) ([]string, error) {
	ids := make([]string, len(elements))
	for i, element := range elements {
		var err error
		if ids[i], err = jsonID(element.value); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// openGathered reads rows that have been taken out of a document. Ids that only count the rows are
// pandas' index, and are dropped.
func openGathered(ids []string, values [][]byte, names []string, options Options) (*text, error) {
	if len(values) == 0 {
		return nil, errNoRows
	}
	opener := byte('[')
	for i, id := range ids {
		if id != strconv.Itoa(i) {
			opener = '{'
		}
	}
	data := []byte{opener}
	for i, value := range values {
		if opener == '{' {
			data = fmt.Appendf(data, "%s:", jsonQuoted(ids[i]))
		}
		data = append(append(data, value...), ',')
	}
	// The lines are no longer the file's, so none is counted.
	s := &scanner{data: append(data, opener+2), err: io.EOF}
	return openRows(s, opener, "JSON", names, options)
}
