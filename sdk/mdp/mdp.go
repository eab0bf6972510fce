// Package mdp is the model that Riposte's solvers see: a Markov decision process with a goal.
// Implement [Model] to plan for a system that is easier to describe in Go than in a model file.
package mdp

import (
	"maps"
	"slices"
)

// State is a system state packed into words. All states of one model have the same length, and two
// states are the same if their words are.
type State []uint64

// Action is something that the defender can do.
type Action struct {
	Name string
	// Metrics holds what one use of the action costs, such as time or impact. Plans report the
	// expected total of each. A metric that is left out is 0.
	Metrics map[string]float64
}

// MetricNames returns the names of the metrics that any of the actions has, sorted.
func MetricNames(actions []Action) []string {
	names := map[string]float64{}
	for _, action := range actions {
		maps.Copy(names, action.Metrics)
	}
	return slices.Sorted(maps.Keys(names))
}

// Model describes a system. Solvers call its methods from several goroutines at once, unless it is a
// [Forker].
type Model interface {
	// Start returns the initial state, at least one word long.
	Start() State
	// Actions lists every action. Of two equally good actions, a plan takes the earlier.
	Actions() []Action
	// Expand sets out.Goal if s is secure. Otherwise it calls out.Add for each outcome of each action
	// that can run in s, in the order of Actions. It must give the same answer every time, and
	// must neither change nor keep s.
	Expand(s State, out *Expansion) error
}

// Forker is a model that needs scratch space of its own for each goroutine.
type Forker interface {
	// Fork returns the same model for the use of one goroutine. It may be called concurrently.
	Fork() Model
}

// Fork returns m in a form that one goroutine can use while others use their own forks.
func Fork(m Model) Model {
	if f, ok := m.(Forker); ok {
		return f.Fork()
	}
	return m
}

// Outcome is one way in which an action can turn out.
type Outcome struct {
	Action int // index into [Model.Actions]
	P      float64
	Reward float64
}

// Expansion receives what can happen in one state. Solvers reuse it from state to state.
type Expansion struct {
	Goal     bool
	Outcomes []Outcome

	from State
	next []uint64
}

// Load empties e and fills it with the expansion of s in m.
func (e *Expansion) Load(m Model, s State) error {
	e.Goal, e.from = false, s
	e.Outcomes, e.next = e.Outcomes[:0], e.next[:0]
	return m.Expand(s, e)
}

// Add records an outcome and returns its next state: a copy of the state being expanded, for the
// caller to change before the next call of Add. The probabilities of one action must sum to 1.
func (e *Expansion) Add(action int, p, reward float64) State {
	e.Outcomes = append(e.Outcomes, Outcome{action, p, reward})
	at := len(e.next)
	for _, word := range e.from { //nolint:staticcheck // for a word or two, a loop beats memmove
		e.next = append(e.next, word)
	}
	return e.next[at:]
}

// Next returns the state that Outcomes[i] leads to. It is valid until e is loaded again.
func (e *Expansion) Next(i int) State {
	n := len(e.from)
	return e.next[i*n : (i+1)*n]
}
