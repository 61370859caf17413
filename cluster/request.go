package cluster

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/wire"
)

// op is what a request asks for. answer.go has each one's reply.
type op string

const (
	opSize          op = "size"
	opCounts        op = "counts"
	opGet           op = "get"
	opRecords       op = "records"
	opUnknownFields op = "unknown fields"
	opSearch        op = "search"
	opGather        op = "gather"
	opSample        op = "sample"
	opSnapshot      op = "snapshot"
)

// A request is sent as: version n | its JSON, as a text | vectors: see appendQuery.
// JSON would change bytes that are not UTF-8, and has no infinity, so text is bytes and floats are bits.
type request struct {
	Op    op       `json:"op"`
	After []uint64 `json:"after"` // for each shard, the entry to have applied first

	Batch     batchID          `json:"batch,omitzero"`
	ID        []byte           `json:"id,omitempty"`
	Where     []byte           `json:"where,omitempty"`
	Params    map[string]param `json:"params,omitempty"`
	K         int              `json:"k,omitempty"`
	Accuracy  uint64           `json:"accuracy,omitempty"`
	Within    *uint64          `json:"within,omitempty"`
	Exact     bool             `json:"exact,omitempty"`
	NoMeta    bool             `json:"no_meta,omitempty"`
	NoVectors bool             `json:"no_vectors,omitempty"`
	Picture   store.Picture    `json:"picture,omitzero"`    // gather for cues of this shape, with damage that is not marked
	Others    bool             `json:"others,omitempty"`    // gather no row that fits its cue exactly
	Allowance int64            `json:"allowance,omitempty"` // the most bytes of metadata to answer with, if there is a limit

	vectors [][]float32
	standIn []byte // if the answer may be partial, what passes for the reply of a shard that is left out
}

func (r *request) encode() ([]byte, error) {
	header, err := json.Marshal(r)
	size := len(header) + 16
	for _, vector := range r.vectors {
		size += vectorSize(vector)
	}
	b := wire.AppendText(wire.AppendCount(make([]byte, 0, size), formatVersion), header)
	for _, vector := range r.vectors {
		b = appendQuery(b, vector)
	}
	return b, err
}

// appendQuery appends a 1 and a text of bytes if all the values are bytes, as pixels are, and
// otherwise a 0 and a text of float32 values.
func appendQuery(b []byte, vector []float32) []byte {
	short := wire.AppendCount(append(b, 1), len(vector))
	for _, value := range vector {
		level := byte(int32(value))
		if math.Float32bits(levels[level]) != math.Float32bits(value) {
			return appendVector(append(b, 0), vector)
		}
		short = append(short, level)
	}
	return short
}

var levels = func() (values [256]float32) {
	for i := range values {
		values[i] = float32(i)
	}
	return values
}()

// readQuery appends a vector's values to buffer, which must be empty.
func readQuery(d *wire.Decoder, buffer []float32) []float32 {
	if d.AtMost(1) == 0 {
		return readVector(d, buffer)
	}
	text := d.Text()
	buffer = slices.Grow(buffer, len(text))[:len(text)]
	for j, level := range text {
		buffer[j] = levels[level]
	}
	return buffer
}

// vectorSize is at least what appendQuery writes.
func vectorSize(vector []float32) int { return 4*len(vector) + 4 }

// decode puts the vectors' values in the memory of buffer.
func (r *request) decode(b []byte, buffer *[]float32) error {
	d := wire.Decoder{Rest: b}
	if d.Unsigned() > formatVersion {
		return fmt.Errorf("the request was %w", flymem.ErrNewerVersion)
	}
	if json.Unmarshal(d.Text(), r) != nil {
		return errMalformed
	}
	// Vectors that do not fit get memory of their own, and the buffer grows for the next request.
	total := 0
	for values := (*buffer)[:0]; len(d.Rest) > 0; values = values[len(values):] {
		values = readQuery(&d, values)
		r.vectors, total = append(r.vectors, values), total+len(values)
	}
	if total > cap(*buffer) {
		*buffer = make([]float32, total)
	}
	if d.Bad {
		return errMalformed
	}
	return nil
}

// filtered returns a request that holds a filter.
func filtered(o op, where string, params map[string]any) (request, error) {
	r := request{Op: o, Where: []byte(where), Params: map[string]param{}}
	if where == "" {
		return r, nil
	}
	for name, value := range params {
		constant, err := filter.Constant(value)
		if err != nil {
			return r, filter.Refuse(fmt.Errorf("$%s: %w", name, err))
		}
		r.Params[name] = toParam(constant)
	}
	return r, nil
}

func (r *request) filter() (where string, params map[string]any) {
	params = make(map[string]any, len(r.Params))
	for name, p := range r.Params {
		params[name] = p.value()
	}
	return string(r.Where), params
}

func searchRequest(options flymem.SearchOptions) (request, error) {
	r, err := filtered(opSearch, options.Where, options.Params)
	r.K, r.Accuracy, r.Exact, r.NoMeta = options.K, math.Float64bits(options.Accuracy), options.Exact, options.NoMeta
	if options.Within != nil {
		r.Within = new(math.Float64bits(*options.Within))
	}
	return r, err
}

func (r *request) searchOptions() flymem.SearchOptions {
	options := flymem.SearchOptions{K: r.K, Accuracy: math.Float64frombits(r.Accuracy), Exact: r.Exact, NoMeta: r.NoMeta}
	if options.Where, options.Params = r.filter(); r.Within != nil {
		options.Within = new(math.Float64frombits(*r.Within))
	}
	return options
}

// replySubject is where a shard's worker replies, given the reply subject of a request.
func replySubject(inbox string, shard int) string { return inbox + "." + strconv.Itoa(shard) }
