package raw

import "golang.org/x/sys/unix"

const hasHugePages = true

// adviseHugePages asks for huge pages under b, which must hold only zeros.
func adviseHugePages(b []byte) {
	if unix.Madvise(b, unix.MADV_HUGEPAGE) == nil {
		// Memory that the Go heap reuses has small pages already. Dropped, it comes back huge.
		_ = unix.Madvise(b, unix.MADV_DONTNEED)
	}
}
