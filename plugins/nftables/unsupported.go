//go:build !linux

package nftables

import (
	"context"
	"errors"

	"github.com/riposte-irs/riposte/sdk"
)

var errNotLinux = errors.New("the nftables executor works only on Linux")

// executor describes its actions here too, which is enough for a dry run and a replay.
type executor struct{ settings settings }

func (*executor) Apply(context.Context, sdk.Call) (sdk.Result, error) {
	return sdk.Result{}, errNotLinux
}

func (*executor) Undo(context.Context, sdk.Call) (sdk.Result, error) {
	return sdk.Result{}, errNotLinux
}

func (*executor) Status(context.Context, sdk.Call) (sdk.Result, error) {
	return sdk.Result{}, errNotLinux
}
