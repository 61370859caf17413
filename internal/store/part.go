package store

import (
	"iter"
	"math/bits"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/wire"
)

// Part is a segment, or the log's rows, as one View sees it. It must not be changed, and neither it
// nor a slice from it may be used once the View is released. Methods take a row in [0, Len).
type Part struct {
	// Len counts the rows, and Live those that are not dead.
	Len, Live int
	// Vectors holds Len rows, one after another. Call Verify before trusting one.
	Vectors []float32
	// Dead has bit row%64 of word row/64 set if that row was replaced or deleted.
	// It is nil if none was, and may be shorter than Len needs.
	Dead []uint64
	// Derived is what the Deriver built for this segment, if anything. It is nil for the log's rows.
	Derived any

	dim     int
	rows    rowTable
	segment *segment // nil for the log's rows,
	logIDs  *logIDs  // which have this instead
}

func newLogPart() *Part { return &Part{logIDs: newLogIDs()} }

// NewPart returns vectors as a part that belongs to no store. Its rows have no id or metadata to ask for.
func NewPart(vectors []float32, dim int) *Part {
	return &Part{Len: len(vectors) / dim, Live: len(vectors) / dim, Vectors: vectors, dim: dim}
}

// Add appends a row, as Stored and Vector gave it, to a part that NewPart made with no vectors.
func (p *Part) Add(id []byte, vector []float32, meta []byte) {
	p.rows.add(id, format.Checksum(0, raw.Bytes(vector)), meta)
	p.Vectors, p.Len, p.Live = append(p.Vectors, vector...), p.Len+1, p.Live+1
}

// IsDead reports whether a row was replaced or deleted.
func (p *Part) IsDead(row int) bool { return bitmap(p.Dead).has(row) }

// Vector returns one row of Vectors.
func (p *Part) Vector(row int) []float32 { return p.Vectors[row*p.dim:][:p.dim:p.dim] }

// Verify checks a row's vector against its checksum, unless that has been done before.
func (p *Part) Verify(row int) error {
	g := p.segment
	if g == nil || g.allVerified.Load() {
		return nil
	}
	word, bit := &g.verified[row/64], uint64(1)<<(row%64)
	if word.Load()&bit != 0 {
		return nil
	}
	if err := p.checkVector(row); err != nil {
		return p.blame(row, err)
	}
	word.Or(bit)
	return nil
}

func (p *Part) checkVector(row int) error {
	entry, err := p.rows.entry(row)
	if err == nil && le.Uint32(entry[entryVectorSum:]) != format.Checksum(0, raw.Bytes(p.Vector(row))) {
		err = damaged(p.rows.path, "the vector of row %d fails its checksum", row)
	}
	return err
}

// VerifyAll verifies every row, dead ones too. Once it has passed, it and Verify cost nothing.
func (p *Part) VerifyAll() error {
	if p.segment == nil || p.segment.allVerified.Load() {
		return nil
	}
	for row := range p.Len {
		if err := p.Verify(row); err != nil {
			return err
		}
	}
	p.segment.allVerified.Store(true)
	return nil
}

// ID returns a row's id, in the part's own memory.
func (p *Part) ID(row int) ([]byte, error) { return p.rows.id(row) }

// IDSize returns the length of a row's id, unchecked. It is for sizing a buffer.
func (p *Part) IDSize(row int) int {
	return int(le.Uint16(p.rows.uncheckedEntry(row)[entryIDAndMeta:]))
}

// Stored returns a row's id and encoded metadata, in the part's own memory.
func (p *Part) Stored(row int) (id, meta []byte, err error) {
	r, err := p.rows.row(row)
	return r.id, r.meta, err
}

// Fingerprint returns the checksum of a row's vector, unchecked. Copies of a vector have the same.
func (p *Part) Fingerprint(row int) uint32 {
	return le.Uint32(p.rows.uncheckedEntry(row)[entryVectorSum:])
}

// Describe returns a row's ID, and a new copy of its metadata or nil if it has none.
// A value is a string, bool, int64, float64, time.Time or []string.
func (p *Part) Describe(row int) (id []byte, meta map[string]any, err error) {
	id, err = p.Visit(row, func(name []byte, value any) { meta = withField(meta, name, value) })
	if err != nil {
		return nil, nil, err
	}
	return id, meta, nil
}

// Visit is Describe without the map. It visits the fields in order of name, which is in the part's own memory.
func (p *Part) Visit(row int, visit func(name []byte, value any)) (id []byte, err error) {
	r, err := p.rows.row(row)
	if err == nil && !eachField(r.meta, visit) {
		err = p.malformed(row)
	}
	if err != nil {
		return nil, p.blame(row, err)
	}
	return r.id, nil
}

// Field returns one value of a row's metadata, or nil. A dead row that is damaged has none.
func (p *Part) Field(row int, name string) (value any, err error) {
	r, err := p.rows.row(row)
	if err != nil && p.IsDead(row) {
		return nil, nil
	} else if err != nil {
		return nil, p.blame(row, err)
	}
	d := wire.Decoder{Rest: r.meta}
	for len(d.Rest) > 0 && value == nil {
		if string(d.Text()) == name {
			value = decodeValue(&d)
		} else {
			skipValue(&d)
		}
	}
	if d.Bad {
		return nil, p.blame(row, p.malformed(row))
	}
	return value, nil
}

func (p *Part) malformed(row int) error {
	return damaged(p.rows.path, "the metadata of row %d is malformed", row)
}

// Token names a part's segment. It is 0 for the log's rows.
func (p *Part) Token() uint64 {
	if p.segment == nil {
		return 0
	}
	return p.segment.token
}

// Origin is equal for two parts only if they agree on all the rows that both have, live or dead.
type Origin struct {
	token uint64
	log   *logIDs
}

// Origin names the segment, or the reading of the log, that the part's rows come from.
func (p *Part) Origin() Origin { return Origin{p.Token(), p.logIDs} }

// find returns the live row that has this id, or -1. An error means that it may be one whose id is lost.
func (p *Part) find(id []byte) (row int, err error) {
	switch {
	case p.Live == 0:
		return -1, nil
	case p.segment == nil:
		row = p.logIDs.find(id, p.Len)
	default:
		if row, err = p.segment.ids.find(&p.rows, id); err != nil {
			return p.findByScan(id)
		}
	}
	if row < 0 || p.IsDead(row) {
		return -1, nil
	}
	return row, nil
}

// LiveRows yields the live rows that are not below from.
func (p *Part) LiveRows(from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for row := p.nextLive(from); row < p.Len; row = p.nextLive(row + 1) {
			if !yield(row) {
				return
			}
		}
	}
}

// NthLive returns the live row that has n others before it. n is below Live.
func (p *Part) NthLive(n int) int {
	word := 0
	for ; word < len(p.Dead) && n >= bits.OnesCount64(^p.Dead[word]); word++ {
		n -= bits.OnesCount64(^p.Dead[word])
	}
	if word == len(p.Dead) {
		return 64*word + n
	}
	row := p.nextLive(64 * word)
	for range n {
		row = p.nextLive(row + 1)
	}
	return row
}

// AppendLive appends live rows, from the given one on, until rows holds n. It returns where to go on.
func (p *Part) AppendLive(rows []uint32, from, n int) ([]uint32, int) {
	for from = p.nextLive(from); from < p.Len && len(rows) < n; from = p.nextLive(from + 1) {
		rows = append(rows, uint32(from))
	}
	return rows, from
}

// nextLive returns the first live row that is not below row, or Len.
func (p *Part) nextLive(row int) int {
	for ; row/64 < len(p.Dead); row = row&^63 + 64 {
		if live := ^p.Dead[row/64] >> (row % 64); live != 0 {
			return min(row+bits.TrailingZeros64(live), p.Len)
		}
	}
	return min(row, p.Len)
}

// kill marks a row dead, and reports whether it was live. No View may have the part yet.
func (p *Part) kill(row int) bool {
	if p.IsDead(row) {
		return false
	}
	p.Dead = bitmap(p.Dead).with(row)
	p.Live--
	return true
}
