package cluster

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/vfs"
)

// objectSize is how much of a snapshot one object holds, and so how much a failure sends again.
const objectSize = 8 << 20

func (s *snapshot) object(i int) string { return fmt.Sprintf("%s-%d", s.Name, i) }

// upload stores a folder as a snapshot's objects, and counts them in s.
func (c *collection) upload(ctx context.Context, bucket jetstream.ObjectStore, dir string, s *snapshot) error {
	archive, into := io.Pipe()
	defer func() { _ = archive.Close() }() // which ends the writer, and never fails
	go func() {
		writer := tar.NewWriter(into)
		into.CloseWithError(errors.Join(writer.AddFS(os.DirFS(dir)), writer.Close()))
	}()
	var object bytes.Buffer
	for {
		object.Reset()
		if n, err := object.ReadFrom(io.LimitReader(archive, objectSize)); err != nil || n == 0 {
			return err
		}
		_, err := call(ctx, c, bulkWait, func(ctx context.Context) (*jetstream.ObjectInfo, error) {
			meta := jetstream.ObjectMeta{Name: s.object(s.Objects), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(c.pieceSize())}}
			return bucket.Put(ctx, meta, bytes.NewReader(object.Bytes()))
		})
		if err != nil {
			return err
		}
		s.Objects, s.Bytes = s.Objects+1, s.Bytes+int64(object.Len())
	}
}

// download writes a snapshot's files to a new folder, and syncs them.
func (c *collection) download(ctx context.Context, bucket jetstream.ObjectStore, s snapshot, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	archive, into := io.Pipe()
	defer func() { _ = archive.Close() }() // which ends the writer, and never fails
	go func() {
		var err error
		for i := 0; i < s.Objects && err == nil; i++ {
			var data []byte
			if data, err = c.readObject(ctx, bucket, s.object(i)); err == nil {
				_, err = into.Write(data)
			}
		}
		into.CloseWithError(err)
	}()
	for reader := tar.NewReader(archive); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !filepath.IsLocal(header.Name) || filepath.Base(header.Name) != header.Name {
			return fmt.Errorf("%w: it holds a file named %q", flymem.ErrDamaged, header.Name)
		}
		err = format.Replace(vfs.OS, filepath.Join(dir, header.Name), 0o600, func(file io.Writer) error {
			_, err := io.Copy(file, reader)
			return err
		})
		if err != nil {
			return err
		}
	}
}

// readObject gives a replica that lacks the object, or holds it wrong, a while to catch up.
func (c *collection) readObject(ctx context.Context, bucket jetstream.ObjectStore, name string) (data []byte, err error) {
	began := time.Now()
	err = retry(ctx, c.patience, func() (err error) {
		attempt, cancel := context.WithTimeout(ctx, bulkWait)
		defer cancel()
		data, err = bucket.GetBytes(attempt, name)
		if time.Since(began) > bulkWait && (errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrDigestMismatch)) {
			return err
		}
		return fromNATS(err)
	})
	return data, err
}
