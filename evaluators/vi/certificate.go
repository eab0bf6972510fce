package vi

import (
	"context"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/internal/parallel"
)

// A function U with U(s) ≥ r + PU for every choice bounds the value of every policy that ends. This file
// finds an excess E such that U = v + E has that property, and checks it with rounding accounted for.

const (
	// goodEnough is the relative excess at which a certificate is accepted without refinement.
	goodEnough = 1e-7
	// cancelling is the relative difference below which the gains and losses of a loop count as equal.
	cancelling = 1e-12
)

func (s *stage) certify(ctx context.Context) error {
	if s.certifyQuickly() {
		return nil
	}
	s.relative, s.absolute = 0, math.Inf(1)
	r := refinement{stage: s, slack: make([]float64, len(s.v)), free: cancelling}
	for range 6 {
		if done, err := r.attempt(ctx); done || err != nil {
			return err
		}
	}
	return nil
}

// certifyQuickly tries, in one pass, an excess that is constant (for discounting) or proportional to
// |v| (for models in which every good choice costs something).
func (s *stage) certifyQuickly() bool {
	allowed := filled(s.workers, factors{0, math.Inf(1)})
	parallel.For(s.workers, len(s.v), grain, func(worker, from, to int) {
		f := allowed[worker]
		for state := from; state < to && f.least <= f.most; state++ {
			s.narrow(&f, uint32(state))
		}
		allowed[worker] = f
	})
	factor, most := 0.0, math.Inf(1)
	for _, a := range allowed {
		factor, most = max(factor, a.least), min(most, a.most)
	}
	factor *= 1 + 1e-9
	if s.discounted {
		s.absolute = factor
		return factor <= goodEnough*max(math.Abs(s.v[0]), 1e-3)
	}
	s.relative = factor
	return factor <= min(most/2, goodEnough)
}

// factors is the range of the factors that work for the choices seen so far.
type factors struct{ least, most float64 }

// narrow fits f to the choices of a state. Each asks that advantage + factor·slope ≤ 0.
func (s *stage) narrow(f *factors, state uint32) {
	kinds, next := s.graph.Row(state)
	v := s.v
	here := v[state]
	for _, kind := range kinds {
		m := &s.moves[kind]
		successors := next[:len(m.weights)]
		next = next[len(successors):]
		value, magnitude := m.reward, 0.0
		for i, t := range successors {
			term := float64(m.weights[i] * v[t])
			value, magnitude = value+term, magnitude+math.Abs(term)
		}
		// No factor that will be accepted can lift such a choice above 0.
		if value-here < -2*goodEnough*(magnitude+math.Abs(here)) {
			continue
		}
		rounding := m.rounding(math.Abs(m.reward) + magnitude + math.Abs(here))
		advantage, slope := value-here+rounding, magnitude-math.Abs(here)+rounding
		if s.discounted {
			slope = -m.leak
		}
		switch {
		case slope < 0 && advantage+float64(f.least*slope) <= 0:
		case !s.discounted && m.reward <= 0 && !slices.ContainsFunc(successors, func(t uint32) bool { return v[t] > here }):
			// It leads nowhere better, and the bound rises with v.
		case slope < 0:
			f.least = max(f.least, advantage/-slope)
		case advantage <= 0:
			f.most = min(f.most, -advantage/slope)
		default:
			f.most = -1
		}
	}
}
