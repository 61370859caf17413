package format

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/flymem/flymem/internal/raw"
)

// Writer writes one file. After an error it does nothing, and Close reports that error.
// It is not safe for concurrent use.
type Writer struct {
	w   io.Writer
	sum uint32
	err error
}

// NewWriter starts a file. Its kind is a name of at most 24 bytes, such as "index".
func NewWriter(w io.Writer, kind string, version int) *Writer {
	if len(kind) > kindSize {
		return &Writer{err: fmt.Errorf("file kind %q is longer than %d bytes", kind, kindSize)}
	}
	header := make([]byte, len(magic)+kindSize, headerSize)
	copy(header, magic+kind)
	writer := &Writer{w: w}
	writer.summed(le.AppendUint32(header, uint32(version)))
	writer.checksum()
	return writer
}

// WriteSlice writes s as one section.
func WriteSlice[T raw.Number](w *Writer, s []T) {
	data := raw.Bytes(s)
	w.summed(le.AppendUint64(nil, uint64(len(data))))
	w.summed(data)
	w.checksum()
}

// JSON writes v as one section.
func (w *Writer) JSON(v any) {
	if w.err != nil {
		return
	}
	var data []byte
	data, w.err = json.Marshal(v)
	WriteSlice(w, data)
}

// Close returns the first error. It leaves the underlying writer open.
func (w *Writer) Close() error { return w.err }

func (w *Writer) summed(data []byte) {
	for chunk := range slices.Chunk(data, chunkSize) {
		w.sum = Checksum(w.sum, chunk)
		w.write(chunk)
	}
}

func (w *Writer) checksum() { w.write(le.AppendUint32(nil, w.sum)) }

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.w.Write(data)
	}
}
