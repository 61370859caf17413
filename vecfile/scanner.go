package vecfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/flymem/flymem/internal/input"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// blockSize is how much text is parsed at a time, and how much is looked at to tell a layout.
	blockSize = 1 << 20
	// maxRecord bounds a line of a table, or a JSON value that is read whole.
	maxRecord = 64 << 20
	// patience is how long a slow pipe is given to add to what has arrived.
	patience = 100 * time.Millisecond
)

var errLongRecord = fmt.Errorf("a line, quoted cell or JSON value is over the limit of %d MiB, or is never closed", maxRecord>>20)

// A piece is the text of one record.
type piece struct {
	text []byte
	line int
}

// A cutter finds the first record in data, and returns its bounds and the bytes used. It uses none
// if the record may not be whole yet, and returns an empty record to skip bytes.
type cutter func(data []byte, atEnd bool) (start, end, used int, err error)

// scanner holds the text that has arrived and has not been cut into records yet.
type scanner struct {
	in, raw *bufio.Reader // the text as UTF-8, and as it is stored
	pipe    bool
	buffer  []byte
	data    []byte // the end of buffer that is still to be cut
	line    int    // of data[0]
	newline byte
	err     error      // what follows data: nil, io.EOF or a failure
	waiting chan error // the outcome of a wait on in that has outlasted patience
}

func newScanner(src *source) (*scanner, error) {
	decoded := transform.NewReader(src.content, unicode.BOMOverride(transform.Nop))
	s := &scanner{in: bufio.NewReader(decoded), raw: src.content, pipe: src.stored == nil, line: 1, newline: '\n'}
	return s, s.extend()
}

func (s *scanner) atEnd() bool { return errors.Is(s.err, io.EOF) }

// extend doubles data, or adds a block if that is more. From a pipe it waits for one byte, and then
// takes what comes within patience.
func (s *scanner) extend() error { return s.fill(patience) }

// fill is extend with a wait of the caller's choosing.
func (s *scanner) fill(wait time.Duration) error {
	if s.err != nil {
		return s.failure()
	}
	if len(s.data) > maxRecord {
		return lineError{s.line, errLongRecord}
	}
	had := len(s.data)
	want := had + max(blockSize, min(had, maxRecord+1-had))
	s.buffer = append(s.buffer[:0], s.data...)
	var deadline <-chan time.Time
	for len(s.buffer) < want && s.err == nil {
		if s.pipe && len(s.buffer) > had {
			if wait == 0 && !s.buffered() {
				break
			}
			if deadline == nil {
				deadline = time.After(wait)
			}
		}
		if !s.await(deadline) {
			break
		}
		s.buffer = slices.Grow(s.buffer, min(want-len(s.buffer), max(len(s.buffer), 4096)))
		var n int
		n, s.err = s.in.Read(s.buffer[len(s.buffer):min(want, cap(s.buffer))])
		s.buffer = s.buffer[:len(s.buffer)+n]
	}
	s.data = s.buffer
	return s.failure()
}

func (s *scanner) failure() error {
	if s.atEnd() {
		return nil
	}
	return s.err
}

// buffered reports whether text has arrived and is not in data yet.
func (s *scanner) buffered() bool {
	return s.waiting == nil && s.in.Buffered()+s.raw.Buffered() > 0
}

// await reports whether in may be read now. A nil deadline never comes.
func (s *scanner) await(deadline <-chan time.Time) bool {
	if s.waiting == nil {
		if deadline == nil || s.buffered() {
			return true
		}
		waiting := make(chan error, 1)
		s.waiting = waiting
		go func() {
			_, err := s.in.Peek(1)
			waiting <- err
		}()
	}
	select {
	case s.err = <-s.waiting:
		s.waiting = nil
		return s.err == nil
	case <-deadline:
		return false
	}
}

// skip drops the first n bytes of data.
func (s *scanner) skip(n int) {
	s.line += bytes.Count(s.data[:n], []byte{s.newline})
	s.data = s.data[n:]
}

// cut takes up to most whole records from data. They are valid until more is read.
func (s *scanner) cut(pieces []piece, next cutter, most int) ([]piece, error) {
	for len(pieces) < most {
		start, end, used, err := next(s.data, s.atEnd())
		if err != nil {
			return pieces, lineError{s.line + bytes.Count(s.data[:start], []byte{s.newline}), err}
		}
		if used == 0 {
			break
		}
		s.skip(start)
		if end > start {
			pieces = append(pieces, piece{s.data[:end-start], s.line})
		}
		s.skip(used - start)
	}
	return pieces, nil
}

// peek is cut, but leaves the records to be cut again.
func (s *scanner) peek(next cutter, most int) ([]piece, error) {
	data, line := s.data, s.line
	defer func() { s.data, s.line = data, line }()
	return s.cut(nil, next, most)
}

// batch takes at least one record, or returns io.EOF. Records may come with an error that follows them.
func (s *scanner) batch(pieces []piece, next cutter, most int) ([]piece, error) {
	for {
		var err error
		if pieces, err = s.cut(pieces[:0], next, most); err != nil || len(pieces) > 0 {
			return pieces, err
		}
		if s.atEnd() {
			return nil, io.EOF
		}
		wait := time.Duration(0)
		if len(s.data) > blockSize { // lest a long record be searched again for each small read
			wait = patience
		}
		if err := s.fill(wait); err != nil {
			return nil, err
		}
	}
}

// findLines sets how a table's lines end, and refuses a first one that is far too long.
func (s *scanner) findLines() error {
	s.newline = '\n'
	if bytes.IndexByte(s.data, '\n') < 0 && bytes.IndexByte(s.data[:max(0, len(s.data)-1)], '\r') >= 0 {
		s.newline = '\r'
	}
	if at := tooManyNumbers(s.data[:min(len(s.data), maxRecord/4)]); at >= 0 {
		return lineError{s.line + bytes.Count(s.data[:at], []byte{s.newline}), errManyColumns}
	}
	return nil
}

// skipTo drops the records above a line.
func (s *scanner) skipTo(line int, next cutter) error {
	for s.line < line {
		_, _, used, err := next(s.data, s.atEnd())
		if used == 0 && err == nil {
			if s.atEnd() {
				return input.ErrTruncated
			}
			err = s.extend()
		}
		if err != nil {
			return err
		}
		s.skip(used)
	}
	return nil
}
