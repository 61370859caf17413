package vfs

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk begin on what was written to f. It does not wait, and leaves any error for Sync.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
