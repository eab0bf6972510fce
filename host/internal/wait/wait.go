// Package wait holds the two ways in which the goroutines of a fleet wait: for a time, and for each other.
package wait

import (
	"context"
	"time"
)

// Pause sleeps for a time or until the context ends, and reports whether the context has lasted.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Signal wakes whoever waits on a channel with room for one. It never blocks, so signals that nobody has taken count as one.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
