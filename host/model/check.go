package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/evaluators/vi"
	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
)

const (
	// checkMemory is what a check may explore, over all its starts. It keeps a check near a second.
	checkMemory = 128 << 20
	checkStarts = 300
)

// checker finds the mistakes that show only when a model runs.
type checker struct {
	*Model
	findings diag.List
	memory   int64
	ran      []bool // by action
	faulty   []bool
	complete bool
}

// Check runs the model from its initial state, its scenarios and what alerts and attacks make of those. It
// reports rules that go wrong, loops that gain reward, a goal out of reach and actions that never run.
// complete is false if the model was too large to be tried in every state.
func (m *Model) Check(ctx context.Context) (findings diag.List, complete bool, err error) {
	c := &checker{Model: m, memory: checkMemory, ran: make([]bool, len(m.actions)), faulty: make([]bool, len(m.actions)), complete: true}
	starts, labels, allStarts := c.starts()
	for i, start := range starts {
		machine, err := m.Machine(start, nil)
		if err == nil {
			err = c.try(ctx, machine, labels[i])
		}
		if err != nil {
			return nil, false, err
		}
	}
	for i, a := range m.actions {
		if !c.ran[i] && allStarts && !c.findings.HasErrors() {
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

// starts returns the states that planning can begin in. Only the declared ones have a label.
func (c *checker) starts() (starts []State, labels []string, all bool) {
	add := func(state State, label string) {
		if !slices.ContainsFunc(starts, func(known State) bool { return slices.Equal(known, state) }) {
			starts, labels = append(starts, state), append(labels, label)
		}
	}
	add(c.initial, "the initial state")
	for _, name := range c.Scenarios() {
		state, _ := c.Start(name) // loading has checked its constants
		add(state, "scenario "+name)
	}
	events := slices.Clone(c.alertRules)
	if c.attacker != nil {
		for _, a := range c.attacker.actions {
			for _, o := range a.outcomes {
				events = append(events, alertRule{a.when, o.set})
			}
		}
	}
	var runner rules.Runner
	for severity := 1; severity <= 4; severity++ {
		record := rules.Records{"alert": alertRecord(&alerts.Alert{Severity: severity}, alerts.Fields(), map[string]any{})}
		for i := 0; i < len(starts) && len(starts) < checkStarts; i++ {
			for _, event := range events {
				state := slices.Clone(starts[i])
				failure := c.assign(&runner, event.set, state, record)
				if failure == nil && len(starts) < checkStarts {
					add(state, "")
				} else if failure != nil && canOccur(&runner, event, starts[i], record) {
					c.record(failure, "")
				}
			}
		}
	}
	return starts, labels, len(starts) < checkStarts
}

// canOccur reports whether a real alert could set what the made-up one, which has only a severity, has set.
func canOccur(runner *rules.Runner, event alertRule, state State, record rules.Records) bool {
	madeUp := func(r rule) bool {
		return slices.ContainsFunc(r.Fields("alert"), func(field string) bool { return field != "severity" })
	}
	if slices.ContainsFunc(event.set, func(a assignment) bool { return madeUp(a.value) }) {
		return false
	}
	if madeUp(event.when) {
		return event.when.Uses&rules.UseState == 0 && !slices.Contains(event.when.Fields("alert"), "severity")
	}
	holds, err := runner.Run(event.when.Rule, state, record)
	return err == nil && holds == true
}

// try explores from one start. After a mistake it sets that action aside and goes on to find the next.
func (c *checker) try(ctx context.Context, machine *Machine, label string) error {
	for {
		for i, faulty := range c.faulty {
			if faulty {
				machine.actions[i].Guard = rules.Never()
			}
		}
		space, err := statespace.Explore(ctx, machine, statespace.Options{MaxMemory: max(c.memory, 1)})
		var failure diag.List
		switch failed := new(actionError); {
		case errors.As(err, &failed):
			c.faulty[failed.action] = true
			c.record(failed.List, label)
			continue
		case errors.As(err, &failure):
			c.record(failure, label)
		case errors.As(err, new(*statespace.LimitError)):
			c.complete, c.memory = false, 0
			c.assumeRunning(machine)
		case err == nil:
			c.memory = space.Spare
			return c.judge(ctx, space, label)
		default:
			return err
		}
		return nil
	}
}

// record keeps one finding for a place. One that needs made-up alerts may never occur, so it only warns.
func (c *checker) record(failure diag.List, label string) {
	found := failure[0]
	if slices.ContainsFunc(c.findings, func(d diag.Diagnostic) bool { return d.Line == found.Line && d.Column == found.Column }) {
		return
	}
	if label == "" {
		found.Message += " (after some alerts)"
		found.Severity = diag.Warning
	}
	c.findings = append(c.findings, found)
}

func (c *checker) judge(ctx context.Context, space *statespace.Space, label string) error {
	for _, kind := range space.Kinds {
		c.ran[kind.Action] = true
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
	suggestion := fmt.Sprintf("make a round of %s cost at least what it earns, or discount with --gamma", strings.Join(loop.Actions, ", "))
	return diag.List{first.key.Finding(-1, "gaining-loop", loop.Error(), suggestion)}
}

// assumeRunning stands in for an exploration that is too large. It takes an action to run unless its
// condition is false for all values of the attributes that actions can change.
func (c *checker) assumeRunning(machine *Machine) {
	const mostTries = 1 << 12
	changing := map[int]bool{}
	for a := range c.effects {
		changing[a.attribute] = true
	}
	evaluator, state := machine.binder.NewEvaluator(), machine.Start()
	for i, a := range c.actions {
		if c.ran[i] {
			continue
		}
		var fields []*rules.Field
		tries := uint64(1)
		for _, read := range a.when.Reads() {
			if f := &machine.layout.Fields[read]; changing[read] {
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
			if bound := machine.actions[i]; bound.Admits(state) {
				c.ran[i] = true
				if bound.when != nil {
					holds, err := evaluator.Value(bound.when, state)
					c.ran[i] = holds != 0 || err != nil
				}
			}
		}
	}
}
