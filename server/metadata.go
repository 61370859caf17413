package server

import (
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem/internal/decode"
)

// metadata are a record's fields, or a filter's parameters, in the JSON that flymem writes: a number
// without a point or an exponent is an integer, and keeps all its digits.
type metadata map[string]any

// Schema describes the values that a record keeps.
func (metadata) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: &huma.Schema{AnyOf: []*huma.Schema{
		{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean},
		{Type: huma.TypeArray, Items: &huma.Schema{}, Description: "In a record, of strings alone."},
		{
			Type: huma.TypeObject, Required: []string{"$time"}, AdditionalProperties: false,
			Properties: map[string]*huma.Schema{"$time": {Type: huma.TypeString, Format: "date-time"}},
		},
	}}}
}

var errManyMembers = fmt.Errorf("is over the limit of %d values", maxMembers)

func (m *metadata) parse(rest []byte) (int, error) {
	if rest[0] != '{' {
		return 0, decode.Expected("an object", rest)
	}
	*m = metadata{}
	room := maxMembers
	return decode.Walk(rest, func(name, rest []byte) (int, error) {
		length, err := decode.ValueEnd(rest, 0)
		switch value := rest[:length]; {
		case err != nil:
			return 0, err
		case value[0] == '[':
			(*m)[string(name)], err = metaList(value, &room)
		case string(value) != "null":
			(*m)[string(name)], err = decode.Value(value)
		}
		if err != nil {
			return 0, inField(fmt.Sprintf("%.80s", name), err)
		}
		if room--; room < 0 {
			return 0, errManyMembers
		}
		return length, nil
	})
}

// metaList takes one from room for each item.
func metaList(value []byte, room *int) ([]any, error) {
	list := []any{}
	err := decode.Members(value, func(_ string, value []byte) error {
		if *room--; *room < 0 {
			return errManyMembers
		}
		item, err := decode.Value(value)
		list = append(list, item)
		return err
	})
	return list, err
}
