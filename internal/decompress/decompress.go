// Package decompress reads gzip and zstd, which it knows by their first bytes.
package decompress

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/flymem/flymem/internal/input"
)

// maxZstdWindow is what the zstd program accepts by default, and enough for its --long and --ultra.
const maxZstdWindow = 128 << 20

var errZstdWindow = fmt.Errorf("the zstd window is over %d MiB; decompress the file first", maxZstdWindow>>20)

// NewReader returns what in holds, or nil if head, its first bytes, are those of no compression. The
// reader starts no goroutine, so there is nothing to close.
func NewReader(in io.Reader, head []byte) (io.Reader, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		members, err := gzip.NewReader(in)
		return unpacked{members, "gzip"}, unpackingError("gzip", err)
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		frames, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return unpacked{frames, "zstd"}, err
	}
	return nil, nil
}

// Named returns a reader that names the compression in the errors of a decompressor.
func Named(in io.Reader, compression string) io.Reader { return unpacked{in, compression} }

type unpacked struct {
	in          io.Reader
	compression string
}

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.in.Read(p)
	return n, unpackingError(u.compression, err)
}

func unpackingError(compression string, err error) error {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return input.ErrTruncated
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return errZstdWindow
	}
	return fmt.Errorf("the %s data is damaged: %w", compression, err)
}
