package bulk

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// adviseHuge asks for huge pages under a large slice, which spare it most page faults and TLB misses.
func adviseHuge[T any](s []T) {
	if size := len(s) * int(unsafe.Sizeof(s[0])); size >= 2*hugePage {
		// Only a hint: a kernel that refuses it leaves ordinary pages.
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size), syscall.MADV_HUGEPAGE) //nolint:gosec // the bytes are only named, never read
	}
}
