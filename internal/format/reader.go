package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/flymem/flymem/internal/raw"
)

// Reader reads the sections of one file, in the order in which they were written. After an error it
// yields nothing, and Err and Close report that error. Errors leave it to the caller to name the file.
// It is not safe for concurrent use.
type Reader struct {
	r       io.Reader
	left    int64
	version int
	sum     uint32
	err     error
}

// NewReader checks that the size bytes of r are a file of this kind, and of no later version than newestVersion.
func NewReader(r io.Reader, size int64, kind string, newestVersion int) *Reader {
	reader := &Reader{r: r, left: size}
	header := make([]byte, min(max(size, 0), int64(headerSize+sumSize)))
	if reader.read(header) {
		reader.err = reader.parseHeader(header, kind, newestVersion)
	}
	return reader
}

func (r *Reader) parseHeader(header []byte, kind string, newestVersion int) error {
	hasMagic := strings.HasPrefix(magic, string(header[:min(len(header), len(magic))]))
	var intact bool
	if len(header) == headerSize+sumSize {
		// Summed with the right magic, a file of ours is recognised even if its own is damaged.
		r.sum = Checksum(Checksum(0, []byte(magic)), header[len(magic):headerSize])
		intact = r.sum == le.Uint32(header[headerSize:])
	}
	if !hasMagic && !intact {
		return fmt.Errorf("%w: not a flymem %s", ErrWrongKind, kind)
	}
	if !hasMagic || !intact {
		return fmt.Errorf("%w: the header is cut short or fails its checksum", ErrDamaged)
	}
	if found := string(bytes.TrimRight(header[len(magic):][:kindSize], "\x00")); found != kind {
		return fmt.Errorf("%w: a flymem %q, not a flymem %q", ErrWrongKind, found, kind)
	}
	r.version = int(le.Uint32(header[len(magic)+kindSize:]))
	if r.version > newestVersion {
		return fmt.Errorf("%w: %s format version %d, and this one reads up to %d", ErrNewerVersion, kind, r.version, newestVersion)
	}
	return nil
}

// Version returns the version that the file was written with.
func (r *Reader) Version() int { return r.version }

// ReadSlice reads one section into memory from raw.MakeHot. It returns nil after an error.
func ReadSlice[T raw.Number](r *Reader) []T {
	var word [lengthSize]byte
	if !r.summed(word[:]) {
		return nil
	}
	length, width := le.Uint64(word[:]), uint64(unsafe.Sizeof(T(0)))
	if length > uint64(r.left) || length%width != 0 {
		r.damaged("a section claims %d bytes of %d-byte numbers, and %d bytes are left", length, width, r.left)
		return nil
	}
	s := raw.MakeHot[T](int(length / width))
	if !r.summed(raw.Bytes(s)) || !r.read(word[:sumSize]) {
		return nil
	}
	if le.Uint32(word[:]) != r.sum {
		r.damaged("a section fails its checksum")
		return nil
	}
	return s
}

// JSON reads one section into v.
func (r *Reader) JSON(v any) {
	if data := ReadSlice[byte](r); r.err == nil {
		if err := json.Unmarshal(data, v); err != nil {
			r.damaged("%v", err)
		}
	}
}

// Err returns the first error so far.
func (r *Reader) Err() error { return r.err }

// Close returns the first error, or ErrDamaged if bytes are left over. It leaves the underlying reader open.
func (r *Reader) Close() error {
	if r.err == nil && r.left > 0 {
		r.damaged("%d bytes follow the last section", r.left)
	}
	return r.err
}

func (r *Reader) summed(data []byte) bool {
	for chunk := range slices.Chunk(data, chunkSize) {
		if !r.read(chunk) {
			break
		}
		r.sum = Checksum(r.sum, chunk)
	}
	return r.err == nil
}

func (r *Reader) read(data []byte) bool {
	if r.err != nil {
		return false
	}
	_, r.err = io.ReadFull(io.LimitReader(r.r, r.left), data)
	if errors.Is(r.err, io.EOF) || errors.Is(r.err, io.ErrUnexpectedEOF) {
		r.damaged("the file is cut short")
	}
	r.left -= int64(len(data))
	return r.err == nil
}

func (r *Reader) damaged(cause string, args ...any) {
	r.err = fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(cause, args...))
}
