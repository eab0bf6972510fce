// Command echo is an executor that gives back its argument, for the benchmarks.
package main

import (
	"context"

	"github.com/riposte-irs/riposte/sdk"
	"github.com/riposte-irs/riposte/sdk/serve"
)

func main() { serve.Executor(echo{}) }

type echo struct{}

func (echo) Configure(sdk.Settings) error { return nil }

func (echo) Describe() sdk.Info {
	params := []sdk.Param{{Name: "address", Type: sdk.Address}, {Name: "note", Type: sdk.String}}
	return sdk.Info{Name: "echo", Actions: []sdk.Action{{Name: "echo", Params: params}}}
}

func (echo) Apply(_ context.Context, call sdk.Call) (sdk.Result, error) {
	return sdk.Result{Changed: true, Force: sdk.InForce, Message: call.Args["note"]}, nil
}

func (echo) Undo(context.Context, sdk.Call) (sdk.Result, error)   { return sdk.Result{}, nil }
func (echo) Status(context.Context, sdk.Call) (sdk.Result, error) { return sdk.Result{}, nil }
