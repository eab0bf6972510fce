// Command webhook is the webhook executor as a plugin of its own, for either runtime.
package main

import (
	"github.com/riposte-irs/riposte/plugins/webhook"
	"github.com/riposte-irs/riposte/sdk/serve"
)

func main() { serve.Executor(webhook.New()) }
