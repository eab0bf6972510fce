//go:build !linux

package statespace

func allocate[T any](n int) []T { return make([]T, n) }
