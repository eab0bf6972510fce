//go:build !linux

package nftables

import (
	"context"
	"errors"

	"github.com/riposte-irs/riposte/sdk"
)

var errNotLinux = errors.New("the nftables executor works only on Linux")

type executor struct{}

func (*executor) Configure(sdk.Settings) error { return errNotLinux }

func (*executor) Describe() sdk.Info { return sdk.Info{Name: "nftables"} }

func (*executor) Apply(context.Context, sdk.Call) (sdk.Result, error) {
	return sdk.Result{}, errNotLinux
}

func (*executor) Undo(context.Context, sdk.Call) (sdk.Result, error) {
	return sdk.Result{}, errNotLinux
}

func (*executor) Status(context.Context, sdk.Call) (sdk.Result, error) {
	return sdk.Result{}, errNotLinux
}
