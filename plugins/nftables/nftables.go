// Package nftables is the nftables executor.
package nftables

import (
	"errors"

	"github.com/riposte-irs/riposte/sdk"
)

// New returns the executor.
func New() sdk.Executor { return executor{} }

type executor struct{ sdk.Executor }

func (executor) Configure(sdk.Settings) error { return errors.New("nftables is not written yet") }
