package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/riposte-irs/riposte/host/internal/rules"
)

// Phase is a system between two changes. All phases of a schedule have the same actions in the same order;
// one that is not there can never run.
type Phase struct {
	// After is the number of episodes before it begins, and Change says in words how.
	After  int
	Change string
	// Actual is how the system behaves. Declared is what its operator would know: which actions there are,
	// but not that their metrics or probabilities have changed.
	Actual, Declared *Model

	absent []bool
}

// Unchanging returns the only phase of a model without a schedule.
func (m *Model) Unchanging() Phase {
	return Phase{Actual: m, Declared: m, absent: make([]bool, len(m.actions))}
}

// with returns the model with other actions, which it takes over, as if the file had only those not absent.
func (m *Model) with(actions []action, absent []bool) *Model {
	changed := *m
	changed.actions, changed.worst = actions, map[string]any{}
	for i := range actions {
		a := &actions[i]
		if a.metrics = map[string]any{}; absent[i] {
			a.when.Rule = m.scope.Literal(false)
		}
		for _, name := range m.metrics {
			a.metrics[name] = a.Metrics[name]
			if worst, seen := changed.worst[name].(float64); !absent[i] && (!seen || a.Metrics[name] > worst) {
				changed.worst[name] = a.Metrics[name]
			}
		}
	}
	if len(changed.worst) == 0 {
		changed.worst = m.worst
	}
	return &changed
}

// Revision is what observation has shown of an action.
type Revision struct {
	Metrics map[string]float64
	Cases   []Case
}

// Case gives an action other probabilities wherever the model gives it the declared ones.
type Case struct{ Declared, Believed []float64 }

// Revised returns the declared model with revisions, by the name of the action. Nothing else may use the
// models of the phase meanwhile, since it compiles rules.
func (p Phase) Revised(revisions map[string]Revision) (*Model, error) {
	m := p.Declared
	actions := slices.Clone(m.actions)
	for i := range actions {
		a, revision := &actions[i], revisions[actions[i].Name]
		a.Metrics = maps.Collect(maps.All(a.Metrics))
		maps.Copy(a.Metrics, revision.Metrics)
		if len(revision.Cases) > 0 {
			if err := m.reweigh(a, fmt.Sprintf("$p%d_", i), revision.Cases); err != nil {
				return nil, err
			}
		}
	}
	return m.with(actions, p.absent), nil
}

// reweigh wraps each probability in a rule that tells the cases apart. No model can declare a name with a $.
func (m *Model) reweigh(a *action, prefix string, cases []Case) error {
	a.outcomes = slices.Clone(a.outcomes)
	tests := make([][]string, len(cases))
	spell := func(x float64) string { return strconv.FormatFloat(x, 'e', -1, 64) }
	for i, o := range a.outcomes {
		m.scope.Define(fmt.Sprint(prefix, i), o.p.Rule)
		for j, c := range cases {
			tests[j] = append(tests[j], fmt.Sprintf("max(%s%d, 0) == %s", prefix, i, spell(c.Declared[i])))
		}
	}
	for i := range a.outcomes {
		var source strings.Builder
		for j, c := range cases {
			fmt.Fprintf(&source, "%s ? %s : ", strings.Join(tests[j], " && "), spell(c.Believed[i]))
		}
		compiled, mistakes := m.scope.Compile(fmt.Sprintf("%s1.0 * %s%d", &source, prefix, i), stateRule, rules.Place{})
		if compiled == nil {
			return fmt.Errorf("cannot revise the probabilities of %s: %v", a.Name, mistakes)
		}
		a.outcomes[i].p.Rule = compiled
	}
	return nil
}

// Admitting returns the model in a form whose machines can pack those states, whatever their start.
func (m *Model) Admitting(states []State) *Model {
	const most = 65 // beyond which a real takes a whole word anyway
	var set []assignment
	for i, a := range m.scope.Attributes {
		var values []float64
		for j := 0; a.Type == rules.Real && j < len(states) && len(values) < most; j++ {
			if value := states[j][i]; !slices.Contains(values, value) {
				values, set = append(values, value), append(set, assignment{i, rule{Rule: m.scope.Literal(value)}})
			}
		}
	}
	changed := *m
	if changed.actions = slices.Clone(m.actions); len(m.actions) > 0 && set != nil {
		first := &changed.actions[0]
		first.outcomes = append(slices.Clone(first.outcomes), outcome{p: rule{Rule: m.scope.Literal(0)}, set: set})
	}
	return &changed
}

// OutcomeNames lists the outcomes of an action, each by its name or else as "outcome 2".
func (m *Model) OutcomeNames(action int) []string {
	list := names(m.actions[action].outcomes, func(o outcome) string { return o.name })
	for i, name := range list {
		if name == "" {
			list[i] = fmt.Sprint("outcome ", i+1)
		}
	}
	return list
}

// FixedProbabilities returns those of an action's outcomes, or nil if they depend on the state.
func (m *Model) FixedProbabilities(action int) (probabilities []float64) {
	var runner rules.Runner
	for _, o := range m.actions[action].outcomes {
		if o.p.Uses != 0 {
			return nil
		}
		p, _ := evaluate(&runner, o.p, &rules.Attribute{Type: rules.Real}, nil, nil) // loading has checked it
		probabilities = append(probabilities, max(p, 0))
	}
	return probabilities
}

// Import returns the state in which attributes, given by their positions in the file, have those values.
func (m *Model) Import(attributes []int, values []any) (State, error) {
	state := slices.Clone(m.initial)
	for i, attribute := range attributes {
		a := m.scope.Attributes[attribute]
		var err error
		if state[attribute], err = a.Import(values[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", a.Name, err)
		}
	}
	return state, nil
}

// Export returns the values of a state, in the order of the file.
func (m *Model) Export(state State) []any {
	values := make([]any, len(state))
	for i, a := range m.scope.Attributes {
		values[i] = a.Export(state[i])
	}
	return values
}
