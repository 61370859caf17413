package vecfile

import (
	"context"
	"io"

	"github.com/flymem/flymem/internal/encode"
)

// jsonSink writes an object on each line, which in a .json file are the items of an array.
type jsonSink struct {
	out     io.Writer
	head    []string
	array   bool
	started bool
	object  []byte
}

func (s *jsonSink) put(head []any, vector []float32, meta map[string]any) error {
	b := append(s.object[:0], '{')
	for i, value := range head {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(encode.String(b, s.head[i]), ':')
		if v, ok := value.(float64); ok && encode.Finite(v) {
			b = encode.Measure(b, v)
		} else {
			b = encode.Value(b, value)
		}
	}
	if len(vector) > 0 {
		b = encode.Vector(append(b, `,"vector":`...), vector)
	}
	for name, value := range meta {
		if _, err := kindOfValue(name, value); err != nil {
			return err
		}
	}
	s.object = append(encode.MetaField(b, meta), '}')
	return s.putObject(s.object)
}

func (s *jsonSink) putObject(object []byte) error {
	before := "\n"
	switch {
	case s.array && s.started:
		before = ",\n"
	case s.array:
		before = "[\n"
	case !s.started:
		before = ""
	}
	s.started = true
	if _, err := io.WriteString(s.out, before); err != nil {
		return err
	}
	_, err := s.out.Write(object)
	return err
}

func (s *jsonSink) finish(context.Context) (_ []string, err error) {
	switch {
	case s.array && s.started:
		_, err = io.WriteString(s.out, "\n]\n")
	case s.array:
		_, err = io.WriteString(s.out, "[]\n")
	case s.started:
		_, err = io.WriteString(s.out, "\n")
	}
	return nil, err
}
