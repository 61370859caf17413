package vecfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/flymem/flymem/internal/input"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

const (
	gzipMagic = "\x1f\x8b"
	// maxExpansion is the most that deflate can achieve: a run of 258 bytes from two bits.
	maxExpansion = 1032
)

var (
	errGzipChecksum = errors.New("the gzip checksum does not match, so the file is damaged")
	errGzipDamaged  = errors.New("the gzip data is damaged")
	errGzipTrailing = errors.New("unexpected bytes follow the gzip data")
)

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte(gzipMagic)) }

// gunzip decompresses one gzip member after another. It steps between them itself because
// gzip.Reader reports stray bytes after the last as a truncated or damaged file.
type gunzip struct {
	in       *bufio.Reader
	member   gzip.Reader
	inMember bool
	err      error
}

func (g *gunzip) Read(p []byte) (n int, _ error) {
	for n == 0 && len(p) > 0 && g.err == nil {
		if !g.inMember {
			g.err = g.startMember()
			continue
		}
		var err error
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.inMember = false
		} else {
			g.err = gzipCause(err)
		}
	}
	return n, g.err
}

// startMember returns io.EOF if the file ends instead.
func (g *gunzip) startMember() error {
	head, err := g.in.Peek(len(gzipMagic))
	if len(head) == 0 {
		return err
	}
	if !isGzip(head) {
		return errGzipTrailing
	}
	if err := g.member.Reset(g.in); err != nil {
		return gzipCause(err)
	}
	g.member.Multistream(false)
	g.inMember = true
	return nil
}

func gzipCause(err error) error {
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, gzip.ErrHeader) {
		return errGzipDamaged
	}
	if errors.Is(err, gzip.ErrChecksum) {
		return errGzipChecksum
	}
	return input.Truncation(err)
}

// gzipHolds fails if file is too short to decompress to n bytes, and reports whether it ends with
// that length, as a sound file of one member does.
func gzipHolds(file *io.SectionReader, n int64) (bool, error) {
	if n/maxExpansion > file.Size() {
		return false, fmt.Errorf("%w: %d bytes of gzip cannot hold %d", input.ErrTruncated, file.Size(), n)
	}
	var length [4]byte
	if _, err := file.ReadAt(length[:], file.Size()-int64(len(length))); err != nil {
		return false, input.Truncation(err)
	}
	return binary.LittleEndian.Uint32(length[:]) == uint32(n), nil
}
