//go:build !wasip1

package serve

import (
	"github.com/riposte-irs/riposte/sdk/process"
	"github.com/riposte-irs/riposte/sdk/wire"
)

func run(server *wire.Server) { process.Serve(server) }
