// Package command is the command executor.
package command

import (
	"errors"

	"github.com/riposte-irs/riposte/sdk"
)

// New returns the executor.
func New() sdk.Executor { return executor{} }

type executor struct{ sdk.Executor }

func (executor) Configure(sdk.Settings) error { return errors.New("command is not written yet") }
