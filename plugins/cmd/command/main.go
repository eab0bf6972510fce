// Command command is the command executor as a process plugin of its own.
package main

import (
	"github.com/riposte-irs/riposte/plugins/command"
	"github.com/riposte-irs/riposte/sdk/serve"
)

func main() { serve.Executor(command.New()) }
