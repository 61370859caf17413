package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/vfs"
)

// Snapshot describes a copy of a shard's store in NATS, which has been read back and checked.
type Snapshot struct {
	// Entry is the last of the log that it covers, or 0 for a shard that has no snapshot.
	Entry uint64 `json:"entry"`
	Bytes int64  `json:"bytes"`
}

// snapshot is a Snapshot as the registry has it.
type snapshot struct {
	Snapshot
	Version int    `json:"version"`
	Name    string `json:"name"` // SHARD-ENTRY-RANDOM; its objects are NAME-0, NAME-1 and so on
	Objects int    `json:"objects"`
	Needs   uint64 `json:"needs"` // the first entry that the log must keep for it
}

// Snapshot has a worker of each shard store a copy of that shard in NATS, read it back and check
// it, and only then trim the log behind it and remove older ones. Reads and writes go on meanwhile.
// Nothing else ever trims a log. It takes one shard at a time, and returns the snapshot of each.
func (c *Client) Snapshot(ctx context.Context) ([]Snapshot, error) {
	snapshots := make([]Snapshot, c.shards)
	for shard := range snapshots {
		var err error
		if snapshots[shard], err = askFor[Snapshot](ctx, c, shard, request{Op: opSnapshot}); err != nil {
			return nil, err
		}
	}
	return snapshots, nil
}

func snapshotKey(shard int) string { return "snapshot." + strconv.Itoa(shard) }

func (c *collection) latestSnapshot(ctx context.Context, shard int) (s snapshot, revision uint64, err error) {
	if revision, err = c.lookUp(ctx, snapshotKey(shard), &s); err == nil && s.Version > formatVersion {
		err = fmt.Errorf("the snapshot was %w", flymem.ErrNewerVersion)
	}
	return s, revision, err
}

// inScratch calls use with an empty folder and the bucket of snapshots.
func (w *worker) inScratch(ctx context.Context, use func(scratch string, bucket jetstream.ObjectStore) error) error {
	w.snapshotting.Lock()
	defer w.snapshotting.Unlock()
	bucket, err := call(ctx, w.collection, answerWait, func(ctx context.Context) (jetstream.ObjectStore, error) {
		return w.js.ObjectStore(ctx, w.bucketName())
	})
	scratch := filepath.Join(w.dir, scratchName)
	if err = cmp.Or(err, os.Mkdir(scratch, 0o700)); err == nil {
		err = use(scratch, bucket)
	}
	return cmp.Or(err, os.RemoveAll(scratch))
}

// snapshot is safe to interrupt, to repeat, and to run on several workers at once.
func (w *worker) snapshot(ctx context.Context) (latest snapshot, err error) {
	err = w.inScratch(ctx, func(scratch string, bucket jetstream.ObjectStore) error {
		l, err := storedLedger(seam.Store(w.memory), w.logName(w.shard))
		if err != nil {
			return err
		}
		var revision uint64
		var made *snapshot
		for {
			if latest, revision, err = w.latestSnapshot(ctx, w.shard); err != nil {
				return err
			}
			if made == nil && latest.Entry < l.applied {
				if made, err = w.makeSnapshot(ctx, scratch, bucket); err != nil {
					return err
				}
			} else if made == nil || latest.Entry >= made.Entry {
				return w.trim(ctx, bucket, latest)
			} else if err := w.offer(ctx, snapshotKey(w.shard), revision, made); err != nil {
				return err
			}
		}
	})
	return latest, err
}

// makeSnapshot stores a copy, and then restores it, to be sure that it can be.
func (w *worker) makeSnapshot(ctx context.Context, scratch string, bucket jetstream.ObjectStore) (*snapshot, error) {
	dir := filepath.Join(scratch, storeName)
	if err := w.memory.Backup(ctx, dir); err != nil {
		return nil, err
	}
	l, err := w.ledgerIn(dir)
	if err != nil {
		return nil, err
	}
	s := &snapshot{Snapshot: Snapshot{Entry: l.applied}, Version: formatVersion, Needs: l.needed()}
	s.Name = fmt.Sprintf("%d-%d-%s", w.shard, s.Entry, rand.Text()[:10])
	if err := w.upload(ctx, bucket, dir, s); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := w.fetch(ctx, bucket, *s, dir); err != nil {
		return nil, err
	}
	w.logger.Info("stored a snapshot", "entry", s.Entry, "bytes", s.Bytes)
	return s, nil
}

func (w *worker) ledgerIn(dir string) (*ledger, error) {
	s, err := store.Open(dir, store.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	l, err := storedLedger(s, w.logName(w.shard))
	return l, cmp.Or(err, s.Close())
}

// fetch writes a snapshot to a new folder, and checks every byte of it.
func (w *worker) fetch(ctx context.Context, bucket jetstream.ObjectStore, s snapshot, dir string) error {
	if err := w.download(ctx, bucket, s, dir); err != nil {
		return fmt.Errorf("snapshot %s: %w", s.Name, err)
	}
	if _, err := flymem.Check(ctx, dir); err != nil {
		return fmt.Errorf("snapshot %s: %w", s.Name, err)
	}
	l, err := w.ledgerIn(dir)
	if err == nil && l.applied != s.Entry {
		err = fmt.Errorf("snapshot %s is %w: it ends at entry %d", s.Name, flymem.ErrDamaged, l.applied)
	}
	return err
}

// trim removes the entries, and the other snapshots, that a verified one has made needless.
func (w *worker) trim(ctx context.Context, bucket jetstream.ObjectStore, s snapshot) error {
	if s.Needs == 0 { // there is none; and to NATS, purging up to 0 means everything
		return nil
	}
	objects, err := call(ctx, w.collection, bulkWait, func(ctx context.Context) ([]*jetstream.ObjectInfo, error) {
		if err := w.log.Purge(ctx, jetstream.WithPurgeSequence(s.Needs)); err != nil {
			return nil, err
		}
		return bucket.List(ctx)
	})
	for _, object := range objects {
		var shard int
		var entry uint64
		if n, _ := fmt.Sscanf(object.Name, "%d-%d-", &shard, &entry); n < 2 || shard != w.shard || entry > s.Entry || strings.HasPrefix(object.Name, s.Name) {
			continue
		}
		_, err := call(ctx, w.collection, bulkWait, func(ctx context.Context) (any, error) {
			if err := bucket.Delete(ctx, object.Name); !errors.Is(err, jetstream.ErrObjectNotFound) {
				return nil, err
			}
			return nil, nil
		})
		if err != nil {
			return err
		}
	}
	return err
}

// restore replaces the worker's store with the latest snapshot, if that gets it past a gap.
func (w *worker) restore(ctx context.Context, gap *gapError) error {
	s, _, err := w.latestSnapshot(ctx, w.shard)
	if err != nil {
		return err
	}
	if s.Entry <= gap.applied {
		return gap
	}
	w.logger.Info("restoring a snapshot", "entry", s.Entry, "bytes", s.Bytes)
	err = w.inScratch(ctx, func(scratch string, bucket jetstream.ObjectStore) error {
		fresh, current := filepath.Join(scratch, storeName), filepath.Join(w.dir, storeName)
		if err := w.fetch(ctx, bucket, s, fresh); err != nil {
			return err
		}
		// A crash between the renames leaves no store, and the worker starts again from nothing.
		if err := w.memory.Close(); err != nil {
			return err
		}
		if err := os.Rename(current, filepath.Join(scratch, "old")); err != nil {
			return err
		}
		if err := os.Rename(fresh, current); err != nil {
			return err
		}
		memory, err := flymem.Open(current, w.options)
		if err == nil {
			w.memory = memory
		}
		return errors.Join(err, vfs.OS.SyncDir(w.dir))
	})
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		if newer, _, _ := w.latestSnapshot(ctx, w.shard); newer.Entry > s.Entry {
			return nil // it was replaced meanwhile, and the same gap will lead to the newer one
		}
	}
	return err
}
