package model

import (
	"math"
	"slices"

	"github.com/riposte-irs/riposte/host/internal/rules"
)

// Reduction is what matters of a machine. It follows from the rules alone, without exploring.
type Reduction struct {
	// Constant lists the attributes that never change, and Irrelevant those that cannot affect the result.
	Constant, Irrelevant []string
	// Impossible lists the actions that can never run, and Unrelated those that can only cost.
	Impossible, Unrelated []string
	// Whole has all the rest. It has the value of the machine.
	Whole *Part
	// Parts, if there are several, share no attribute, and the goal is that of each. Whether their values
	// add up depends on what solving them shows.
	Parts []*Part

	machine *Machine
	start   State
	spans   []rules.Span // by attribute, its values in any state that can be reached
	effects []effect     // by action
	goal    []conjunct
	matters []bool // by attribute
}

// effect is what an action depends on, given the attributes that are constant.
type effect struct {
	possible bool
	// conditions is what its precondition and probabilities read. reads adds what the reward does.
	conditions, reads []int
	// shared is what wide parts of the reward read besides. Thousands of actions can have the same lists.
	shared [][]int
	writes []write
	reward rules.Span
}

type write struct {
	attribute int
	reads     []int
	risky     bool // whether the value could leave the range
}

type conjunct struct {
	*rules.Rule
	reads []int
}

// Reduce analyses the machine. Under discounting, an action that only passes time can pay, and a part
// cannot wait its turn for free, so only attributes and impossible actions are dropped.
func (c *Machine) Reduce(discounted bool) *Reduction {
	r := c.analyse()
	r.keep(r.findRelevant(func(e *effect) bool { return discounted || e.reward.High > 0 }))
	if !discounted {
		r.split()
	}
	return r
}

// separate splits the machine, and drops nothing that could run or change.
func (c *Machine) separate() *Reduction {
	r := c.analyse()
	kept := r.findRelevant(func(*effect) bool { return true })
	for i, span := range r.spans {
		r.matters[i] = r.matters[i] || !span.IsPoint()
	}
	r.keep(kept)
	r.split()
	return r
}

func (r *Reduction) keep(kept []bool) {
	c := r.machine
	r.Whole = &Part{reduction: r, goal: r.goal}
	for i, a := range c.model.scope.Attributes {
		switch {
		case r.matters[i]:
			r.Whole.attributes = append(r.Whole.attributes, i)
		case r.spans[i].IsPoint():
			r.Constant = append(r.Constant, a.Name)
		default:
			r.Irrelevant = append(r.Irrelevant, a.Name)
		}
	}
	for i := range c.model.actions {
		switch name := c.model.actions[i].Name; {
		case kept[i]:
			r.Whole.Actions = append(r.Whole.Actions, i)
		case r.effects[i].possible:
			r.Unrelated = append(r.Unrelated, name)
		default:
			r.Impossible = append(r.Impossible, name)
		}
	}
}

func (c *Machine) analyse() *Reduction {
	r := &Reduction{machine: c, start: c.Unpack(c.start), effects: make([]effect, len(c.model.actions))}
	r.spans = make([]rules.Span, len(r.start))
	for i, value := range r.start {
		r.spans[i] = rules.Point(value)
	}
	analyser := r.analyser()
	r.findVarying(analyser)
	analyser.Steady = true
	for i := range r.effects {
		if e, a := &r.effects[i], &c.model.actions[i]; e.possible {
			e.conditions = distinct(e.conditions)
			analyser.Reads, analyser.Shared = slices.Clone(e.conditions), nil
			e.reward, e.reads = analyser.Number(a.reward.Rule, c.rewardRecords(a)), distinct(analyser.Reads)
			e.shared = analyser.Shared
		}
	}
	analyser.Steady = false
	for _, condition := range c.model.goal.Conjuncts() {
		if analyser.Reads = nil; analyser.Condition(condition).Low == 0 {
			r.goal = append(r.goal, conjunct{condition, distinct(analyser.Reads)})
		}
	}
	return r
}

func (r *Reduction) analyser() *rules.Analyser { return &rules.Analyser{Now: r.spans, Next: r.spans} }

func distinct(list []int) []int {
	slices.Sort(list)
	return slices.Compact(list)
}

// findVarying takes every attribute for constant, until some action that can run is found to change it.
func (r *Reduction) findVarying(analyser *rules.Analyser) {
	c := r.machine
	readers, queue, queued := make([][]int, len(r.spans)), make([]int, len(r.effects)), make([]bool, len(r.effects))
	for i := range c.model.actions {
		queue[i], queued[i] = i, true
		for _, attribute := range c.model.actions[i].touches() {
			readers[attribute] = append(readers[attribute], i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		queued[i] = false
		r.effects[i] = r.effectOf(analyser, &c.model.actions[i], func(changed int) {
			r.spans[changed] = c.layout.Field(changed).Span()
			for _, reader := range readers[changed] {
				if !queued[reader] {
					queue, queued[reader] = append(queue, reader), true
				}
			}
		})
	}
}

// touches lists what the action reads or sets, apart from its reward.
func (a *action) touches() []int {
	attributes := a.when.Reads()
	for _, o := range a.outcomes {
		attributes = append(attributes, o.p.Reads()...)
		for _, set := range o.set {
			attributes = append(append(attributes, set.value.Reads()...), set.attribute)
		}
	}
	return distinct(attributes)
}

func (r *Reduction) effectOf(analyser *rules.Analyser, a *action, varies func(attribute int)) (e effect) {
	if analyser.Reads = nil; analyser.Condition(a.when.Rule).High == 0 {
		return e
	}
	e.possible, e.conditions = true, analyser.Reads
	for _, o := range a.outcomes {
		analyser.Reads = e.conditions
		p := analyser.Number(o.p.Rule, nil)
		if e.conditions = analyser.Reads; p.High <= 0 {
			continue
		}
		for _, set := range o.set {
			target, before := r.machine.model.scope.Attributes[set.attribute], r.spans[set.attribute]
			analyser.Reads = nil
			value := analyser.Assignment(set.value.Rule, target)
			if before.IsPoint() && value == before {
				continue
			}
			if before.IsPoint() && !r.machine.layout.Field(set.attribute).Span().IsPoint() {
				varies(set.attribute)
			}
			risky := target.Type == rules.Int && (value.Low < float64(target.Min) || value.High > float64(target.Max) || value.Low != math.Trunc(value.Low))
			e.writes = append(e.writes, write{set.attribute, distinct(analyser.Reads), risky})
		}
	}
	return e
}

// findRelevant works back from the goal, and returns by action whether it is needed. An attribute that a
// needed action could push out of its range matters too, so that the mistake is still found.
func (r *Reduction) findRelevant(neededAnyway func(*effect) bool) (kept []bool) {
	kept, r.matters = make([]bool, len(r.effects)), make([]bool, len(r.spans))
	var queue []int
	matter := func(attributes ...int) {
		for _, i := range attributes {
			if !r.matters[i] {
				queue, r.matters[i] = append(queue, i), true
			}
		}
	}
	seen := sharedLists{}
	keep := func(action int) {
		if e := &r.effects[action]; !kept[action] {
			kept[action] = true
			matter(e.reads...)
			seen.forNew(e, matter)
			for _, w := range e.writes {
				if w.risky {
					matter(w.attribute)
				}
			}
		}
	}
	type source struct {
		action int
		reads  []int
	}
	sources := make([][]source, len(r.spans))
	for i := range r.effects {
		for _, w := range r.effects[i].writes {
			sources[w.attribute] = append(sources[w.attribute], source{i, w.reads})
		}
		if r.effects[i].possible && neededAnyway(&r.effects[i]) {
			keep(i)
		}
	}
	for _, condition := range r.goal {
		matter(condition.reads...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, s := range sources[queue[0]] {
			keep(s.action)
			matter(s.reads...)
		}
	}
	return kept
}

// sharedLists holds those that have been dealt with.
type sharedLists map[*int]bool

func (seen sharedLists) forNew(e *effect, visit func(attributes ...int)) {
	for _, list := range e.shared {
		if !seen[&list[0]] {
			seen[&list[0]] = true
			visit(list...)
		}
	}
}

// involved lists the attributes that matter, and that an action reads or sets. The first of a shared list
// stands for all of it.
func (r *Reduction) involved(action int) []int {
	reads := slices.Clip(r.effects[action].reads)
	for _, list := range r.effects[action].shared {
		reads = append(reads, list[0])
	}
	return r.withWrites(action, reads)
}

// interacts is involved without what only the reward reads.
func (r *Reduction) interacts(action int) []int {
	return r.withWrites(action, r.effects[action].conditions)
}

func (r *Reduction) withWrites(action int, reads []int) []int {
	attributes := slices.Clone(reads)
	for _, w := range r.effects[action].writes {
		if r.matters[w.attribute] {
			attributes = append(append(attributes, w.reads...), w.attribute)
		}
	}
	return distinct(attributes)
}

// Slight reports whether binding the rules again, for Whole, would take longer than it could save.
func (r *Reduction) Slight() bool {
	const smallState = 24 // bits
	return len(r.Irrelevant)+len(r.Unrelated) == 0 && r.machine.layout.Width() <= smallState
}

// Holds reports whether the reduction is also that of another state, which has the same constants.
func (r *Reduction) Holds(state State) bool {
	for i, span := range r.spans {
		if span.IsPoint() && state[i] != span.Low {
			return false
		}
	}
	return true
}
