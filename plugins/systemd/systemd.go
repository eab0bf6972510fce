// Package systemd is the executor that starts, stops and restarts the units that its settings list.
package systemd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/sdk"
)

const (
	start   = "start"
	stop    = "stop"
	restart = "restart"
)

// New returns the executor. It connects to systemd only once it is called, and works only on Linux.
func New() sdk.Executor { return new(executor) }

type settings struct {
	Units []string `json:"units"`
	Bus   string   `json:"bus"`
}

type executor struct {
	settings  settings
	restarted sdk.Keys
}

var unitName = regexp.MustCompile(`^[A-Za-z0-9:_.\\@-]+\.(service|socket|target|timer|path|mount|automount|swap|slice|scope)$`)

func (e *executor) Configure(text sdk.Settings) error {
	e.settings = settings{Bus: "unix:path=/run/dbus/system_bus_socket"}
	if err := text.Decode(&e.settings); err != nil {
		return err
	}
	for _, unit := range e.settings.Units {
		if !unitName.MatchString(unit) {
			return fmt.Errorf("settings: %q is not the full name of a unit, like nginx.service", unit)
		}
	}
	if !strings.HasPrefix(e.settings.Bus, "unix:") || strings.Contains(e.settings.Bus, ";") {
		return fmt.Errorf("settings: bus %q is not one local D-Bus address, like unix:path=/run/user/1000/bus", e.settings.Bus)
	}
	return nil
}

func (e *executor) Describe() sdk.Info {
	unit := sdk.Param{
		Name: "unit", Type: sdk.String, Required: true, Choices: e.settings.Units, Example: "example.service",
		Description: "one of the units in the settings",
	}
	if len(unit.Choices) > 0 {
		unit.Example = unit.Choices[0]
	}
	params := []sdk.Param{unit}
	return sdk.Info{
		Name: "systemd", Description: "Starts, stops and restarts the systemd units that its settings list",
		Actions: []sdk.Action{
			{Name: start, Params: params, Reversible: true, Description: "Start a unit; undoing stops it"},
			{Name: stop, Params: params, Reversible: true, Description: "Stop a unit; undoing starts it"},
			{Name: restart, Params: params, Description: "Restart a unit, or start it if it is stopped"},
		},
	}
}

func (e *executor) Apply(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.serve(ctx, call, call.Action)
}

func (e *executor) Undo(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	opposite := map[string]string{start: stop, stop: start}[call.Action]
	if opposite == "" {
		return sdk.Result{}, fmt.Errorf("cannot undo %.60q", call.Action)
	}
	return e.serve(ctx, call, opposite)
}

func (e *executor) Status(ctx context.Context, call sdk.Call) (sdk.Result, error) {
	return e.serve(ctx, call, "")
}

// serve runs a job, if it is given one that the unit needs, and reports on the call's action.
func (e *executor) serve(ctx context.Context, call sdk.Call, job string) (sdk.Result, error) {
	name := call.Args["unit"]
	if !slices.Contains(e.settings.Units, name) {
		return sdk.Result{}, fmt.Errorf("unit %.60q is not among the units in the settings", name)
	}
	if runtime.GOOS != "linux" {
		return sdk.Result{}, errors.New("the systemd executor works only on Linux")
	}
	m, err := connect(ctx, e.settings.Bus)
	if err != nil {
		return sdk.Result{}, err
	}
	defer m.conn.Close()
	state, err := m.state(ctx, name)
	if err != nil {
		return sdk.Result{}, err
	}
	result := e.report(call, state)
	switch job {
	case start, stop:
		result.Changed = !state.reflects(job)
	case restart:
		result.Changed = result.Force != sdk.InForce
	}
	if !result.Changed || call.DryRun {
		return result, nil
	}
	done, err := m.enqueue(ctx, job, name)
	if err != nil {
		return sdk.Result{}, err
	}
	// From here systemd restarts the unit, whether or not this call lives to see it.
	if job == restart {
		e.restarted.Add(keyOf(call))
	}
	if err := await(ctx, done); err != nil {
		if ctx.Err() == nil {
			e.restarted.Remove(keyOf(call))
		}
		return sdk.Result{}, fmt.Errorf("%s %s: %w", job, name, err)
	}
	if state, err = m.state(ctx, name); err != nil {
		return sdk.Result{}, err
	}
	result = e.report(call, state)
	if result.Changed = true; job == restart {
		result.Force = sdk.InForce
	}
	return result, nil
}

func (e *executor) report(call sdk.Call, state activeState) sdk.Result {
	result := sdk.Result{Message: call.Args["unit"] + " is " + string(state)}
	if call.Action != restart {
		result.Force = sdk.ForceOf(state.reflects(call.Action))
	} else if e.restarted.Has(keyOf(call)) {
		result.Force = sdk.InForce
	}
	return result
}

func keyOf(call sdk.Call) string { return call.Action + " " + call.Args["unit"] + " " + call.Key }
