// Package webhook is the executor that hands each call to an HTTP endpoint. It builds for both runtimes.
package webhook

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/riposte-irs/riposte/sdk"
	"github.com/riposte-irs/riposte/sdk/web"
)

// New returns the executor. Its settings define its actions.
func New() sdk.Executor { return &executor{client: web.Client()} }

type executor struct {
	client  *http.Client
	actions map[string]*action
	// The keys whose latest delivered call was an apply, and those whose latest was an undo.
	applied, undone sdk.Keys
}

func (e *executor) Configure(text sdk.Settings) (err error) {
	e.actions, err = readActions(text)
	return err
}

func (e *executor) Describe() sdk.Info {
	info := sdk.Info{Name: "webhook", Description: "Posts the actions that its settings define to HTTP endpoints"}
	for _, name := range slices.Sorted(maps.Keys(e.actions)) {
		a := e.actions[name]
		info.Actions = append(info.Actions,
			sdk.Action{Name: name, Description: a.Description, Params: a.Params, Reversible: a.Reversible, Outcomes: a.Outcomes})
	}
	return info
}

func (e *executor) Apply(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.deliver(ctx, sdk.Apply, call)
}

func (e *executor) Undo(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.deliver(ctx, sdk.Undo, call)
}

func (e *executor) Status(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	a := e.actions[call.Action]
	if a == nil {
		return sdk.Result{}, fmt.Errorf("there is no action %.60q", call.Action)
	}
	if !a.Status || call.DryRun {
		return sdk.Result{Force: e.remembered(call)}, nil
	}
	answer, err := a.post(ctx, e.client, sdk.Status, call)
	if err != nil {
		return sdk.Result{}, err
	}
	result := answer.result(false, sdk.Unknown)
	result.Changed = false
	// An endpoint that has lost the action must get the next apply, although it repeats the key.
	if result.Force == sdk.NotInForce && a.Reversible {
		e.applied.Remove(keyOf(call))
	} else if result.Force == sdk.InForce {
		e.undone.Remove(keyOf(call))
	}
	return result, nil
}

func (e *executor) deliver(ctx context.Context, op sdk.Op, call sdk.Call) (sdk.Result, error) {
	a := e.actions[call.Action]
	if a == nil || op == sdk.Undo && !a.Reversible {
		return sdk.Result{}, fmt.Errorf("cannot %s %.60q", op, call.Action)
	}
	before, goal := e.remembered(call), sdk.ForceOf(op == sdk.Apply)
	if before == goal || call.DryRun {
		return sdk.Result{Changed: before != goal, Force: before}, nil
	}
	// After a failure nobody knows what the endpoint did, so whatever comes next is sent.
	e.applied.Remove(keyOf(call))
	e.undone.Remove(keyOf(call))
	answer, err := a.post(ctx, e.client, op, call)
	if err != nil {
		return sdk.Result{}, err
	}
	result := answer.result(true, goal)
	switch {
	case call.Key == "" || result.Force != goal:
	case op == sdk.Apply:
		e.applied.Add(keyOf(call))
	default:
		e.undone.Add(keyOf(call))
	}
	return result, nil
}

func (e *executor) remembered(call sdk.Call) sdk.Force {
	switch key := keyOf(call); {
	case e.applied.Has(key):
		return sdk.InForce
	case e.undone.Has(key):
		return sdk.NotInForce
	default:
		return sdk.Unknown
	}
}

func keyOf(call sdk.Call) string { return call.Action + "\x00" + call.Key }
