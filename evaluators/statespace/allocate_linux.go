package statespace

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// allocate makes a slice, and asks for huge pages under a large one. They spare the exploration most
// of its page faults and TLB misses.
func allocate[T any](n int) []T {
	s := make([]T, n)
	if size := n * int(unsafe.Sizeof(s[0])); size >= 2*hugePage {
		// Only a hint: a kernel that refuses it leaves ordinary pages.
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size), syscall.MADV_HUGEPAGE) //nolint:gosec // the bytes are only named, never read
	}
	return s
}
