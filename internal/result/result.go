// Package result appends what a Memory answers as JSON, which is the same from the command line
// and from the server.
package result

import (
	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/encode"
)

// Measure appends a distance or a margin, with null for infinity, which JSON lacks.
func Measure(b []byte, v float64) []byte {
	if !encode.Finite(v) {
		return append(b, "null"...)
	}
	return encode.Measure(b, v)
}

// Hit appends one record that a search found.
func Hit(b []byte, hit flymem.Hit) []byte {
	b = encode.String(append(b, `{"id":`...), hit.ID)
	b = Measure(append(b, `,"distance":`...), hit.Distance)
	return append(encode.MetaField(b, hit.Meta), '}')
}

// Hits appends what the query of that name found.
func Hits(b []byte, query string, hits []flymem.Hit) []byte {
	b = encode.String(append(b, `{"query":`...), query)
	b = encode.Array(append(b, `,"hits":`...), hits, Hit)
	return append(b, '}')
}

// Answer appends what the cue of that name recalled.
func Answer(b []byte, cue string, answer flymem.Answer) []byte {
	b = encode.String(append(b, `{"cue":`...), cue)
	b = encode.String(append(b, `,"status":`...), string(answer.Status))
	if answer.ID != "" {
		b = encode.String(append(b, `,"id":`...), answer.ID)
	}
	b = Measure(append(b, `,"distance":`...), answer.Distance)
	b = Measure(append(b, `,"margin":`...), answer.Margin)
	if len(answer.Rivals) > 0 {
		b = encode.Array(append(b, `,"rivals":`...), answer.Rivals, Hit)
	}
	if len(answer.Vector) > 0 {
		b = encode.Vector(append(b, `,"vector":`...), answer.Vector)
	}
	return append(encode.MetaField(b, answer.Meta), '}')
}
