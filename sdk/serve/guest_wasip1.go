package serve

import (
	"github.com/riposte-irs/riposte/sdk/guest"
	"github.com/riposte-irs/riposte/sdk/wire"
)

func run(server *wire.Server) { guest.Serve(server) }
