// Package format writes and reads the versioned, checksummed files in which flymem saves things,
// and replaces files atomically.
//
// A file is a header and then sections, whose number and meaning depend on its kind:
//
//	header   "flymem\r\n" | kind, 24 bytes padded with zeros | version u32 | checksum u32
//	section  length u64 | that many bytes | checksum u32
//
// Numbers are little-endian. Each checksum is the CRC-32C of all earlier bytes of the file but the
// other checksums, so a section that is out of place fails like one that is damaged.
package format

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

var (
	// ErrDamaged means that saved bytes are missing or are not those that were written.
	ErrDamaged = errors.New("damaged")
	// ErrNewerVersion means that a later release of flymem wrote the file.
	ErrNewerVersion = errors.New("written by a newer flymem")
	// ErrWrongKind means that the file is not flymem's, or holds something else than was asked for.
	ErrWrongKind = errors.New("wrong kind of file")
)

const (
	magic      = "flymem\r\n"
	kindSize   = 24
	headerSize = len(magic) + kindSize + 4
	lengthSize = 8
	sumSize    = 4
	// chunkSize is how much is checksummed at a time, so that it is still in the cache when it is copied.
	chunkSize = 256 << 10
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Checksum extends sum, the CRC-32C of some bytes or 0 for none, over data.
func Checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, castagnoli, data) }
