package store

import (
	"bytes"
	"math/bits"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
)

const (
	bucketSize    = 64
	bucketSlots   = 12
	bucketSum     = bucketSize - 4 // the checksum's offset
	rowsPerBucket = 9
)

// idTable is a hash table from an id to its last row in a rowTable.
type idTable struct {
	buckets []byte
	token   uint64
	sealed  bool // the buckets have their checksums
}

func idTableSize(rows int) int { return (rows/rowsPerBucket + 1) * bucketSize }

func newIDTable(token uint64, rows int) idTable {
	return idTable{buckets: raw.Make[byte](idTableSize(rows)), token: token}
}

// hashID is 64-bit FNV-1a started from the token, and then MurmurHash3's finaliser. An id's bucket is
// the high word of hash × the number of buckets. Its tag is the hash's low byte, or 1 if that is 0.
func hashID(token uint64, id []byte) uint64 {
	h := token
	for _, c := range id {
		h = (h ^ uint64(c)) * 0x100000001b3
	}
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}

// slot is where an id is, or would go.
type slot struct {
	bucket *[bucketSize]byte
	index  int
	tag    byte
}

// row returns -1 if the slot is free.
func (s slot) row() int {
	if s.bucket[s.index] == 0 {
		return -1
	}
	return int(le.Uint32(s.bucket[bucketSlots+4*s.index:]))
}

func (s slot) set(row int) {
	s.bucket[s.index] = s.tag
	le.PutUint32(s.bucket[bucketSlots+4*s.index:], uint32(row))
}

func (t *idTable) bucket(rows *rowTable, number int) (*[bucketSize]byte, error) {
	bucket := (*[bucketSize]byte)(t.buckets[number*bucketSize:])
	if t.sealed && le.Uint32(bucket[bucketSum:]) != format.Checksum(uint32(number), bucket[:bucketSum]) {
		return bucket, damaged(rows.path, "bucket %d of the id table fails its checksum", number)
	}
	return bucket, nil
}

// probe returns the slot of an id. If it stops at a row whose id is damaged, that row's slot comes with the error.
func (t *idTable) probe(rows *rowTable, id []byte) (slot, error) {
	hash, count := hashID(t.token, id), len(t.buckets)/bucketSize
	home, _ := bits.Mul64(hash, uint64(count))
	s := slot{tag: max(byte(hash), 1)}
	for step := range count {
		number := (int(home) + step) % count
		var err error
		if s.bucket, err = t.bucket(rows, number); err != nil {
			return s, err
		}
		for index, tag := range s.bucket[:bucketSlots] {
			if tag != 0 && tag != s.tag {
				continue
			}
			s.index = index
			if tag == 0 {
				return s, nil
			}
			if s.row() >= rows.len() {
				return s, damaged(rows.path, "the id table names row %d of %d", s.row(), rows.len())
			}
			if found, err := rows.id(s.row()); err != nil || bytes.Equal(found, id) {
				return s, err
			}
		}
	}
	return s, damaged(rows.path, "the id table has no free slot")
}

// find returns the last row that has this id, or -1.
func (t *idTable) find(rows *rowTable, id []byte) (int, error) {
	s, err := t.probe(rows, id)
	if err != nil {
		return -1, err
	}
	return s.row(), nil
}

// seal gives the buckets their checksums.
func (t *idTable) seal() {
	for number := range len(t.buckets) / bucketSize {
		bucket := t.buckets[number*bucketSize:]
		le.PutUint32(bucket[bucketSum:], format.Checksum(uint32(number), bucket[:bucketSum]))
	}
}
