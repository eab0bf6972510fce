package nftables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/riposte-irs/riposte/sdk"
)

type executor struct {
	settings settings
	expiries expiries
}

func (e *executor) Apply(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.single(ctx, sdk.Apply, call)
}

func (e *executor) Undo(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.single(ctx, sdk.Undo, call)
}

func (e *executor) Status(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.single(ctx, sdk.Status, call)
}

func (e *executor) single(ctx context.Context, op sdk.Op, call sdk.Call) (sdk.Result, error) {
	call.Op = op
	answer := e.Batch(ctx, []sdk.Call{call})[0]
	return answer.Result, answer.Err
}

// Batch reads the kernel once, runs the calls on that copy and writes the difference.
func (e *executor) Batch(ctx context.Context, calls []sdk.Call) []sdk.Answer {
	answers, entries := make([]sdk.Answer, len(calls)), make([][]entry, len(calls))
	for i, call := range calls {
		entries[i], answers[i].Err = e.settings.entriesOf(call)
	}
	results, err := e.run(ctx, calls, entries)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrExist) {
		// The table was created, changed or deleted, or an element expired, between reading and writing.
		results, err = e.run(ctx, calls, entries)
	}
	if errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("%w (it takes CAP_NET_ADMIN, and CAP_SYS_ADMIN to enter a netns)", err)
	}
	for i := range answers {
		if answers[i].Err != nil {
			continue
		}
		if failure := cmp.Or(err, results[i].Err); failure != nil {
			answers[i].Err = fmt.Errorf("table inet %s: %w", e.settings.Table, failure)
		} else {
			answers[i] = results[i]
		}
	}
	return answers
}

// run returns an answer for each call, which is empty if the call has no entries or anything fails.
func (e *executor) run(ctx context.Context, calls []sdk.Call, entries [][]entry) ([]sdk.Answer, error) {
	empty, all := make([]sdk.Answer, len(calls)), slices.Concat(entries...)
	if len(all) == 0 {
		return empty, nil
	}
	k, err := dial(ctx, &e.settings)
	if err != nil {
		return empty, err
	}
	defer k.conn.CloseLasting() //nolint:errcheck // every write has been acknowledged by then
	d, err := readDraft(&e.settings, k, all)
	if err != nil {
		return empty, err
	}
	results := make([]sdk.Answer, len(calls))
	for i, call := range calls {
		if call.Op == sdk.Apply {
			if results[i].Err = d.admit(); results[i].Err != nil {
				continue
			}
		}
		changed := false
		for _, target := range entries[i] {
			changed = e.edit(d, call, target) || changed
		}
		results[i].Result = d.status(entries[i])
		results[i].Changed = changed
	}
	if err := d.commit(); err != nil {
		return empty, err
	}
	return results, nil
}

func (e *executor) edit(d *draft, call sdk.Call, target entry) (changed bool) {
	key := heldBy{target, digest([]byte(call.Key))}
	switch call.Op {
	case sdk.Apply:
		proposed := never
		if duration := call.Args.Duration("duration"); duration > 0 {
			proposed = d.now.Add(duration)
		}
		until, repeated := e.expiries.of(key, proposed)
		if !call.DryRun {
			e.expiries.remember(key, until)
		}
		return d.apply(target, hold{until, key.tag}, repeated, call.DryRun)
	case sdk.Undo:
		if !call.DryRun {
			e.expiries.forget(key)
		}
		return d.undo(target, call.DryRun)
	default:
		return false
	}
}
