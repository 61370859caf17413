package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/flymem/flymem/internal/input"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is what the zstd program accepts by default, and enough for its --long and --ultra.
const maxZstdWindow = 128 << 20

// isZstd also knows the skippable frame with which pzstd starts a file.
func isZstd(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) || bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18"))
}

type unzstd struct{ frames *zstd.Decoder }

// newUnzstd starts no goroutine, so there is nothing to close.
func newUnzstd(in io.Reader) (io.Reader, error) {
	frames, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return unzstd{frames}, err
}

func (u unzstd) Read(p []byte) (int, error) {
	n, err := u.frames.Read(p)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, input.ErrTruncated
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, fmt.Errorf("the zstd window is over %d MiB; decompress the file first", maxZstdWindow>>20)
	}
	return n, fmt.Errorf("the zstd data cannot be read: %w", err)
}
