package vecfile

import (
	"context"
	"io"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	saved "github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/vfs"
)

// replace makes path hold all that write produces, compressed as its name says, or else leaves it
// as it was. dir is the folder of the file itself, where path is a link.
func replace(ctx context.Context, path string, write func(out io.Writer, dir string) error) error {
	target, perm, err := saved.Target(path)
	if err != nil {
		return errorAt(path, NoRow, err)
	}
	return saved.Replace(vfs.OS, target, perm, func(file io.Writer) error {
		out, err := compressTo(file, path)
		if err != nil {
			return err
		}
		if err := write(out, filepath.Dir(target)); err != nil {
			_ = out.Close() // which ends a compressor's goroutines
			return err
		}
		if err := out.Close(); err != nil {
			return errorAt(path, NoRow, err)
		}
		return ctx.Err()
	})
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }

func compressTo(file io.Writer, path string) (io.WriteCloser, error) {
	switch _, compression := splitCompression(path); compression {
	case ".gz":
		return gzip.NewWriterLevel(file, gzip.BestSpeed)
	case ".zst":
		return zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true))
	}
	return uncompressed{file}, nil
}
