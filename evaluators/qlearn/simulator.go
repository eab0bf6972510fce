package qlearn

import (
	"fmt"
	"math"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/sdk"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

// Simulator is an [mdp.Environment] that samples a model.
type Simulator struct {
	model        mdp.Model
	start, state mdp.State
	random       sdk.Random
	outcomes     mdp.Outcomes
	outcome      int
}

// NewSimulator returns a simulator in the model's start.
func NewSimulator(model mdp.Model, seed uint64) *Simulator {
	start := model.Start()
	return &Simulator{model: mdp.Fork(model), start: start, state: append(mdp.State{}, start...), random: sdk.NewRandom(sdk.Scramble(^seed))}
}

// Actions implements [mdp.Environment].
func (s *Simulator) Actions() []mdp.Action { return s.model.Actions() }

// Reset implements [mdp.Environment].
func (s *Simulator) Reset() (mdp.State, error) { return s.moveTo(s.start), nil }

// Secure implements [mdp.Environment].
func (s *Simulator) Secure() (bool, error) { return s.model.Goal(s.state) }

// Step implements [mdp.Environment].
func (s *Simulator) Step(action int) (mdp.State, float64, error) {
	out := &s.outcomes
	if err := out.Load(s.model, s.state, action); err != nil || len(out.List) == 0 {
		return nil, 0, err
	}
	draw, sum := s.random.Float64(), 0.0
	for i, o := range out.List {
		if o.P > 0 && sum <= draw {
			s.outcome = i
		}
		sum += o.P
	}
	if !(math.Abs(sum-1) <= statespace.Tolerance) {
		return nil, 0, fmt.Errorf("the probabilities of action %q sum to %v, not 1", s.Actions()[action].Name, sum)
	}
	return s.moveTo(out.Next(s.outcome)), out.List[s.outcome].Reward, nil
}

// Outcome is the position of the last step's outcome among those of its action.
func (s *Simulator) Outcome() int { return s.outcome }

func (s *Simulator) moveTo(state mdp.State) mdp.State {
	for i, word := range state { // for a word or two, a loop beats memmove
		s.state[i] = word
	}
	return s.state
}
