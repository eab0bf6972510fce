package statespace

import (
	"fmt"
	"slices"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

// expander turns states into rows of the graph, on one goroutine.
type expander struct {
	space     *Space
	model     mdp.Model
	writer    Writer
	cache     kindCache
	expansion mdp.Expansion

	kind    Kind
	kinds   []uint32
	targets []int // for each successor in the row, an outcome that leads to it

	_ [64]byte // keeps the next worker off this cache line
}

// findings is what a run of consecutive states leaves for the numbering of new states.
type findings struct {
	states []uint64  // successors that had no number
	blanks []*uint32 // where each one's number belongs
	edges  int
	err    error

	_ [64]byte
}

func (e *expander) expand(id uint32, found *findings) error {
	out, state := &e.expansion, e.space.States.State(id)
	if err := out.Load(e.model, state); err != nil {
		return err
	}
	if e.space.Goal[id] = out.Goal; out.Goal || len(out.Outcomes) == 0 {
		return nil
	}
	e.kinds, e.targets = e.kinds[:0], e.targets[:0]
	for i := 0; i < len(out.Outcomes); {
		var err error
		if i, err = e.addChoice(state, i); err != nil {
			return err
		}
	}
	kinds, next := e.writer.Row(id, len(e.kinds), len(e.targets))
	copy(kinds, e.kinds)
	found.edges += len(next)
	index := e.space.States
	for i, outcome := range e.targets {
		s := out.Next(outcome)
		if next[i] = index.slots[index.probe(s, digest(s))].id - 1; next[i] == absent {
			found.states, found.blanks = append(found.states, s...), append(found.blanks, &next[i])
		}
	}
	return nil
}

// addChoice merges the outcomes of one action, which start at from, and returns where they end.
func (e *expander) addChoice(state mdp.State, from int) (int, error) {
	out, k := &e.expansion, &e.kind
	k.Action, k.Reward, k.Stay, k.P = out.Outcomes[from].Action, 0, 0, k.P[:0]
	first, i := len(e.targets), from
	for ; i < len(out.Outcomes) && out.Outcomes[i].Action == k.Action; i++ {
		o := &out.Outcomes[i]
		if !(o.P > 0) {
			if o.P != 0 {
				return 0, fmt.Errorf("an outcome of action %d has probability %v", k.Action, o.P)
			}
			continue
		}
		k.Reward += float64(o.P * o.Reward)
		next := out.Next(i)
		if same(next, state) {
			k.Stay += o.P
		} else if j := slices.IndexFunc(e.targets[first:], func(t int) bool { return same(next, out.Next(t)) }); j >= 0 {
			k.P[j] += o.P
		} else {
			k.P, e.targets = append(k.P, o.P), append(e.targets, i)
		}
	}
	if i < len(out.Outcomes) && out.Outcomes[i].Action < k.Action {
		return 0, fmt.Errorf("the model reports action %d after action %d; they must come in order", out.Outcomes[i].Action, k.Action)
	}
	id, err := e.cache.intern(k)
	e.kinds = append(e.kinds, id)
	return i, err
}
