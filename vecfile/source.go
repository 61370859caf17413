package vecfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flymem/flymem/internal/decompress"
	"github.com/flymem/flymem/internal/input"
)

const (
	bufferSize = 128 << 10
	headSize   = 16 // enough to recognise any format
)

var errTrailing = errors.New("unexpected bytes follow the last row")

// source is the content of a file: its bytes, decompressed if need be.
type source struct {
	name       string // without the suffix of its compression
	options    Options
	counter    counter
	content    *bufio.Reader
	offset     int64             // bytes of content taken so far
	stored     *io.SectionReader // the file as it is stored; nil for a pipe
	compressed bool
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
	plain, err := decompress.NewReader(s.content, head)
	if plain != nil {
		s.content, s.compressed = bufio.NewReaderSize(plain, bufferSize), true
	}
	return s, err
}

// direct reports whether the content can be read at any place in the stored file.
func (s *source) direct() bool { return s.stored != nil && !s.compressed }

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
		head, _ = s.content.Peek(min(headSize, s.content.Buffered()))
	}
	if err == nil && !isLine(head) { // a short line of text from a pipe is not kept waiting for the next
		head, err = s.content.Peek(headSize)
	}
	if errors.Is(err, io.EOF) {
		return head, nil
	}
	return head, err
}

// isLine reports whether b is ASCII text that ends a line.
func isLine(b []byte) bool {
	isBinary := func(c byte) bool { return c > '~' || c < ' ' && c != '\t' && c != '\r' && c != '\n' }
	return len(b) > 2 && b[len(b)-1] == '\n' && !slices.ContainsFunc(b, isBinary)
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
	if !s.direct() {
		b, err := s.take(n)
		return bytes.NewReader(b), err
	}
	part := io.NewSectionReader(s.stored, s.offset, int64(n))
	s.offset += int64(n)
	s.content.Reset(io.NewSectionReader(s.stored, s.offset, s.stored.Size()-s.offset))
	return part, nil
}

// takeWhole returns all of an untouched source for random access, as a format that keeps its table of
// contents at the end needs. It is read into memory if it is piped or compressed.
func (s *source) takeWhole() (*io.SectionReader, error) {
	if s.direct() {
		return s.stored, s.skip(s.stored.Size())
	}
	content, err := io.ReadAll(s.content)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

// skip drops the next n bytes, unread if the file allows that.
func (s *source) skip(n int64) error {
	if s.direct() {
		_, err := s.takeAt(int(n))
		return err
	}
	dropped, err := io.CopyN(io.Discard, s.content, n)
	s.offset += dropped
	return input.Truncation(err)
}

// expect compares a header's claim that n bytes remain with the length of the file. It fails if
// that rules the claim out, and reports whether it leaves room for the claim. A compressed file
// rules nothing out.
func (s *source) expect(n int64) (confirmed bool, err error) {
	if !s.direct() {
		return s.stored != nil, nil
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
