// Command adaptive is the adaptive strategy as a plugin of its own, for either runtime.
package main

import (
	"github.com/riposte-irs/riposte/plugins/strategies"
	"github.com/riposte-irs/riposte/sdk/serve"
)

func main() { serve.Strategy(new(strategies.Adaptive)) }
