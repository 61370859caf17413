package vecfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/flymem/flymem/internal/raw"
)

// npySink writes a matrix of the vectors as float32 or, if there are none, of the heads as int64.
type npySink struct {
	*spool
	out io.Writer
}

func (s npySink) finish(ctx context.Context) ([]string, error) {
	if err := s.rewind(); err != nil {
		return nil, err
	}
	if s.dim == 0 && s.rows > 0 {
		return besideVectors(nil, len(s.meta) > 0), s.writeHeads(ctx)
	}
	if err := s.writeHeader("<f4", s.dim); err != nil {
		return nil, err
	}
	return besideVectors(s.options.Head, len(s.meta) > 0), s.each(ctx, func(row *heldRow) error {
		_, err := s.out.Write(raw.Bytes(row.vector))
		return err
	})
}

func (s npySink) writeHeads(ctx context.Context) error {
	if err := s.writeHeader("<i8", len(s.head)); err != nil {
		return err
	}
	numbers := make([]int64, len(s.head))
	return s.each(ctx, func(row *heldRow) error {
		for i, value := range row.head {
			if numbers[i] = value.whole; value.kind != heldInt {
				return fmt.Errorf("npy holds only vectors or whole numbers, not the %s %v; use .csv, .jsonl or .parquet", s.head[i].name, value.boxed())
			}
		}
		_, err := s.out.Write(raw.Bytes(numbers))
		return err
	})
}

func (s npySink) writeHeader(descr string, columns int) error {
	return writeNPYHeader(s.out, descr, fmt.Sprintf("%d, %d", s.rows, columns))
}

// writeNPYHeader writes version 1, padded so that the data start at a multiple of 64 bytes.
func writeNPYHeader(out io.Writer, descr, shape string) error {
	const start, alignment = "\x93NUMPY\x01\x00", 64
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(alignment-1)) + "\n"
	_, err := out.Write(append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...))
	return err
}
