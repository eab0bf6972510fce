package host

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"
)

// DefaultBudget is the time that planning may take if it is free to search, and the options set none.
const DefaultBudget = 10 * time.Second

// ErrBudget reports that exact planning needs more than [Options.Budget].
var ErrBudget = errors.New("the time budget ran out")

// clock shares out a time budget.
type clock struct{ end time.Time }

func newClock(budget time.Duration) clock {
	return clock{time.Now().Add(cmp.Or(budget, DefaultBudget))}
}

// share is that part of the time that is left.
func (c clock) share(part float64) time.Duration {
	return max(1, time.Duration(part*float64(time.Until(c.end))))
}

// within runs work for a share of the time that is left, and returns ErrBudget if that was too short.
func (c clock) within(ctx context.Context, part float64, work func(context.Context) error) error {
	limited, cancel := withTimeout(ctx, c.share(part))
	defer cancel()
	err := work(limited)
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(ctx.Err(), ErrBudget)
	}
	return err
}

// withTimeout also holds in WebAssembly.
func withTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	limited, cancel := context.WithTimeout(ctx, d)
	if end, _ := limited.Deadline(); runtime.GOARCH == "wasm" {
		return polled{limited, end}, cancel
	}
	return limited, cancel
}

// polled reads the clock whenever it is asked. WebAssembly has one thread and no preemption, so a timer
// cannot fire while a solver computes.
type polled struct {
	context.Context
	end time.Time
}

func (p polled) Err() error {
	err := p.Context.Err()
	if err == nil && time.Until(p.end) <= 0 {
		return context.DeadlineExceeded
	}
	return err
}
