// Command nftables is the nftables executor as a process plugin of its own.
package main

import (
	"github.com/riposte-irs/riposte/plugins/nftables"
	"github.com/riposte-irs/riposte/sdk/serve"
)

func main() { serve.Executor(nftables.New()) }
