package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/host/internal/yamldoc"
)

// formatVersion is the newest version of the model format. A file that names none is of version 1.
const formatVersion = 1

// loader reads a model, and goes on after a mistake so as to find them all.
type loader struct {
	*Model
	document  *yamldoc.Document
	overrides map[string]any
	runner    rules.Runner
}

const (
	constantRule = rules.Use(0)
	stateRule    = rules.UseState
	rewardRule   = rules.UseState | rules.UseNext | rules.UseWeights | rules.UseAction
	onAlertRule  = rules.UseState | rules.UseAlert
	anyRule      = rewardRule | onAlertRule
)

func (l *loader) load(root yamldoc.Node) {
	top := root.Fields("$schema", "version", "name", "params", "weights", "state", "define", "goal", "reward",
		"actions", "scenarios", "alerts", "policies", "attacker")
	if !root.IsMapping() || !l.checkVersion(top.Get("version")) {
		return
	}
	l.Name, _ = top.Get("name").Name()
	l.loadParams(top.Get("params"))
	l.loadWeights(top.Get("weights"))
	l.loadState(top.Need("state", "{attacked: true}"))
	actions := readActions(top.Need("actions", "{block: {set: {attacked: false}}}"))
	l.declareMetrics(actions)
	l.scope.Record("alert", rules.UseAlert, alertRecord(new(alerts.Alert), alerts.Fields(), map[string]any{}))
	l.loadDefinitions(top.Get("define"))
	l.goal = l.rule(top.Need("goal", `"!attacked"`), rules.Bool, stateRule)
	l.side = l.loadSide(actions, top.Need("reward", "-action.time"))
	l.loadScenarios(top.Get("scenarios"))
	for _, item := range top.Get("alerts").Items() {
		fields := item.Fields("when", "set")
		l.alertRules = append(l.alertRules, alertRule{
			l.condition(fields.Get("when"), onAlertRule), l.assignments(fields.Need("set", "{attacked: true}"), onAlertRule),
		})
	}
	l.loadPolicies(top.Get("policies"))
	if attacker := top.Get("attacker"); attacker.Present() {
		l.loadAttacker(attacker)
	}
}

func (l *loader) checkVersion(n yamldoc.Node) bool {
	version, ok := n.Scalar("a version")
	if ok && version != formatVersion {
		n.Fail("version", fmt.Sprintf("the model is in format version %v, and this Riposte reads version %d", version, formatVersion), "use a newer Riposte")
		return false
	}
	return true
}

func (l *loader) declarable(entry yamldoc.Entry) bool {
	err := l.scope.CheckName(entry.Name)
	if err != nil {
		entry.Key.Fail("name", err.Error(), "choose another name")
	}
	return err == nil
}

func (l *loader) loadParams(n yamldoc.Node) {
	for _, entry := range n.Entries() {
		if !l.declarable(entry) {
			continue
		}
		l.params = append(l.params, entry.Name)
		value, ok := entry.Value.Data()
		if override, given := l.overrides[entry.Name]; given && ok {
			var err error
			if value, err = overridden(value, override); err != nil {
				entry.Key.Fail("type", fmt.Sprintf("cannot set %s: %v", entry.Name, err), "")
				ok = false
			}
		}
		if ok {
			l.scope.Constant(entry.Name, value)
		} else {
			l.scope.Broken(entry.Name)
		}
	}
}

func (l *loader) loadWeights(n yamldoc.Node) {
	l.weights = map[string]any{}
	for _, entry := range n.Entries() {
		l.weights[entry.Name], _ = l.number(entry.Value)
	}
	l.scope.Record("weights", rules.UseWeights, l.weights)
}

func (l *loader) loadDefinitions(n yamldoc.Node) {
	for _, entry := range n.Entries() {
		if !l.declarable(entry) {
			continue
		}
		if defined := l.rule(entry.Value, rules.Any, anyRule); defined.Rule != nil {
			l.scope.Define(entry.Name, defined.Rule)
		} else {
			l.scope.Broken(entry.Name)
		}
	}
}

func (l *loader) loadScenarios(n yamldoc.Node) {
	for _, entry := range n.Entries() {
		l.scenarios = append(l.scenarios, scenario{entry.Name, l.assignments(entry.Value, constantRule)})
	}
}

// BuiltinPolicies are the names that a fixed policy cannot take, since simulations use them.
func BuiltinPolicies() []string { return []string{"optimal", "discounted", "greedy"} }

func (l *loader) loadPolicies(n yamldoc.Node) {
	actions := l.actionNames()
	for _, entry := range n.Entries() {
		if slices.Contains(BuiltinPolicies(), entry.Name) {
			entry.Key.Fail("name", fmt.Sprintf("%q is the name of a built-in policy", entry.Name), "choose another name")
		}
		p := policy{name: entry.Name}
		for _, item := range entry.Value.Items() {
			fields := item.Fields("when", "do")
			name, ok := fields.Need("do", "ACTION").Name()
			index := slices.Index(actions, name)
			if ok && index < 0 {
				fields.Get("do").Fail("unknown-name", fmt.Sprintf("unknown action %q", name), diag.Suggest(name, actions))
			}
			p.rules = append(p.rules, policyRule{l.condition(fields.Get("when"), stateRule), index})
		}
		l.policies = append(l.policies, p)
	}
}

func (l *loader) loadAttacker(n yamldoc.Node) {
	fields := n.Fields("actions", "reward", "discount", "busy")
	actions := readActions(fields.Need("actions", "{exploit: {set: {attacked: true}}}"))
	l.declareMetrics(actions)
	attacker := l.loadSide(actions, fields.Need("reward", "action.damage"))
	l.attacker = &attacker
	if discount, ok := l.number(fields.Get("discount")); ok && (discount < 0 || discount >= 1) {
		fields.Get("discount").Fail("range", "the discount must be at least 0 and less than 1", "")
	}
	if busy, ok := l.number(fields.Get("busy")); ok && busy < 0 {
		fields.Get("busy").Fail("range", "the busy time cannot be negative", "")
	}
}

// rule compiles a scalar: a string is an expr rule, and a Boolean or number is itself.
func (l *loader) rule(n yamldoc.Node, want rules.Type, allowed rules.Use) rule {
	value, ok := n.Scalar("a rule")
	if !ok || l.document.Full() {
		return rule{}
	}
	var compiled *rules.Rule
	if source, isRule := value.(string); isRule {
		var mistakes []rules.Mistake
		compiled, mistakes = l.scope.Compile(source, allowed)
		for _, m := range mistakes {
			if m.Code == "syntax" && m.Suggestion == "" && n.CutByComment() {
				m.Suggestion = "YAML takes # for the start of a comment; put the rule in quotes"
			}
			l.document.Add(n.Finding(m.Offset, m.Code, m.Message, m.Suggestion))
		}
	} else {
		compiled = l.scope.Literal(value)
	}
	if compiled == nil {
		return rule{}
	}
	if err := compiled.Gives(want); err != nil {
		n.Fail("type", err.Error(), "")
		return rule{}
	}
	return rule{compiled, n}
}

// condition is a Boolean rule that is true if left out.
func (l *loader) condition(n yamldoc.Node, allowed rules.Use) rule {
	if !n.Present() {
		return rule{Rule: l.scope.Literal(true)}
	}
	return l.rule(n, rules.Bool, allowed)
}

// constant evaluates a rule that reads only params, as a value of target.
func (l *loader) constant(r rule, target *rules.Attribute) (float64, bool) {
	if r.Rule == nil || r.Uses != 0 {
		return 0, false
	}
	value, err := evaluate(&l.runner, r, target, nil, nil)
	if err != nil {
		r.at.Fail("range", err.Error(), "")
	}
	return value, err == nil
}

func (l *loader) number(n yamldoc.Node) (float64, bool) {
	return l.constant(l.rule(n, rules.Real, constantRule), &rules.Attribute{Name: "the value", Type: rules.Real})
}

func evaluate(runner *rules.Runner, r rule, target *rules.Attribute, state State, records rules.Records) (float64, error) {
	result, err := runner.Run(r.Rule, state, records)
	if err != nil {
		return math.NaN(), err
	}
	return target.Import(result)
}

func (l *loader) assignments(n yamldoc.Node, allowed rules.Use) []assignment {
	var set []assignment
	for _, entry := range n.Entries() {
		index, found := l.scope.Find(entry.Name)
		switch declared, sound := l.scope.Declared(entry.Name); {
		case found:
			value := l.assigned(entry.Value, l.scope.Attributes[index], allowed)
			l.constant(value, l.scope.Attributes[index])
			set = append(set, assignment{index, value})
		case !declared:
			entry.Key.Fail("unknown-name", fmt.Sprintf("unknown attribute %q", entry.Name), diag.Suggest(entry.Name, l.Attributes()))
		case sound:
			entry.Key.Fail("unknown-name", fmt.Sprintf("%s is not an attribute, so it cannot be set", entry.Name), "move it under state")
		}
	}
	return set
}

// assigned compiles the value of an assignment. A value of a string attribute may stand bare.
func (l *loader) assigned(n yamldoc.Node, target *rules.Attribute, allowed rules.Use) rule {
	if target.Type != rules.String {
		return l.rule(n, target.Type, allowed)
	}
	word, ok := n.Text("a value or a rule")
	declared, _ := l.scope.Declared(word)
	switch {
	case !ok:
		return rule{}
	case slices.Contains(target.Values, word):
		if other, _ := l.scope.Compile(word, allowed); declared && other != nil && other.Gives(rules.String) == nil {
			n.Fail("ambiguous", fmt.Sprintf("%s is both a value of %s and a name in rules", word, target.Name),
				fmt.Sprintf(`write '"%[1]s"' for the value, or (%[1]s) for the name`, word))
		}
		return rule{l.scope.Literal(word), n}
	case !declared && !strings.ContainsAny(word, `"'([.?`):
		n.Fail("unknown-value", fmt.Sprintf("%s is never %q", target.Name, word), diag.Suggest(word, target.Values))
		return rule{}
	default:
		return l.rule(n, rules.String, allowed)
	}
}

func sortedKeys(table map[string]any) []string { return slices.Sorted(maps.Keys(table)) }
