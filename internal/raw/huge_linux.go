package raw

import "golang.org/x/sys/unix"

const hugePage = 2 << 20

// adviseHugePages asks for huge pages under b, which must hold only zeros.
func adviseHugePages(b []byte) {
	b = aligned(b, hugePage)
	b = b[:len(b)&^(hugePage-1)]
	if len(b) > 0 && unix.Madvise(b, unix.MADV_HUGEPAGE) == nil {
		// Memory that the Go heap reuses has small pages already. Dropped, it comes back huge.
		_ = unix.Madvise(b, unix.MADV_DONTNEED)
	}
}
