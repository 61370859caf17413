package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem/internal/decode"
	"github.com/flymem/flymem/internal/encode"
)

// A form reads requests into a struct, whose tags give the same schema to the OpenAPI document and to
// the check of each field. Its fields are scalars or parsers. Null is the same as leaving one out.
type form[T any] struct {
	fields   []formField
	registry huma.Registry
	npyField int // the one that an npy body fills, or -1
}

type formField struct {
	name     string
	index    []int
	schema   *huma.Schema
	required bool
}

// A parser reads and checks the JSON value that rest starts with, and returns its length.
type parser interface {
	parse(rest []byte) (length int, err error)
}

// given has a bit for each field that a request has set.
type given uint64

func newForm[T any]() *form[T] {
	f := &form[T]{registry: huma.NewMapRegistry("", huma.DefaultSchemaNamer), npyField: -1}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Anonymous {
			continue
		}
		if reflect.PointerTo(field.Type).Implements(reflect.TypeFor[npyTaker]()) {
			f.npyField = len(f.fields)
		}
		name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		f.fields = append(f.fields, formField{name, field.Index, huma.SchemaFromField(f.registry, field, ""), !optional})
	}
	return f
}

func (f *form[T]) schema() *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}, AdditionalProperties: false}
	for _, field := range f.fields {
		if schema.Properties[field.name] = field.schema; field.required {
			schema.Required = append(schema.Required, field.name)
		}
	}
	return schema
}

// describe documents the fields as a POST's body, and as a query string where there is no JSON body.
func (f *form[T]) describe(op *huma.Operation) {
	if op.Method == http.MethodPost {
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: f.schema()}}}
		if f.npyField < 0 {
			return
		}
		op.RequestBody.Description = "An npy file stands for " + f.fields[f.npyField].name + ". The other fields then go in the query string."
		op.RequestBody.Content[npyType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	for i, field := range f.fields {
		param := &huma.Param{Name: field.name, In: "query", Description: field.schema.Description, Required: field.required, Schema: field.schema}
		if field.schema.Type == huma.TypeObject {
			param.Schema = &huma.Schema{Type: huma.TypeString, Description: "A JSON object."}
		}
		if i != f.npyField {
			op.Parameters = append(op.Parameters, param)
		}
	}
}

// readRequest fills into from a query string and a body, which is known by its content, whatever its
// Content-Type. Nothing in into refers to the body's memory.
func (f *form[T]) readRequest(into *T, query string, body []byte) error {
	var seen given
	if err := f.readQuery(into, &seen, query); err != nil {
		return err
	}
	if f.npyField >= 0 && len(body) > 0 && body[0] == npyStart {
		target, err := f.claim(into, &seen, f.npyField)
		if err == nil {
			err = takeNPY(target.Addr().Interface().(npyTaker), body)
		}
		if err != nil {
			return inField(f.fields[f.npyField].name, err)
		}
	} else if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) > 0 {
		if err := f.readBody(into, &seen, body); err != nil {
			return err
		}
	}
	return f.complete(seen)
}

func (f *form[T]) readQuery(into *T, seen *given, query string) error {
	if query == "" {
		return nil
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return refusal(http.StatusBadRequest, "the query string is not valid: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, text := range values[name] {
			if err := f.setFromQuery(into, seen, name, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// setFromQuery takes the text of a string as it is, and that of any other field as JSON.
func (f *form[T]) setFromQuery(into *T, seen *given, name, text string) error {
	i, err := f.find([]byte(name))
	if err != nil {
		return err
	}
	value := []byte(text)
	if f.fields[i].schema.Type == huma.TypeString {
		_, err = decode.Text(value)
		value = encode.String(nil, text)
	} else {
		value, err = whole(value)
	}
	if err == nil {
		_, err = f.set(into, seen, i, value)
	}
	return inField(name, err)
}

func (f *form[T]) readBody(into *T, seen *given, body []byte) error {
	end, err := f.readMembers(into, seen, body)
	if err != nil || end < len(body) {
		_, broken := whole(body) // which outranks any fault in a field
		err = cmp.Or(broken, err)
	}
	if _, placed := errors.AsType[*fieldError](err); err != nil && !placed {
		return refusal(http.StatusBadRequest, "the body is not a JSON object: %v", err)
	}
	return err
}

// readObject fills into from a JSON value alone.
func (f *form[T]) readObject(into *T, value []byte) error {
	var seen given
	if _, err := f.readMembers(into, &seen, value); err != nil {
		return err
	}
	return f.complete(seen)
}

func (f *form[T]) readMembers(into *T, seen *given, value []byte) (end int, err error) {
	if value[0] != '{' {
		return 0, decode.Expected("an object", value)
	}
	return decode.Walk(value, func(name, rest []byte) (int, error) {
		i, err := f.find(name)
		if err != nil {
			return 0, err
		}
		length, err := f.set(into, seen, i, rest)
		return length, inField(f.fields[i].name, err)
	})
}

// find returns the place of a field.
func (f *form[T]) find(name []byte) (int, error) {
	for i := range f.fields {
		if f.fields[i].name == string(name) {
			return i, nil
		}
	}
	names := slices.Sorted(maps.Keys(f.schema().Properties))
	return 0, &fieldError{fmt.Sprintf("%.80s", name), "is no field of this request, which has " + strings.Join(names, ", ")}
}

func (f *form[T]) complete(seen given) error {
	for i, field := range f.fields {
		if field.required && seen&(1<<i) == 0 {
			return &fieldError{field.name, "is required"}
		}
	}
	return nil
}

func (f *form[T]) claim(into *T, seen *given, i int) (reflect.Value, error) {
	if *seen&(1<<i) != 0 {
		return reflect.Value{}, errors.New("is given twice")
	}
	*seen |= 1 << i
	return reflect.ValueOf(into).Elem().FieldByIndex(f.fields[i].index), nil
}

// set reads a field from the JSON value that rest starts with, and returns that value's length.
func (f *form[T]) set(into *T, seen *given, i int, rest []byte) (int, error) {
	if rest[0] == 'n' && string(decode.First(rest)) == "null" {
		return len("null"), nil
	}
	target, err := f.claim(into, seen, i)
	if err != nil {
		return 0, err
	}
	if p, ok := target.Addr().Interface().(parser); ok {
		return p.parse(rest)
	}
	length, err := decode.ValueEnd(rest, 0)
	if err != nil {
		return 0, err
	}
	v, err := decode.Scalar(rest[:length])
	if err != nil {
		return 0, err
	}
	return length, f.assign(target, f.fields[i].schema, v)
}

// assign sets target to a scalar, if that fits the schema.
func (f *form[T]) assign(target reflect.Value, schema *huma.Schema, v any) error {
	var result huma.ValidateResult
	if huma.Validate(f.registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, v, &result); len(result.Errors) > 0 {
		detail, _ := errors.AsType[*huma.ErrorDetail](result.Errors[0])
		return errors.New(detail.Message)
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	target.Set(reflect.ValueOf(v).Convert(target.Type()))
	return nil
}
