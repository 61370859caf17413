package vecfile

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	saved "github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/vfs"
)

const writeBuffer = 256 << 10

// replace makes path hold all that write produces, compressed as its name says, or else leaves it
// as it was. dir is the folder of the file itself, where path is a link.
func replace(ctx context.Context, path string, write func(out io.Writer, dir string) error) error {
	target, perm, err := saved.Target(path)
	if err != nil {
		return errorAt(path, NoRow, err)
	}
	return saved.ReplaceFile(vfs.OS, target, perm, func(file vfs.File) error {
		buffer := bufio.NewWriterSize(file, writeBuffer)
		out, err := compressTo(uncompressed{buffer, file.(io.WriterAt)}, path)
		if err != nil {
			return err
		}
		if err := write(out, filepath.Dir(target)); err != nil {
			_ = out.Close() // which ends a compressor's goroutines
			return err
		}
		if err := cmp.Or(out.Close(), buffer.Flush()); err != nil {
			return errorAt(path, NoRow, err)
		}
		return ctx.Err()
	})
}

// uncompressed is a buffered file, in which what has been written can be changed.
type uncompressed struct {
	*bufio.Writer
	file io.WriterAt
}

func (u uncompressed) WriteAt(p []byte, offset int64) (int, error) {
	if err := u.Flush(); err != nil {
		return 0, err
	}
	return u.file.WriteAt(p, offset)
}

func (uncompressed) Close() error { return nil }

func compressTo(file uncompressed, path string) (io.WriteCloser, error) {
	switch _, compression := splitCompression(path); compression {
	case ".gz":
		return gzip.NewWriterLevel(file, gzip.BestSpeed)
	case ".zst":
		return zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true))
	}
	return file, nil
}
