package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
)

// Start returns the initial state under a scenario, or under none for "".
func (m *Model) Start(scenarioName string) (State, error) {
	state := slices.Clone(m.initial)
	if scenarioName == "" {
		return state, nil
	}
	i := slices.Index(m.Scenarios(), scenarioName)
	if i < 0 {
		return nil, fmt.Errorf("unknown scenario %q; %s", scenarioName, diag.Suggest(scenarioName, m.Scenarios()))
	}
	if failure := m.assign(new(rules.Runner), m.scenarios[i].set, state, nil); failure != nil {
		return nil, failure
	}
	return state, nil
}

// assign changes state in place. All the rules read the state as it was.
func (m *Model) assign(runner *rules.Runner, set []assignment, state State, records rules.Records) diag.List {
	values := make([]float64, len(set))
	for i, a := range set {
		var err error
		if values[i], err = evaluate(runner, a.value, m.scope.Attributes[a.attribute], state, records); err != nil {
			failure := m.failure(a.value, err, state)
			failure[0].Suggestion = "keep the value in range, as with min(count + 1, 3)"
			return failure
		}
	}
	for i, a := range set {
		state[a.attribute] = values[i]
	}
	return nil
}

// Set changes attributes of a state by name. A string stands for a Boolean or number where one is needed.
func (m *Model) Set(state State, values map[string]any) error {
	values = m.forEachInstance(values)
	for _, name := range sortedKeys(values) {
		i, found := m.scope.Find(name)
		if !found && slices.Contains(m.params, name) {
			return fmt.Errorf("%s is a param, and not part of the state", name)
		} else if !found {
			return fmt.Errorf("unknown attribute or param %q; %s", name, diag.Suggest(name, append(m.Attributes(), m.params...)))
		}
		a, value := m.scope.Attributes[i], values[name]
		if a.Type != rules.String {
			value = parsed(value)
		}
		var err error
		if state[i], err = a.Import(value); err != nil {
			return fmt.Errorf("cannot set %s: %w", name, err)
		}
	}
	return nil
}

// forEachInstance writes out names like hosts.infected. A value for one instance stands over that for its list.
func (m *Model) forEachInstance(values map[string]any) map[string]any {
	each := maps.Clone(values)
	for _, name := range sortedKeys(values) {
		owner, member, _ := strings.Cut(name, ".")
		if list := m.scope.Reference(owner); list != nil && !list.Single && member != "" {
			delete(each, name)
			for _, instance := range list.Instances {
				if _, own := values[instance.Member(member)]; !own {
					each[instance.Member(member)] = values[name]
				}
			}
		}
	}
	return each
}

// parsed reads a string as a Boolean or a finite number, if it is one.
func parsed(value any) any {
	written := reflect.ValueOf(value) // a json.Number is a string too
	if written.Kind() != reflect.String {
		return value
	}
	word := strings.ToLower(strings.TrimSpace(written.String()))
	if word == "true" || word == "false" {
		return word == "true"
	}
	if whole, err := strconv.Atoi(word); err == nil {
		return whole
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil && number-number == 0 {
		return number
	}
	return value
}

// overridden returns a new value for a param, which must be of the same kind as the declared one.
func overridden(declared, value any) (any, error) {
	want := rules.Real
	switch declared.(type) {
	case string:
		if _, ok := value.(string); ok {
			return value, nil
		}
		want = rules.String
	case bool:
		want = rules.Bool
	case []any, map[string]any:
		return nil, errors.New("only a Boolean, a number or a string can be set, and this is a list or a mapping")
	}
	kind := rules.Attribute{Name: "it", Type: want}
	number, err := kind.Import(parsed(value))
	if _, whole := declared.(int); whole && number == math.Trunc(number) && math.Abs(number) <= rules.MaxInt {
		kind.Type = rules.Int
	}
	if err != nil {
		return nil, err
	}
	return kind.Export(number), nil
}

// Values returns a state by name, as bool, int, float64 and string values.
func (m *Model) Values(state State) map[string]any {
	values := make(map[string]any, len(state))
	for i, a := range m.scope.Attributes {
		values[a.Name] = a.Export(state[i])
	}
	return values
}

// Differences is Values for the attributes of to that are not as in from.
func (m *Model) Differences(from, to State) map[string]any {
	values := map[string]any{}
	for i, a := range m.scope.Attributes {
		if from[i] != to[i] {
			values[a.Name] = a.Export(to[i])
		}
	}
	return values
}

// weighted returns the model's weights, or else the given ones with 0 for those left out.
func (m *Model) weighted(given map[string]float64) (map[string]any, error) {
	if len(given) == 0 {
		return m.weights, nil
	}
	weights := make(map[string]any, len(m.weights))
	for name := range m.weights {
		weights[name] = given[name]
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if weights[name] == nil {
			return nil, fmt.Errorf("unknown weight %q; %s", name, diag.Suggest(name, m.Weights()))
		}
		if w := given[name]; math.IsNaN(w) || math.IsInf(w, 0) {
			return nil, fmt.Errorf("weight %s is %v", name, w)
		}
	}
	return weights, nil
}

// failure reports that a rule went wrong in a state, with the values that the rule read.
func (m *Model) failure(r rule, err error, state State) diag.List {
	const shown = 12
	var values []string
	for _, i := range r.Reads() {
		if a := m.scope.Attributes[i]; len(values) < shown {
			values = append(values, fmt.Sprintf("%s = %v", a.Name, a.Export(state[i])))
		}
	}
	message := err.Error()
	if len(values) > 0 {
		message += ", when " + strings.Join(values, ", ")
	}
	return diag.List{r.at.Finding(-1, "evaluation", message, "")}
}
