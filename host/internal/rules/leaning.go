package rules

import "math"

// Leaning says how near a condition is to holding, from 0 where it cannot to 1 where it must. In between it
// is only a guess, which rises as more of a conjunction holds, or as a count nears its threshold.
func (a *Analyser) Leaning(r *Rule) float64 {
	a.scope, a.records = r.scope, nil
	return a.leaning(r.root)
}

func (a *Analyser) leaning(t *term) (degree float64) {
	switch {
	case t.operator == opNot:
		return 1 - a.leaning(t.operands[0])
	case t.operator == opAnd || t.operator == opOr:
		// As if the operands were independent chances.
		degree = 1
		for _, operand := range t.operands {
			degree *= math.Abs(truth(t.operator == opOr) - a.leaning(operand))
		}
		return math.Abs(truth(t.operator == opOr) - degree)
	case t.operator >= opEqual && t.operandType == Real:
		return comparisonLeaning(t.operator, a.term(t.operands[0], wantNumber), a.term(t.operands[1], wantNumber))
	default:
		span := a.term(t, wantBool)
		return (span.Low + span.High) / 2
	}
}

func comparisonLeaning(op operator, left, right Span) float64 {
	if holds := combineSpans(op, left, right); holds.IsPoint() {
		return holds.Low
	}
	excess := (left.Low + left.High - right.Low - right.High) / 2
	if excess-excess != 0 {
		return 0.5
	}
	switch above := 0.5 + excess/(2+2*math.Abs(excess)); op {
	case opEqual:
		return min(above, 1-above)
	case opNotEqual:
		return max(above, 1-above)
	case opLess, opAtMost:
		return 1 - above
	default:
		return above
	}
}
