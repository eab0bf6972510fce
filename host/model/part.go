package model

import (
	"cmp"
	"slices"
	"sync"

	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

// Part is some of the attributes, actions and goal of a machine, as a model of its own. It is safe for
// concurrent use.
type Part struct {
	// Actions holds the number that each of its actions has in the machine.
	Actions []int
	// Equal, if set, is an earlier part that differs only in its names, and whose machine serves both.
	Equal *Part

	reduction  *Reduction
	attributes []int
	goal       []conjunct

	bind    sync.Once
	machine *Machine
}

// Machine returns the part as a model.
func (p *Part) Machine() *Machine {
	if p.Equal != nil {
		return p.Equal.Machine()
	}
	p.bind.Do(func() {
		whole := p.reduction.machine
		if len(p.attributes) == len(whole.layout.Fields) && len(p.Actions) == len(whole.model.actions) && len(p.goal) == len(p.reduction.goal) {
			p.machine = whole
			return
		}
		p.machine = p.model().bind(whole.layout.Select(p.attributes, p.reduction.start), whole.weights)
		p.machine.start = make(mdp.State, p.machine.layout.Words)
		whole.layout.Onto(p.machine.layout, p.attributes).Apply(whole.start, p.machine.start)
	})
	return p.machine
}

func (p *Part) model() *Model {
	whole := p.reduction.machine.model
	m := *whole
	m.policies, m.actions = nil, make([]action, len(p.Actions))
	for i, index := range p.Actions {
		a := whole.actions[index]
		a.outcomes = slices.Clone(a.outcomes)
		for j := range a.outcomes {
			a.outcomes[j].set = slices.DeleteFunc(slices.Clone(a.outcomes[j].set), func(set assignment) bool {
				_, own := slices.BinarySearch(p.attributes, set.attribute)
				return !own
			})
		}
		m.actions[i] = a
	}
	conditions := make([]*rules.Rule, len(p.goal))
	for i, condition := range p.goal {
		conditions[i] = condition.Rule
	}
	m.goal.Rule = whole.scope.All(conditions)
	return &m
}

// Projection returns the function that writes the part's state for a state of the whole machine.
func (p *Part) Projection() func(whole, part []uint64) {
	return p.reduction.machine.layout.Onto(p.Machine().layout, p.attributes).Apply
}

// Bits calls visit with the place of each of the part's attributes in a state of the whole machine.
func (p *Part) Bits(visit func(word int, mask uint64)) {
	for _, attribute := range p.attributes {
		f := p.reduction.machine.layout.Field(attribute)
		visit(f.Word, f.Mask)
	}
}

// MayGain reports whether some step might have a positive reward.
func (p *Part) MayGain() bool { return p.BestReward() > 0 }

// BestReward is at least the reward of any step.
func (p *Part) BestReward() float64 {
	if len(p.Actions) == 0 {
		return 0
	}
	effects := p.reduction.effects
	return effects[slices.MaxFunc(p.Actions, func(a, b int) int { return cmp.Compare(effects[a].reward.High, effects[b].reward.High) })].reward.High
}

// Continuing returns the part as it is while others have work left: it may go on past its goal. It ends with
// one more action, which can run where the goal holds, and which sets one more word.
func (p *Part) Continuing() mdp.Model { return continuing{p.Machine(), len(p.Actions)} }

type continuing struct {
	mdp.Model
	stop int
}

func (c continuing) Start() mdp.State { return append(slices.Clip(c.Model.Start()), 0) }

func (c continuing) Actions() []mdp.Action { return append(c.Model.Actions(), mdp.Action{}) }

func (continuing) Goal(state mdp.State) (bool, error) { return state[len(state)-1] != 0, nil }

func (c continuing) Fork() mdp.Model { return continuing{mdp.Fork(c.Model), c.stop} }

func (c continuing) Apply(state mdp.State, action int, out *mdp.Outcomes) error {
	own := state[:len(state)-1]
	if action != c.stop {
		return c.Model.Apply(own, action, out)
	}
	secure, err := c.Model.Goal(own)
	if secure {
		out.Add(1, 0)[len(own)] = 1
	}
	return err
}
