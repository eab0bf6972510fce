// Package command is the executor that runs the programs that its settings list, without a shell.
package command

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/riposte-irs/riposte/sdk"
)

// New returns the executor. Its settings define its actions.
func New() sdk.Executor { return new(executor) }

type executor struct {
	actions map[string]*action
	// The keys whose latest run was an apply, those whose latest was an undo, and those of irreversible
	// actions that were killed half-way.
	applied, undone, interrupted sdk.Keys
}

func (e *executor) Configure(text sdk.Settings) (err error) {
	e.actions, err = readActions(text)
	return err
}

func (e *executor) Describe() sdk.Info {
	info := sdk.Info{Name: "command", Description: "Runs the programs that its settings list, without a shell"}
	for _, name := range slices.Sorted(maps.Keys(e.actions)) {
		a := e.actions[name]
		info.Actions = append(info.Actions, sdk.Action{
			Name: name, Description: a.Description, Params: a.Params, Reversible: a.Undo != nil,
			Outcomes: slices.Compact(slices.Sorted(maps.Values(a.Outcomes))),
		})
	}
	return info
}

func (e *executor) Apply(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	a, key := e.actions[call.Action], keyOf(call)
	before, err := e.Status(ctx, call)
	switch {
	case err != nil:
		return sdk.Result{}, err
	case before.Force == sdk.InForce || a.Undo == nil && e.applied.Has(key):
		return sdk.Result{Force: before.Force}, nil
	case before.Force == sdk.Unknown && e.interrupted.Has(key):
		return sdk.Result{}, fmt.Errorf("%s was killed under this key and may have taken effect; apply it under a new key to run it again", call.Action)
	}
	arguments, err := a.Apply.fill(call.Args)
	if err != nil || call.DryRun {
		return preview(arguments, before.Force, err)
	}
	e.undone.Remove(key)
	exit, err := a.run(ctx, arguments)
	if exit.killed && a.Undo == nil && call.Key != "" {
		e.interrupted.Add(key)
	}
	if err != nil {
		return sdk.Result{}, err
	}
	outcome, expected := a.Outcomes[exit.code]
	if exit.code != 0 && !expected {
		return sdk.Result{}, exit.failure()
	}
	if call.Key != "" {
		e.applied.Add(key)
	}
	return sdk.Result{Changed: true, Force: sdk.InForce, Outcome: outcome, Message: exit.output}, nil
}

func (e *executor) Undo(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	a, key := e.actions[call.Action], keyOf(call)
	if a == nil || a.Undo == nil {
		return sdk.Result{}, fmt.Errorf("cannot undo %.60q", call.Action)
	}
	before, err := e.Status(ctx, call)
	if err != nil || before.Force == sdk.NotInForce {
		return sdk.Result{Force: before.Force}, err
	}
	arguments, err := a.Undo.fill(call.Args)
	if err != nil || call.DryRun {
		return preview(arguments, before.Force, err)
	}
	e.applied.Remove(key)
	exit, err := a.run(ctx, arguments)
	if err != nil {
		return sdk.Result{}, err
	}
	if exit.code != 0 {
		return sdk.Result{}, exit.failure()
	}
	if call.Key != "" {
		e.undone.Add(key)
	}
	return sdk.Result{Changed: true, Force: sdk.NotInForce, Message: exit.output}, nil
}

// Status asks the action's status program if it has one, and otherwise goes by the key.
func (e *executor) Status(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	a := e.actions[call.Action]
	switch key := keyOf(call); {
	case a == nil:
		return sdk.Result{}, fmt.Errorf("there is no action %.60q", call.Action)
	case a.Status != nil:
		return a.askStatus(ctx, call.Args)
	case e.applied.Has(key):
		return sdk.Result{Force: sdk.InForce}, nil
	case e.undone.Has(key):
		return sdk.Result{Force: sdk.NotInForce}, nil
	default:
		return sdk.Result{Force: sdk.Unknown}, nil
	}
}

func (a *action) askStatus(ctx context.Context, args sdk.Args) (sdk.Result, error) {
	arguments, err := a.Status.fill(args)
	if err != nil {
		return sdk.Result{}, err
	}
	exit, err := a.run(ctx, arguments)
	if err != nil {
		return sdk.Result{}, err
	}
	if exit.code != 0 && !slices.Contains(a.NotInForce, exit.code) {
		return sdk.Result{}, exit.failure()
	}
	return sdk.Result{Force: sdk.ForceOf(exit.code == 0), Message: exit.output}, nil
}

// preview answers a call that runs nothing: a dry run, or one whose arguments were refused.
func preview(arguments []string, force sdk.Force, refusal error) (sdk.Result, error) {
	if refusal != nil {
		return sdk.Result{}, refusal
	}
	return sdk.Result{Changed: true, Force: force, Message: fmt.Sprintf("would run %q", arguments)}, nil
}

func keyOf(call sdk.Call) string { return call.Action + "\x00" + call.Key }
