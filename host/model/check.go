package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/evaluators/vi"
	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/host/internal/yamldoc"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

const (
	// checkMemory is what a check may explore, over all its starts. It keeps a check near a second.
	checkMemory = 128 << 20
	checkStarts = 300
	// checkActions bounds the actions that are bound over all the starts that alerts could lead to.
	checkActions = 20_000
)

// checker finds the mistakes that show only when a model runs.
type checker struct {
	*Model
	findings           diag.List
	memory, gameMemory int64
	ran                []bool // by action
	faulty             []bool
	complete           bool
}

// Check runs the model from its initial state, its scenarios and what alerts and attacks make of those. It
// reports rules that go wrong, loops that gain reward, a goal out of reach and actions that never run.
// complete is false if the model was too large to be tried in every state.
func (m *Model) Check(ctx context.Context) (findings diag.List, complete bool, err error) {
	c := &checker{Model: m, memory: checkMemory, gameMemory: checkMemory, ran: make([]bool, len(m.actions)), faulty: make([]bool, len(m.actions)), complete: true}
	starts, labels, allStarts := c.starts()
	for i, start := range starts {
		machine, err := m.Machine(start, nil)
		if err == nil {
			err = c.tryParts(ctx, machine, labels[i])
		}
		// A game reaches by itself the starts that only attacks lead to.
		if err == nil && m.attacker != nil && (labels[i] != "" || m.HasAlertRules()) {
			err = c.tryGame(ctx, start, labels[i])
		}
		if err != nil {
			return nil, false, err
		}
	}
	// An action of a component needs to run only for some instance.
	settled := map[yamldoc.Node]bool{}
	for i, a := range m.actions {
		settled[a.key] = settled[a.key] || c.ran[i]
	}
	for _, a := range m.actions {
		if !settled[a.key] && allStarts && !c.findings.HasErrors() {
			settled[a.key] = true
			c.warn(a.key.Finding(-1, "never-runs", a.Name+" can never run from the initial state, a scenario or an alert",
				"its when holds in no state before the goal; check it, or add a scenario that needs the action"))
		}
	}
	return c.findings.Sorted(), c.complete, nil
}

func (c *checker) warn(finding diag.Diagnostic) {
	finding.Severity = diag.Warning
	c.findings = append(c.findings, finding)
}

// subject is a machine, or a part of one, to explore.
type subject struct {
	machine  *Machine
	explored mdp.Model
	actions  []int // by its own, those of the file
}

// tryParts tries each part of a machine, since all together may have far too many states.
func (c *checker) tryParts(ctx context.Context, machine *Machine, label string) error {
	parts := machine.separate().Parts
	if len(parts) == 0 {
		all := make([]int, len(c.actions))
		for i := range all {
			all[i] = i
		}
		return c.try(ctx, subject{machine, machine, all}, label)
	}
	unfinished := slices.DeleteFunc(slices.Clone(parts), func(p *Part) bool {
		secure, _ := p.Machine().Goal(p.Machine().start)
		return secure
	})
	for _, p := range parts {
		if p.Equal != nil {
			for i, action := range p.Actions {
				c.ran[action] = c.ran[action] || c.ran[p.Equal.Actions[i]]
			}
			continue
		}
		s := subject{p.Machine(), p.Continuing(), p.Actions}
		if len(unfinished) == 0 || len(unfinished) == 1 && unfinished[0] == p {
			s.explored = s.machine
		}
		if err := c.try(ctx, s, label); err != nil {
			return err
		}
	}
	return nil
}

// try explores from one start. After a mistake it sets that action aside and goes on to find the next.
func (c *checker) try(ctx context.Context, s subject, label string) error {
	for {
		for i, action := range s.actions {
			if c.faulty[action] {
				s.machine.actions[i].Guard = rules.Never()
			}
		}
		space, err := statespace.Explore(ctx, s.explored, statespace.Options{MaxMemory: max(c.memory, 1)})
		var failure diag.List
		switch failed := new(actionError); {
		case errors.As(err, &failed):
			c.faulty[s.actions[failed.action]] = true
			c.record(failed.List, label)
			continue
		case errors.As(err, &failure):
			c.record(failure, label)
		case errors.As(err, new(*statespace.LimitError)):
			c.complete, c.memory = false, 0
			c.assumeRunning(s)
		case err == nil:
			c.memory = space.Spare
			return c.judge(ctx, s, space, label)
		default:
			return err
		}
		return nil
	}
}

// tryGame runs the attacker's rules, which planning never does. It comes to the same states as the game.
func (c *checker) tryGame(ctx context.Context, start State, label string) error {
	arena, err := c.Arena(start, nil, true)
	if err != nil {
		return err
	}
	space, err := statespace.Explore(ctx, arena.Attacker, statespace.Options{MaxMemory: max(c.gameMemory, 1)})
	var failure diag.List
	switch {
	case errors.As(err, &failure):
		c.record(failure, label)
	case errors.As(err, new(*statespace.LimitError)):
		c.complete, c.gameMemory = false, 0
	case err == nil:
		c.gameMemory = space.Spare
	default:
		return err
	}
	return nil
}

// record keeps one finding for a place. One that needs made-up alerts may never occur, so it only warns.
func (c *checker) record(failure diag.List, label string) {
	found := failure[0]
	if slices.ContainsFunc(c.findings, func(d diag.Diagnostic) bool { return d.Line == found.Line && d.Column == found.Column }) {
		return
	}
	if label == "" {
		events := "alerts"
		if c.attacker != nil {
			events = "alerts or attacks"
		}
		found.Message += " (after some " + events + ")"
		found.Severity = diag.Warning
	}
	c.findings = append(c.findings, found)
}

func (c *checker) judge(ctx context.Context, s subject, space *statespace.Space, label string) error {
	for _, kind := range space.Kinds {
		if kind.Action < len(s.actions) {
			c.ran[s.actions[kind.Action]] = true
		}
	}
	if slices.Contains(c.faulty, true) {
		// With an action set aside, states are missing.
		c.ran = slices.Repeat([]bool{true}, len(c.ran))
	} else if label != "" && !slices.Contains(space.Goal, true) {
		c.warn(c.goal.at.Finding(-1, "unreachable-goal", "no plan can reach the goal from "+label, "check that some action sets each thing that the goal asks for, and compare reals with < and not =="))
	}
	if !slices.ContainsFunc(space.Kinds, func(k statespace.Kind) bool { return k.Reward > 0 }) {
		return nil
	}
	_, err := vi.Solve(ctx, space, vi.Options{})
	if loop := new(vi.LoopError); errors.As(err, &loop) {
		c.record(c.LoopFinding(loop), label)
	} else if errors.As(err, new(*statespace.LimitError)) {
		c.complete = false
	} else {
		return err
	}
	return nil
}

// LoopFinding places a loop that gains reward at the first of its actions.
func (m *Model) LoopFinding(loop *vi.LoopError) diag.List {
	first := m.actions[slices.Index(m.actionNames(), loop.Actions[0])]
	suggestion := fmt.Sprintf("make a round of %s cost at least what it earns, or discount with a gamma below 1", strings.Join(loop.Actions, ", "))
	return diag.List{first.key.Finding(-1, "gaining-loop", loop.Error(), suggestion)}
}

// assumeRunning stands in for an exploration that is too large. It takes an action to run unless its
// condition is false for all values of the attributes that actions can change.
func (c *checker) assumeRunning(s subject) {
	const mostTries = 1 << 12
	machine, changing := s.machine, map[int]bool{}
	for a := range machine.model.effects {
		changing[a.attribute] = true
	}
	evaluator, state := machine.binder.NewEvaluator(), machine.Start()
	for own, i := range s.actions {
		a := &c.actions[i]
		if c.ran[i] {
			continue
		}
		var fields []*rules.Field
		tries := uint64(1)
		for _, read := range a.when.Reads() {
			if f := machine.layout.Field(read); changing[read] {
				fields, tries = append(fields, f), min(tries, mostTries+1)*min(f.Count(), mostTries+1)
			}
		}
		c.ran[i] = tries == 0 || tries > mostTries
		for try := uint64(0); try < tries && !c.ran[i]; try++ {
			rest := try
			for _, f := range fields {
				bits, _ := f.Bits(f.Value(rest % f.Count()))
				state[f.Word], rest = state[f.Word]&^f.Mask|bits, rest/f.Count()
			}
			if bound := machine.actions[own]; bound.Admits(state) {
				c.ran[i] = true
				if bound.when != nil {
					holds, err := evaluator.Value(bound.when, state)
					c.ran[i] = holds != 0 || err != nil
				}
			}
		}
	}
}
