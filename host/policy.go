package host

import (
	"context"
	"slices"
	"sync"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/evaluators/vi"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

// Policy is a plan's answer to every state. It keeps the explored states in memory.
type Policy struct {
	system   *system
	space    *statespace.Space
	solution *vi.Solution
	best     *vi.Plan

	mutex sync.Mutex
	other *Policy // the last one made for a state that this one had not explored
}

func (s *system) policy(ctx context.Context) (*Policy, error) {
	space, err := s.explore(ctx)
	if err != nil {
		return nil, err
	}
	return s.policyIn(ctx, space, s.options.Gamma)
}

func (s *system) policyIn(ctx context.Context, space *statespace.Space, gamma *float64) (*Policy, error) {
	solution, err := s.solve(ctx, space, gamma)
	if err != nil {
		return nil, err
	}
	best, err := solution.Plan(ctx, 0)
	if err != nil {
		return nil, s.explain(err)
	}
	return &Policy{system: s, space: space, solution: solution, best: best}, nil
}

// Action returns the best action in a state, or "" if the state is secure or a dead end. Attributes that
// the state leaves out have their values in [Plan.State]. For a state that was not explored, it plans anew.
func (p *Policy) Action(ctx context.Context, state map[string]any) (string, error) {
	s := p.system
	if s.file == nil {
		return "", optionErrorf("a model written in Go has no named attributes; use ActionAt")
	}
	values := slices.Clone(s.start)
	if err := s.file.Set(values, state); err != nil {
		return "", &OptionError{err}
	}
	return p.lookUp(ctx, func(in *system) mdp.State {
		packed, _ := in.machine.Pack(values)
		return packed
	}, func() (*system, error) { return s.from(values) })
}

// ActionAt is [Policy.Action] for a model written in Go.
func (p *Policy) ActionAt(ctx context.Context, state mdp.State) (string, error) {
	s := p.system
	if s.file != nil {
		return "", optionErrorf("the states of a model file have named attributes; use Action")
	}
	if words := len(p.space.States.State(0)); len(state) != words {
		return "", optionErrorf("the state has %d words, and those of the model have %d", len(state), words)
	}
	return p.lookUp(ctx, func(*system) mdp.State { return state }, func() (*system, error) {
		return &system{options: s.options, mdp: restarted{s.mdp, slices.Clone(state)}}, nil
	})
}

func (p *Policy) lookUp(ctx context.Context, packed func(*system) mdp.State, restart func() (*system, error)) (string, error) {
	p.mutex.Lock()
	other := p.other
	p.mutex.Unlock()
	for _, known := range []*Policy{p, other} {
		if known == nil {
			continue
		}
		if id, found := known.space.States.Find(packed(known.system)); found {
			return known.actionName(ctx, id)
		}
	}
	s, err := restart()
	if err != nil {
		return "", err
	}
	if other, err = s.policy(ctx); err != nil {
		return "", err
	}
	p.mutex.Lock()
	p.other = other
	p.mutex.Unlock()
	return other.actionName(ctx, 0)
}

func (p *Policy) actionName(ctx context.Context, state uint32) (string, error) {
	action, err := p.solution.Action(ctx, state)
	if err != nil || action < 0 {
		return "", p.system.explain(err)
	}
	return p.space.Actions[action].Name, nil
}

// restarted is a model with another start.
type restarted struct {
	mdp.Model
	start mdp.State
}

func (r restarted) Start() mdp.State { return r.start }

func (r restarted) Fork() mdp.Model { return restarted{mdp.Fork(r.Model), r.start} }
