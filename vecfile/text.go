package vecfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flymem/flymem/internal/parallel"
)

const (
	// sampleRows is the most rows that are looked at to tell a layout, and fewRows the least, in a
	// file that has them and is not a pipe.
	sampleRows = 1000
	fewRows    = 8
	// batchValues bounds the vectors that are parsed at a time.
	batchValues = 1 << 20
)

// errNeedMore says that a layout cannot be told from the text that has arrived.
var errNeedMore = errors.New("holds no rows")

// openText reads JSON or a table, whichever the text turns out to be.
func openText(src *source) (decoder, error) {
	options := src.options
	options.Format = strings.ToLower(options.Format)
	if err := checkTableOptions(options); err != nil {
		return nil, err
	}
	if options.Transpose {
		options.Expected = nil // they name the rows
	}
	s, err := newScanner(src)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(s.data[:min(len(s.data), headSize)], 0) >= 0 {
		return nil, fmt.Errorf("%w (text must be UTF-8, or UTF-16 with a byte-order mark)", errUnknownFormat)
	}
	for {
		var t *text
		if isJSON(s.data, src.extension(), options.Format) {
			t, err = openJSON(s, src.extension(), options)
		} else {
			t, err = openTable(s, src, options)
		}
		if err == nil {
			t.threads = options.Threads
			if options.Transpose {
				return openTurned(t, src.options.Expected)
			}
			return t, nil
		}
		if !errors.Is(err, errNeedMore) || s.atEnd() {
			return nil, err
		}
		if err := s.extend(); err != nil {
			return nil, err
		}
	}
}

func checkTableOptions(options Options) error {
	if !slices.Contains([]string{"", "yes", "no"}, options.Header) {
		return fmt.Errorf("--header is yes or no, not %s", quote(options.Header))
	}
	if !slices.Contains([]string{"", "point", "comma"}, options.Decimal) {
		return fmt.Errorf("--decimal is point or comma, not %s", quote(options.Decimal))
	}
	return nil
}

// sample returns the first records, or errNeedMore if there are too few to go by.
func (s *scanner) sample(next cutter) ([]piece, error) {
	pieces, err := s.peek(next, sampleRows)
	switch {
	case err != nil && len(pieces) == 0:
		return nil, err
	case err != nil: // met again, with its row, when the records are read
		return pieces, nil
	case len(pieces) == 0, len(pieces) < fewRows && !s.pipe && !s.atEnd() && len(s.data) < maxRecord/4:
		return nil, errNeedMore
	}
	return pieces, nil
}

// text decodes every text format: it cuts a block into records, and parses those in parallel.
type text struct {
	Layout
	scanner *scanner
	cutter  cutter
	// parse fills vector, and returns the rest of a record. It is called concurrently.
	parse   func(text []byte, vector []float32) (Record, error)
	checks  []check
	threads int

	pieces  []piece
	records []Record
	errs    []error
	values  []float32
	taken   int // of pieces
	started bool
	after   error // what follows pieces
}

func (t *text) layout() Layout { return t.Layout }

func (t *text) line() int {
	if t.taken == 0 {
		return 0
	}
	return t.pieces[t.taken-1].line
}

func (t *text) next() (Record, error) {
	for t.taken == len(t.pieces) {
		if errors.Is(t.after, io.EOF) && !t.started {
			return Record{}, errNoRows
		}
		if t.after != nil {
			return Record{}, t.after
		}
		if err := t.refill(); err != nil {
			return Record{}, err
		}
	}
	record, err := t.records[t.taken], t.errs[t.taken]
	t.taken, t.started = t.taken+1, true
	if err != nil {
		return Record{}, lineError{t.line(), err}
	}
	for _, check := range t.checks {
		if err := check(record, t.line()); err != nil {
			return Record{}, lineError{t.line(), err}
		}
	}
	return record, nil
}

func (t *text) refill() error {
	t.pieces, t.after = t.scanner.batch(t.pieces, t.cutter, max(1, min(batchValues/t.Dim, 1<<14)))
	n := len(t.pieces)
	t.taken = 0
	t.records, t.errs = slices.Grow(t.records[:0], n)[:n], slices.Grow(t.errs[:0], n)[:n]
	t.values = slices.Grow(t.values[:0], n*t.Dim)[:n*t.Dim]
	return parallel.For(context.Background(), t.threads, n, max(1, 4096/t.Dim), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			vector := t.values[i*t.Dim : (i+1)*t.Dim : (i+1)*t.Dim]
			t.records[i], t.errs[i] = t.parse(t.pieces[i].text, vector)
			t.records[i].Vector = vector
		}
		return nil
	})
}
