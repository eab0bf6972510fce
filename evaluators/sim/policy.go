package sim

import (
	"math"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

// Policy picks one of the actions in options, the expansion of state, or returns -1 to give up. It must
// always pick the same action in the same state, since the simulator remembers its answers.
type Policy func(state mdp.State, options *mdp.Expansion) (action int, err error)

// Greedy takes the action with the highest expected reward for one step, the first declared among equals.
func Greedy(_ mdp.State, options *mdp.Expansion) (int, error) {
	best, most := -1, math.Inf(-1)
	for i := 0; i < len(options.Outcomes); {
		action, reward := options.Outcomes[i].Action, 0.0
		for ; i < len(options.Outcomes) && options.Outcomes[i].Action == action; i++ {
			reward += float64(options.Outcomes[i].P * options.Outcomes[i].Reward)
		}
		if reward-most > 1e-11*math.Abs(reward) {
			best, most = action, reward
		}
	}
	return best, nil
}
