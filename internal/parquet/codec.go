package parquet

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The most that a format can expand by.
const (
	snappyExpansion = 22
	lz4Expansion    = 255
)

// codecs keeps the decompressors that are costly to make.
type codecs struct {
	gzip gzip.Reader
	zstd *zstd.Decoder
}

// decompress returns the size bytes that src holds, in dst's memory if they fit. It allocates only
// what src can fill.
func (c *codecs) decompress(codec format.CompressionCodec, dst, src []byte, size int) ([]byte, error) {
	var stream io.Reader
	var err error
	switch dst = dst[:0]; codec {
	case format.Uncompressed:
		dst = append(dst, src...)
	case format.Snappy:
		if n, err := snappy.DecodedLen(src); err != nil || n != size || size > snappyExpansion*len(src) {
			return nil, errPage
		}
		dst, err = snappy.Decode(slices.Grow(dst, size)[:size], src)
	case format.Lz4Raw:
		if size < 0 || size > lz4Expansion*len(src) {
			return nil, errPage
		}
		var n int
		dst = slices.Grow(dst, size)[:size]
		n, err = lz4.UncompressBlock(src, dst)
		dst = dst[:n]
	case format.Gzip:
		stream, err = &c.gzip, c.gzip.Reset(bytes.NewReader(src))
	case format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(src))
	case format.Zstd:
		if c.zstd == nil {
			// With one thread it starts no goroutine, and so needs no closing.
			if c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxPage/2)); err != nil {
				return nil, err
			}
		}
		stream, err = c.zstd, c.zstd.Reset(bytes.NewReader(src))
	default:
		return nil, fmt.Errorf("the Parquet compression %v is not supported; save the file with snappy or zstd", codec)
	}
	if stream != nil && err == nil {
		buffer := bytes.NewBuffer(dst)
		_, err = buffer.ReadFrom(io.LimitReader(stream, int64(size)+1))
		dst = buffer.Bytes()
	}
	if err != nil || len(dst) != size {
		return nil, errPage
	}
	return dst, nil
}
