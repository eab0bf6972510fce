package host

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

// branchActions is the most actions shown of a branch off the most likely path.
const branchActions = 12

// tracer follows a policy through its space.
type tracer struct {
	*Policy
	model   mdp.Model
	applied mdp.Outcomes
	actions []int32 // by state
	step    []int32 // by state, its number on the most likely path, from 1
}

func (p *Policy) newTracer() *tracer {
	n := p.space.States.Len()
	t := &tracer{Policy: p, model: mdp.Fork(p.system.mdp), actions: make([]int32, n), step: make([]int32, n)}
	for i, state := range p.best.States {
		t.actions[state] = p.best.Actions[i]
	}
	return t
}

// likeliest returns the most probable successor under the policy that is not to be avoided.
func (t *tracer) likeliest(state uint32, avoid func(uint32) bool) (best uint32, found bool) {
	kind, next := t.space.Choice(state, int(t.actions[state]))
	most := 0.0
	for i, p := range kind.P {
		// Probabilities that differ only by rounding are equal, and the first declared wins.
		if p > most*(1+1e-12) && !avoid(next[i]) {
			best, most, found = next[i], p, true
		}
	}
	return best, found
}

func (t *tracer) ending(state uint32) End {
	if t.space.Goal[state] {
		return EndGoal
	}
	return EndDeadEnd
}

func (p *Policy) path(ctx context.Context) ([]Step, End, error) {
	t := p.newTracer()
	var states []uint32
	end, last := EndJoins, uint32(0)
	for more := true; more; {
		if t.actions[last] < 0 {
			end = t.ending(last)
			break
		}
		states = append(states, last)
		t.step[last] = int32(len(states))
		last, more = t.likeliest(last, func(s uint32) bool { return t.step[s] != 0 })
	}
	steps := make([]Step, len(states))
	if end != EndJoins {
		states = append(states, last)
	}
	for i := range steps {
		action := &p.space.Actions[t.actions[states[i]]]
		if steps[i].Action = action.Name; i >= DetailedSteps {
			continue
		}
		steps[i].Metrics = maps.Clone(action.Metrics)
		if err := cmp.Or(ctx.Err(), t.detail(&steps[i], states[i:min(i+2, len(states))])); err != nil {
			return nil, "", err
		}
	}
	return steps, end, nil
}

// detail describes the step from the first of states to the second, if the path has one.
func (t *tracer) detail(step *Step, states []uint32) error {
	outcomes, targets, err := t.outcomes(states[0])
	if err != nil {
		return err
	}
	for i, o := range outcomes {
		if len(states) > 1 && targets[i] == states[1] {
			step.Outcomes = slices.Insert(step.Outcomes, 0, o)
			continue
		}
		t.follow(&o, targets[i])
		step.Outcomes = append(step.Outcomes, o)
	}
	if t.system.options.Explain {
		step.Alternatives = t.alternatives(states[0])
	}
	return nil
}

// outcomes returns how the policy's action can turn out, one for each state that it can lead to.
func (t *tracer) outcomes(state uint32) (outcomes []Outcome, targets []uint32, err error) {
	from, action := t.space.States.State(state), int(t.actions[state])
	if err := t.applied.Load(t.model, from, action); err != nil {
		return nil, nil, err
	}
	for i, o := range t.applied.List {
		if o.P == 0 {
			continue
		}
		next := t.applied.Next(i)
		target, _ := t.space.States.Find(next)
		outcome := Outcome{P: o.P}
		if machine := t.system.machine; machine != nil {
			outcome.Name, outcome.Changes = machine.OutcomeName(action, i), machine.Changes(from, next)
		}
		if same := slices.Index(targets, target); same < 0 {
			outcomes, targets = append(outcomes, outcome), append(targets, target)
		} else if outcomes[same].P += o.P; outcomes[same].Name != outcome.Name {
			outcomes[same].Name = ""
		}
	}
	return outcomes, targets, nil
}

// follow records how the plan most likely goes on from a state off the path.
func (t *tracer) follow(o *Outcome, state uint32) {
	var seen []uint32
	for more := true; more; {
		switch {
		case t.step[state] != 0:
			o.End, o.Step = EndJoins, int(t.step[state])
			return
		case t.actions[state] < 0:
			o.End = t.ending(state)
			return
		case len(o.Then) == branchActions:
			o.End = EndMore
			return
		}
		o.Then, seen = append(o.Then, t.space.Actions[t.actions[state]].Name), append(seen, state)
		state, more = t.likeliest(state, func(s uint32) bool { return slices.Contains(seen, s) })
	}
	o.End = EndMore
}

func (t *tracer) alternatives(state uint32) []Alternative {
	options := t.solution.Options(state)
	var alternatives []Alternative
	for _, chosen := range options {
		if chosen.Action != int(t.actions[state]) {
			continue
		}
		for _, o := range options {
			if o.Action != chosen.Action {
				alternatives = append(alternatives, Alternative{t.space.Actions[o.Action].Name, o.Value, gap(chosen.Value, o.Value), gap(chosen.Chance, o.Chance)})
			}
		}
	}
	slices.SortStableFunc(alternatives, func(a, b Alternative) int {
		return cmp.Or(cmp.Compare(a.ChanceLoss, b.ChanceLoss), cmp.Compare(a.Loss, b.Loss))
	})
	return alternatives
}

// gap is a - b, or 0 if that is only rounding.
func gap(a, b float64) float64 {
	if math.Abs(a-b) <= 1e-11*math.Abs(a) {
		return 0
	}
	return a - b
}
