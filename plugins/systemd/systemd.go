// Package systemd is the systemd executor.
package systemd

import (
	"errors"

	"github.com/riposte-irs/riposte/sdk"
)

// New returns the executor.
func New() sdk.Executor { return executor{} }

type executor struct{ sdk.Executor }

func (executor) Configure(sdk.Settings) error { return errors.New("systemd is not written yet") }
