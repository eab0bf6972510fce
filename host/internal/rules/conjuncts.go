package rules

import (
	"reflect"

	"github.com/expr-lang/expr/ast"
)

// Conjuncts returns the smallest conditions that must all hold for a Boolean rule to hold.
func (r *Rule) Conjuncts() (conjuncts []*Rule) {
	var collect func(t *term, negated bool)
	collect = func(t *term, negated bool) {
		switch {
		case t.operator == opNot:
			collect(t.operands[0], !negated)
		case t.operator == opAnd && !negated || t.operator == opOr && negated:
			for _, operand := range t.operands {
				collect(operand, negated)
			}
		case negated:
			t = logical(&ast.UnaryNode{Operator: "!", Node: t.node}, opNot, t)
			fallthrough
		default:
			conjuncts = append(conjuncts, &Rule{Uses: t.uses, scope: r.scope, root: t})
		}
	}
	collect(r.root, false)
	return conjuncts
}

// All returns the rule that holds where all the conditions do. It is safe for concurrent use.
func (s *Scope) All(conditions []*Rule) *Rule {
	if len(conditions) == 1 {
		return conditions[0]
	}
	nodes, terms := make([]ast.Node, len(conditions), len(conditions)+1), make([]*term, len(conditions))
	for i, c := range conditions {
		nodes[i], terms[i] = c.root.node, c.root
	}
	t := logical(balanced("&&", append(nodes, &ast.BoolNode{Value: true})), opAnd, terms...)
	if len(conditions) == 0 {
		t.operator = opNone
	}
	return &Rule{Uses: t.uses, scope: s, root: t}
}

// Fixed returns the rule that always gives a number. It is safe for concurrent use.
func (s *Scope) Fixed(number float64) *Rule {
	node := &ast.FloatNode{Value: number}
	node.SetType(reflect.TypeFor[float64]())
	return &Rule{scope: s, root: &term{node: node}}
}

func logical(node ast.Node, op operator, operands ...*term) *term {
	t := &term{node: node, operator: op, operandType: Bool}
	t.adopt(operands)
	return t
}
