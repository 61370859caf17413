package vecfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"os"
	"slices"

	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/raw"
)

const (
	spoolBuffer = 256 << 10
	// spoolStride is the number of rows between looks at the context.
	spoolStride = 256
)

// spool holds rows on disk until the last is known, and learns what a header must say of them.
// A row is the uint32 size of its values, the values, and the vector. The values are those of the
// head and then, each after the number of its column, those of the metadata.
type spool struct {
	dir     string
	options WriteOptions
	file    *os.File
	writer  *bufio.Writer
	row     []byte

	rows, dim  int
	head, meta []heldColumn // meta is in the order of first appearance
	metaIndex  map[string]int
}

type heldColumn struct {
	name  string
	kinds heldKind
}

// heldRow is a row that comes back from a spool. Its meta has a value, or nothing, for each column.
type heldRow struct {
	head, meta []heldValue
	vector     []float32
}

func (c *heldColumn) append(b []byte, value any) ([]byte, error) {
	kind, err := kindOfValue(c.name, value)
	c.kinds |= kind
	return appendHeld(append(b, byte(kind)), value), err
}

func (s *spool) start() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.CreateTemp(s.dir, ".flymem-rows-*"); err != nil {
		return err
	}
	_ = os.Remove(s.file.Name()) // where an open file can lose its name, not even a crash leaves it behind
	s.writer, s.metaIndex = bufio.NewWriterSize(s.file, spoolBuffer), map[string]int{}
	for _, name := range s.options.Head {
		s.head = append(s.head, heldColumn{name: name})
	}
	return nil
}

func (s *spool) put(head []any, vector []float32, meta map[string]any) (err error) {
	if err := s.start(); err != nil {
		return err
	}
	if s.rows > 0 && len(vector) != s.dim {
		return unequalRows(len(vector), s.dim)
	}
	b := append(s.row[:0], 0, 0, 0, 0)
	for i, value := range head {
		if b, err = s.head[i].append(b, value); err != nil {
			return err
		}
	}
	for name, value := range meta {
		i, known := s.metaIndex[name]
		if !known {
			i, s.meta = len(s.meta), append(s.meta, heldColumn{name: name})
			s.metaIndex[name] = i
		}
		if b, err = s.meta[i].append(binary.AppendVarint(b, int64(i)), value); err != nil {
			return err
		}
	}
	binary.LittleEndian.PutUint32(b, uint32(len(b)-4))
	s.row, s.rows, s.dim = append(b, raw.Bytes(vector)...), s.rows+1, len(vector)
	_, err = s.writer.Write(s.row)
	return err
}

// rewind ends the putting, and sorts meta by name.
func (s *spool) rewind() error {
	if err := s.start(); err != nil {
		return err
	}
	slices.SortFunc(s.meta, func(a, b heldColumn) int { return cmp.Compare(a.name, b.name) })
	if err := s.writer.Flush(); err != nil {
		return err
	}
	_, err := s.file.Seek(0, io.SeekStart)
	return err
}

// each follows rewind. A row is valid only during the call of use.
func (s *spool) each(ctx context.Context, use func(*heldRow) error) error {
	sorted := make([]int, len(s.meta))
	for i, column := range s.meta {
		sorted[s.metaIndex[column.name]] = i
	}
	in, advance := bufio.NewReaderSize(s.file, spoolBuffer), progress.Start(ctx, "writing", s.rows/spoolStride)
	row := &heldRow{make([]heldValue, len(s.head)), make([]heldValue, len(s.meta)), make([]float32, s.dim)}
	for i := range s.rows {
		if (i+1)%spoolStride == 0 {
			if advance(1); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if err := s.read(in, row, sorted); err != nil {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) read(in *bufio.Reader, row *heldRow, sorted []int) error {
	if _, err := io.ReadFull(in, s.row[:4]); err != nil {
		return err
	}
	size := int(binary.LittleEndian.Uint32(s.row[:4]))
	b := s.row[:size+4*s.dim] // which grew to hold the longest row
	if _, err := io.ReadFull(in, b); err != nil {
		return err
	}
	copy(raw.Bytes(row.vector), b[size:])
	values := heldValues(b[:size])
	for i := range row.head {
		values.read(&row.head[i])
	}
	for clear(row.meta); len(values) > 0; {
		values.read(&row.meta[sorted[values.number()]])
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // nothing in it is needed any more
	}
}
