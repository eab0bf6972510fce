package rules

import "math"

// Span holds all the values that something can have, written as for an [Attribute].
type Span struct{ Low, High float64 }

// Point returns the span of one value.
func Point(value float64) Span { return Span{value, value} }

// IsPoint reports whether the span holds one value.
func (s Span) IsPoint() bool { return s.Low == s.High }

var (
	anyNumber = Span{math.Inf(-1), math.Inf(1)}
	anyTruth  = Span{0, 1}
)

func anyValueOf(a *Attribute) Span {
	switch a.Type {
	case Bool:
		return anyTruth
	case String:
		return Span{0, float64(len(a.Values) - 1)}
	default:
		return anyNumber
	}
}

func (s Span) union(t Span) Span { return Span{min(s.Low, t.Low), max(s.High, t.High)} }

// around gives up on the side of a number that expr, with its integers, might compute otherwise.
func around(a, b float64, more ...float64) Span {
	s := Span{min(a, b), max(a, b)}
	for _, x := range more {
		s = s.union(Point(x))
	}
	if math.IsNaN(ordinary(s.Low)) {
		s.Low = anyNumber.Low
	}
	if math.IsNaN(ordinary(s.High)) {
		s.High = anyNumber.High
	}
	return s
}

// times takes 0 times an unbounded number for 0.
func times(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return a * b
}

func combineSpans(op operator, a, b Span) Span {
	switch op {
	case opAdd:
		return around(a.Low+b.Low, a.High+b.High)
	case opSubtract:
		return around(a.Low-b.High, a.High-b.Low)
	case opMultiply:
		return around(times(a.Low, b.Low), times(a.Low, b.High), times(a.High, b.Low), times(a.High, b.High))
	case opDivide:
		if b.Low <= 0 && b.High >= 0 {
			return anyNumber
		}
		return around(a.Low/b.Low, a.Low/b.High, a.High/b.Low, a.High/b.High)
	case opMin:
		return Span{min(a.Low, b.Low), min(a.High, b.High)}
	case opMax:
		return Span{max(a.Low, b.Low), max(a.High, b.High)}
	case opEqual:
		return Span{truth(a.IsPoint() && a == b), truth(a.Low <= b.High && b.Low <= a.High)}
	case opNotEqual:
		return combineSpans(opEqual, a, b).not()
	case opLess:
		return Span{truth(a.High < b.Low), truth(a.Low < b.High)}
	case opAtMost:
		return combineSpans(opLess, b, a).not()
	case opGreater:
		return combineSpans(opLess, b, a)
	default:
		return combineSpans(opLess, a, b).not()
	}
}

func (s Span) not() Span { return Span{1 - s.High, 1 - s.Low} }
