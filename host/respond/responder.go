package respond

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/riposte-irs/riposte/sdk"
)

// DrainTime is how long [Responder.Run] goes on delivering after its context ends.
const DrainTime = 10 * time.Second

// ErrStopped is the error of a request to a responder that no longer runs.
var ErrStopped = errors.New("the responder has stopped")

// Responder runs the loop. It is safe for concurrent use. Its methods need [Responder.Run] to be running, and
// return once what they did is on disk.
type Responder struct {
	loop     *loop
	requests chan request
	stopped  chan struct{}
	flights  *sync.WaitGroup // the batches of the present executors
	sources  map[string]SourceCounts
}

// request is work for the loop's goroutine.
type request struct {
	work func(context.Context) error
	done chan error
}

// New returns a responder that takes up where its store leaves off.
func New(ctx context.Context, config Config, options Options) (*Responder, error) {
	records, err := options.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	l := newLoop(options)
	l.now = wallClock()
	l.started = l.now
	if err := l.restore(ctx, config, records); err != nil {
		return nil, err
	}
	return &Responder{l, make(chan request), make(chan struct{}), new(sync.WaitGroup), map[string]SourceCounts{}}, nil
}

// wallClock has no monotonic reading, which stored times lack and which stands still while a machine sleeps.
func wallClock() time.Time { return time.Now().UTC().Round(0) }

// Run works until the context ends, or the store fails. Calls that are not delivered by then stay in the store.
func (r *Responder) Run(ctx context.Context) error {
	defer close(r.stopped)
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var waiting []request
	var drained <-chan time.Time
	ending := ctx.Done()
	for {
		if err := r.turn(working, waiting); err != nil || drained != nil && !r.busy() {
			return err
		}
		waiting = nil
		select {
		case first := <-r.requests:
			waiting = r.gather(first)
		case <-time.After(time.Until(r.loop.nextDue())):
		case <-ending:
			ending, drained = nil, time.After(DrainTime)
		case <-drained:
			return nil
		}
	}
}

// gather lets the requests that are waiting share one commit.
func (r *Responder) gather(first request) []request {
	waiting := []request{first}
	for len(waiting) < 64 {
		select {
		case next := <-r.requests:
			waiting = append(waiting, next)
		default:
			return waiting
		}
	}
	return waiting
}

func (r *Responder) turn(ctx context.Context, waiting []request) error {
	l := r.loop
	l.now = wallClock()
	results := make([]error, len(waiting))
	for n, w := range waiting {
		results[n] = w.work(ctx)
	}
	l.settle(ctx)
	batches := map[string][]sdk.Call{}
	for name, a := range l.lanes {
		batches[name] = l.board(a)
	}
	err := l.commit(ctx)
	for name, calls := range batches {
		if err == nil && len(calls) > 0 {
			r.fly(ctx, name, calls)
		}
	}
	for n, w := range waiting {
		if err != nil {
			results[n] = fmt.Errorf("%w: %w", ErrStopped, err)
		}
		w.done <- results[n]
	}
	return err
}

func (r *Responder) fly(ctx context.Context, plugin string, calls []sdk.Call) {
	l, executor := r.loop, r.loop.Executors[plugin]
	r.flights.Go(func() {
		var answers []sdk.Answer
		if executor != nil {
			answers = executor.Execute(ctx, calls)
		}
		if len(answers) != len(calls) {
			answers = slices.Repeat([]sdk.Answer{{Err: fmt.Errorf("plugin %s is not configured, or gave no answer", plugin)}}, len(calls))
		}
		// If the loop has stopped, the deliveries are still in the store.
		_ = r.do(ctx, func(context.Context) error {
			l.land(l.lanes[plugin], answers)
			return nil
		})
	})
}

func (r *Responder) busy() bool {
	for _, a := range r.loop.lanes {
		if a.checks = nil; len(a.flying) > 0 {
			return true
		}
	}
	return false
}

// do runs work on the loop's goroutine. Once that has begun, it waits whatever the context says.
func (r *Responder) do(ctx context.Context, work func(context.Context) error) error {
	done := make(chan error, 1)
	select {
	case r.requests <- request{work, done}:
		return <-done
	case <-r.stopped:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Submit takes in alerts. An empty batch makes a source known, so that its silence shows.
func (r *Responder) Submit(ctx context.Context, b Batch) error {
	return r.do(ctx, func(context.Context) error {
		counts := r.sources[b.Source]
		counts.Lines, counts.Alerts, counts.Unreadable = counts.Lines+b.Lines, counts.Alerts+len(b.Alerts), counts.Unreadable+b.Unreadable
		if b.Lines > 0 {
			counts.LastLine = r.loop.now
		}
		r.sources[b.Source] = counts
		r.loop.take(b)
		return nil
	})
}

// Cursor returns that of a source's last batch, or nil.
func (r *Responder) Cursor(ctx context.Context, source string) (cursor json.RawMessage, err error) {
	err = r.do(ctx, func(context.Context) error {
		cursor = r.loop.cursors[source]
		return nil
	})
	return cursor, err
}

// Reload replaces the configuration, or keeps the old one if the new is wrong. It returns when the old
// executors are no longer in use.
func (r *Responder) Reload(ctx context.Context, config Config) error {
	old := new(sync.WaitGroup)
	err := r.do(ctx, func(ctx context.Context) error {
		if err := r.loop.reload(ctx, config); err != nil {
			return err
		}
		r.loop.note(nil, Entry{Event: "reloaded", By: "operator"})
		old, r.flights = r.flights, new(sync.WaitGroup)
		return nil
	})
	old.Wait()
	return err
}
