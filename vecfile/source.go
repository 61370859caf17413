package vecfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flymem/flymem/internal/input"
)

const (
	bufferSize = 128 << 10
	headSize   = 16 // enough to recognise any format
)

var (
	errTrailing = errors.New("unexpected bytes follow the last row")
)

var shortLine = regexp.MustCompile(`^[[:print:]\t\r\n]{2,}\n$`)

// source is the content of a file: its bytes, decompressed if need be.
type source struct {
	name       string // without the suffix of its compression
	options    Options
	counter    counter
	content    *bufio.Reader
	offset     int64             // bytes of content taken so far
	stored     *io.SectionReader // the file as it is stored; nil for a pipe
	compressed bool
	gzipped    bool
	long       bytes.Buffer // the last take, if it outgrew content's buffer
}

// counter counts the bytes that pass through it.
type counter struct {
	in io.Reader
	n  atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.n.Add(int64(n))
	return n, err
}

func newSource(name string, in io.Reader, options Options) (*source, error) {
	stored, err := section(in)
	if err != nil {
		return nil, err
	}
	options.Columns, options.Expected = slices.Clone(options.Columns), slices.Clone(options.Expected)
	s := &source{name: name, options: options, counter: counter{in: in}, stored: stored}
	size := int64(bufferSize)
	if stored != nil {
		size = min(size, stored.Size()+headSize) // clearing a whole buffer takes longer than reading one row
	}
	s.content = bufio.NewReaderSize(&s.counter, int(size))
	if slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, s.extension()) {
		s.name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	head, err := s.head()
	if err != nil {
		return nil, err
	}
	var plain io.Reader
	switch {
	case isGzip(head):
		plain, s.gzipped = &gunzip{in: s.content}, true
	case isZstd(head):
		plain, err = newUnzstd(s.content)
	default:
		return s, nil
	}
	s.content, s.compressed = bufio.NewReaderSize(plain, bufferSize), true
	return s, err
}

// extension returns that of the name, in lower case and with its dot.
func (s *source) extension() string { return strings.ToLower(filepath.Ext(s.name)) }

// section returns the unread part of in for random access, or nil if in does not allow that.
func section(in io.Reader) (*io.SectionReader, error) {
	file, ok := in.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil, nil
	}
	start, startErr := file.Seek(0, io.SeekCurrent)
	end, endErr := file.Seek(0, io.SeekEnd)
	if seeks := startErr == nil && endErr == nil && end > start; !seeks {
		return nil, nil
	}
	_, err := file.Seek(start, io.SeekStart)
	return io.NewSectionReader(file, start, end-start), err
}

// head returns the next few bytes, as far as there are any, and leaves them to be taken.
func (s *source) head() ([]byte, error) {
	head, err := s.content.Peek(1)
	if err == nil {
		// A short line of text from a pipe is not kept waiting for the next.
		if head, _ = s.content.Peek(min(headSize, s.content.Buffered())); !shortLine.Match(head) {
			head, err = s.content.Peek(headSize)
		}
	}
	if errors.Is(err, io.EOF) {
		return head, nil
	}
	return head, err
}

// take returns the next n bytes, which are valid until the next call. It allocates only as bytes
// arrive, so n may come from a header that lies.
func (s *source) take(n int) (b []byte, err error) {
	if n <= s.content.Size() {
		if b, err = s.content.Peek(n); err == nil {
			_, err = s.content.Discard(n)
		}
	} else {
		s.long.Reset()
		_, err = io.CopyN(&s.long, s.content, int64(n))
		b = s.long.Bytes()
	}
	s.offset += int64(len(b))
	return b, input.Truncation(err)
}

// takeAt returns the next n bytes for random access. They are read into memory unless the stored
// file holds them as they are.
func (s *source) takeAt(n int) (io.ReaderAt, error) {
	if s.stored == nil || s.compressed {
		b, err := s.take(n)
		return bytes.NewReader(b), err
	}
	part := io.NewSectionReader(s.stored, s.offset, int64(n))
	s.offset += int64(n)
	s.content.Reset(io.NewSectionReader(s.stored, s.offset, s.stored.Size()-s.offset))
	return part, nil
}

// expect compares a header's claim that n bytes remain with the length of the file. It fails if
// that rules the claim out, and reports whether it bears the claim out.
func (s *source) expect(n int64) (confirmed bool, err error) {
	if s.stored == nil || s.compressed && !s.gzipped {
		return false, nil
	}
	if s.gzipped {
		return gzipHolds(s.stored, s.offset+n)
	}
	switch left := s.stored.Size() - s.offset; {
	case left < n:
		return false, fmt.Errorf("%w: it holds %d of %d bytes", input.ErrTruncated, left, n)
	case left > n:
		return false, fmt.Errorf("%w: it holds %d bytes, not %d", errTrailing, left, n)
	}
	return true, nil
}

// end checks that no content is left.
func (s *source) end() error {
	rest, err := s.head()
	if len(rest) > 0 {
		return errTrailing
	}
	return err
}
