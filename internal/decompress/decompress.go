package vecfile

import (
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

// decompress returns what in holds, or nil if its first bytes are those of no compression. The reader
// starts no goroutine, so there is nothing to close.
func decompress(in io.Reader, head []byte) (io.Reader, error) {
	switch {
	case hasMagic(head, "\x1f\x8b"):
		members, err := gzip.NewReader(in)
		return unpacked{members, "gzip"}, unpackingError("gzip", err)
	case hasMagic(head, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		frames, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return unpacked{frames, "zstd"}, err
	}
	return nil, nil
}

// unpacked names the compression in a decompressor's errors.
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
