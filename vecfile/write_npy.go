package vecfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flymem/flymem/internal/raw"
)

// npyHeaderSize is what writeNPYHeader takes for any matrix.
const npyHeaderSize = 128

// npySink writes a matrix of the vectors as float32 or, if there are none, of the heads as int64.
// Its header counts the rows, and so is filled in last. That cannot be done in a compressed file,
// whose rows therefore wait in the spool's.
type npySink struct {
	out   io.Writer
	spool *spool

	body      io.Writer // nil until start
	rows, dim int
	hasMeta   bool
	numbers   []int64
}

func (s *npySink) start() error {
	if s.body != nil {
		return nil
	}
	if _, direct := s.out.(io.WriterAt); direct {
		s.body = s.out
		_, err := s.out.Write(make([]byte, npyHeaderSize))
		return err
	}
	if err := s.spool.start(); err != nil {
		return err
	}
	s.body = s.spool.writer
	return nil
}

func (s *npySink) put(head []any, vector []float32, meta map[string]any) error {
	if err := s.start(); err != nil {
		return err
	}
	if s.rows > 0 && len(vector) != s.dim {
		return unequalRows(len(vector), s.dim)
	}
	row := raw.Bytes(vector)
	if len(vector) == 0 {
		if err := s.takeNumbers(head); err != nil {
			return err
		}
		row = raw.Bytes(s.numbers)
	}
	s.rows, s.dim, s.hasMeta = s.rows+1, len(vector), s.hasMeta || len(meta) > 0
	_, err := s.body.Write(row)
	return err
}

func (s *npySink) takeNumbers(head []any) error {
	s.numbers = s.numbers[:0]
	for i, value := range head {
		switch n := value.(type) {
		case int:
			s.numbers = append(s.numbers, int64(n))
		case int64:
			s.numbers = append(s.numbers, n)
		default:
			return fmt.Errorf("npy holds only vectors or whole numbers, not the %s %v; use .csv, .jsonl or .parquet", s.spool.options.Head[i], value)
		}
	}
	return nil
}

func (s *npySink) finish(ctx context.Context) ([]string, error) {
	if err := s.start(); err != nil {
		return nil, err
	}
	descr, columns, leftOut := "<f4", s.dim, besideVectors(s.spool.options.Head, s.hasMeta)
	if s.dim == 0 && s.rows > 0 {
		descr, columns, leftOut = "<i8", len(s.numbers), besideVectors(nil, s.hasMeta)
	}
	shape := fmt.Sprintf("%d, %d", s.rows, columns)
	if file, direct := s.out.(io.WriterAt); direct {
		return leftOut, writeNPYHeader(io.NewOffsetWriter(file, 0), descr, shape)
	}
	if err := writeNPYHeader(s.out, descr, shape); err != nil {
		return nil, err
	}
	return leftOut, s.copySpooled(ctx)
}

func (s *npySink) copySpooled(ctx context.Context) error {
	err := s.spool.rewind()
	for err == nil && ctx.Err() == nil {
		_, err = io.CopyN(s.out, s.spool.file, writeBuffer)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, ctx.Err())
}

// writeNPYHeader writes version 1, padded so that the data start at a multiple of 64 bytes.
func writeNPYHeader(out io.Writer, descr, shape string) error {
	const start, alignment = "\x93NUMPY\x01\x00", 64
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(alignment-1)) + "\n"
	_, err := out.Write(append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...))
	return err
}
