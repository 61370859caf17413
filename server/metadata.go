package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem/internal/decode"
)

var errNestedValue = errors.New(`expected text, a number, a boolean, a list of those or {"$time": "2024-06-01T12:00:00Z"}`)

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

func (m *metadata) parse(object []byte) error {
	if object[0] != '{' {
		return expected("an object", object)
	}
	*m = metadata{}
	members := 0
	count := func() error {
		if members++; members > maxMembers {
			return fmt.Errorf("is over the limit of %d values", maxMembers)
		}
		return nil
	}
	return decode.Members(object, func(name string, value []byte) (err error) {
		switch {
		case value[0] == '[':
			list := []any{}
			err = decode.Members(value, func(_ string, value []byte) error {
				item, err := metaValue(value)
				list = append(list, item)
				return cmp.Or(err, count())
			})
			(*m)[name] = list
		case string(value) != "null":
			(*m)[name], err = metaValue(value)
		}
		if err != nil {
			return inField(fmt.Sprintf("%.80s", name), err)
		}
		return count()
	})
}

func metaValue(value []byte) (any, error) {
	switch {
	case value[0] == '{':
		return parseTime(value)
	case value[0] == '[':
		return nil, errNestedValue
	case len(bytes.TrimLeft(value, "-0123456789")) == 0:
		n, err := strconv.ParseInt(string(value), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not an integer of 64 bits; send it as text", quote(value))
		}
		return n, nil
	}
	return scalar(value)
}

func parseTime(object []byte) (time.Time, error) {
	name, value, end, err := decode.Member(object, decode.SkipSpace(object, 1))
	if err != nil || name != "$time" || decode.SkipSpace(object, end) != len(object)-1 {
		return time.Time{}, errNestedValue
	}
	text, err := decode.String(value)
	t, timeErr := time.Parse(time.RFC3339, text)
	if err != nil || timeErr != nil {
		return t, expected("an RFC 3339 time", value)
	}
	return t, nil
}
