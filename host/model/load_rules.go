package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/host/internal/yamldoc"
)

// fail reports a mistake in a rule. A rule of a component is then left alone for the other instances.
func (l *loader) fail(n yamldoc.Node, code, message, suggestion string) {
	if !l.failed[n] {
		n.Fail(code, message, suggestion)
	}
	l.failed[n] = true
}

func (l *loader) doubt(n yamldoc.Node, code, message, suggestion string) {
	finding := n.Finding(-1, code, message, suggestion)
	finding.Severity = diag.Warning
	l.document.Add(finding)
}

func (l *loader) report(n yamldoc.Node, mistakes []rules.Mistake) {
	for _, m := range mistakes {
		if m.Code == "syntax" && m.Suggestion == "" && n.CutByComment() {
			m.Suggestion = "YAML takes # for the start of a comment; put the rule in quotes"
		}
		l.document.Add(n.Finding(m.Offset, m.Code, m.Message, m.Suggestion))
		l.failed[n] = true
	}
}

// compile reads a scalar: a string is an expr rule, and a Boolean or number is itself.
func (l *loader) compile(n yamldoc.Node, allowed rules.Use) rule {
	value, ok := n.Scalar("a rule")
	if !ok || l.failed[n] || l.document.Full() {
		return rule{}
	}
	source, isRule := value.(string)
	if !isRule {
		return rule{l.scope.Literal(value), n}
	}
	compiled, mistakes := l.scope.Compile(source, allowed, l.place)
	l.report(n, mistakes)
	return rule{compiled, n}
}

func (l *loader) rule(n yamldoc.Node, want rules.Type, allowed rules.Use) rule {
	r := l.compile(n, allowed)
	if r.Rule == nil {
		return rule{}
	}
	if err := r.Gives(want); err != nil {
		l.fail(n, "type", err.Error(), "")
		return rule{}
	}
	return r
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
		l.fail(r.at, "range", err.Error(), "")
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
	entries := n.Entries()
	for _, entry := range entries {
		if l.failed[entry.Key] {
			continue
		}
		owners, name, mistakes := l.scope.Target(entry.Name, l.place)
		if l.report(entry.Key, mistakes); owners == nil && name != "" {
			set = l.assignment(set, entry, name, allowed)
		}
		for i := 0; owners != nil && i < len(owners.Instances); i++ {
			if !owners.Single {
				l.place.Element = owners.Instances[i]
			}
			set = l.assignment(set, entry, owners.Instances[i].Member(name), allowed)
			l.place.Element = nil
		}
	}
	if len(l.instances) > 0 && len(set) > 1 {
		return lastOfEach(set)
	}
	return set
}

// lastOfEach lets a later assignment replace one to a whole list, as in {hosts.up: true, host3.up: false}.
func lastOfEach(set []assignment) []assignment {
	slices.Reverse(set)
	slices.SortStableFunc(set, func(a, b assignment) int { return a.attribute - b.attribute })
	return slices.CompactFunc(set, func(a, b assignment) bool { return a.attribute == b.attribute })
}

func (l *loader) assignment(set []assignment, entry yamldoc.Entry, name string, allowed rules.Use) []assignment {
	l.scope.Settle(name)
	index, found := l.scope.Find(name)
	switch declared, sound := l.scope.Declared(name); {
	case found:
		value := l.assigned(entry.Value, l.scope.Attributes[index], allowed)
		l.constant(value, l.scope.Attributes[index])
		return append(set, assignment{index, value})
	case !declared && l.place.Self != nil:
		l.fail(entry.Key, "unknown-name", fmt.Sprintf("unknown attribute %q", name), diag.Suggest(name, slices.Concat(l.place.Self.Kind.Members, l.Attributes())))
	case !declared:
		l.fail(entry.Key, "unknown-name", fmt.Sprintf("unknown attribute %q", name), diag.Suggest(name, l.Attributes()))
	case sound:
		l.fail(entry.Key, "unknown-name", fmt.Sprintf("%s is not an attribute, so it cannot be set", entry.Name), "move it under state")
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
	switch declared = declared || l.isMember(word); {
	case !ok:
		return rule{}
	case slices.Contains(target.Values, word):
		if declared && l.givesString(word, allowed) {
			l.fail(n, "ambiguous", fmt.Sprintf("%s is both a value of %s and a name in rules", word, target.Name),
				fmt.Sprintf(`write '"%[1]s"' for the value, or (%[1]s) for the name`, word))
		}
		return rule{l.scope.Literal(word), n}
	case !declared && !strings.ContainsAny(word, `"'([.?`):
		l.fail(n, "unknown-value", fmt.Sprintf("%s is never %q", target.Name, word), diag.Suggest(word, target.Values))
		return rule{}
	default:
		return l.rule(n, rules.String, allowed)
	}
}

func (l *loader) givesString(source string, allowed rules.Use) bool {
	r, _ := l.scope.Compile(source, allowed, l.place)
	return r != nil && r.Gives(rules.String) == nil
}
