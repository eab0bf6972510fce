// Command systemd is the systemd executor as a process plugin of its own.
package main

import (
	"github.com/riposte-irs/riposte/plugins/systemd"
	"github.com/riposte-irs/riposte/sdk/serve"
)

func main() { serve.Executor(systemd.New()) }
