package vi

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/internal/parallel"
	"github.com/riposte-irs/riposte/evaluators/statespace"
)

// A function U with U(s) ≥ r + PU for every choice bounds the value of every policy that ends. This file
// finds an excess E such that U = v + E has that property, and checks it with rounding accounted for.

const (
	// goodEnough is the relative excess at which a certificate is accepted without refinement.
	goodEnough = 1e-7
	// cancelling is the relative difference below which the gains and losses of a loop count as equal.
	cancelling = 1e-12
)

// stage is a solved problem.
type stage struct {
	*problem
	v      []float64
	policy []int32

	// The excess of a state is relative·|v| + absolute + refined[state].
	relative, absolute float64
	refined            []float64
}

// solveStage solves p for the terminal values in v, and certifies the result.
func (p *problem) solveStage(ctx context.Context, v []float64) (*stage, error) {
	policy, err := p.solve(ctx, v)
	if err != nil {
		return nil, err
	}
	s := &stage{problem: p, v: v, policy: policy}
	return s, s.certify(ctx)
}

// ceiling is a proven bound on the value of a state. It is +Inf where no proof was found.
func (s *stage) ceiling(state uint32) float64 {
	excess := float64(s.relative*math.Abs(s.v[state])) + s.absolute
	if s.refined != nil {
		excess += s.refined[state]
	}
	if excess == 0 {
		return s.v[state]
	}
	return math.Nextafter(s.v[state]+excess, math.Inf(1))
}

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
	type interval struct{ least, most float64 }
	allowed := filled(s.workers, interval{0, math.Inf(1)})
	parallel.For(s.workers, len(s.v), grain, func(worker, from, to int) {
		least, most := allowed[worker].least, allowed[worker].most
		for state := uint32(from); state < uint32(to) && least <= most; state++ {
			here := s.v[state]
			for c := range s.choices(state) {
				advantage, rounding := c.advantage(here, s.v)
				advantage += rounding
				if s.discounted {
					if !(advantage <= least*c.leak) {
						least = max(least, advantage/c.leak)
					}
					continue
				}
				// Even the largest factor that will be accepted cannot lift such a choice above 0.
				if advantage < -goodEnough*2*c.size(s.v) {
					continue
				}
				slope := c.magnitudeDrift(here, s.v)
				switch {
				case slope < 0:
					least = max(least, advantage/-slope)
				case !(advantage <= 0):
					most = -1
				case slope > 0:
					most = min(most, -advantage/slope)
				}
			}
		}
		allowed[worker] = interval{least, most}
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

// magnitudeDrift is at least the expected change of |v| over c.
func (c choice) magnitudeDrift(here float64, v []float64) float64 {
	drift, size := 0.0, 0.0
	for i, t := range c.next {
		term := float64(c.weights[i] * (math.Abs(v[t]) - math.Abs(here)))
		drift, size = drift+term, size+math.Abs(term)
	}
	return drift + c.rounding(size)
}

// refinement finds the excess as the solution of a second problem, whose rewards are the advantages in
// the first plus a little slack. It is the error in v, so it also gives v twice the precision.
type refinement struct {
	*stage
	slack []float64 // by state, beyond rounding: room for the second solution's own error
	free  float64   // the relative loss up to which a choice can be part of a free loop
}

// attempt reports whether the stage now has a certificate that is worth keeping.
func (r *refinement) attempt(ctx context.Context) (bool, error) {
	loops, err := r.freeLoops(ctx)
	if err != nil {
		return false, err
	}
	loops.level(r.v, true)
	residual, err := r.residualProblem(ctx, loops)
	if err != nil {
		return false, err
	}
	excess := make([]float64, len(r.v))
	policy, err := residual.solve(ctx, excess)
	if gain := new(gainError); errors.As(err, &gain) || errors.Is(err, errEndless) {
		// The slack made a gain of a loop that is nearly free.
		r.free = min(r.free*100, 1e-8)
		return false, nil
	} else if err != nil {
		return false, err
	}
	loops.level(excess, false)
	proven := r.verify(loops, excess)
	accurate := true
	for s, e := range excess {
		accurate = accurate && math.Abs(e) <= 1e-12*(math.Abs(r.v[s])+r.tiny())
	}
	if proven {
		r.absolute, r.refined = 0, excess
	}
	if accurate {
		return proven, nil
	}
	// v was not as good as it looked. Take the better values, and keep the proof if there is one.
	r.policy = policy
	for s, e := range excess {
		better := r.v[s] + e
		if r.refined != nil {
			r.refined[s] = math.Nextafter(r.refined[s]-(better-r.v[s]), math.Inf(1))
		}
		r.v[s] = better
	}
	return proven, nil
}

// tiny is a value that is negligible beside the start's.
func (r *refinement) tiny() float64 { return 1e-9*math.Abs(r.v[0]) + 1e-200 }

func (r *refinement) residualProblem(ctx context.Context, loops *freeLoops) (*problem, error) {
	const (
		near         = 1e-5
		bytesPerMove = 2 * 48
	)
	var moves []move
	full := false
	residual, err := r.filter(ctx, func(s uint32, c choice) (uint32, bool) {
		if full || c.action != r.policy[s] && !c.within(near, s, r.v) {
			return 0, false
		}
		m := *c.move
		if m.reward = 0; !loops.holds(s, c) {
			advantage, rounding := c.advantage(r.v[s], r.v)
			m.reward = advantage + 2*rounding + r.slack[s] + 1e-26*(math.Abs(r.v[s])+r.tiny())
		}
		moves = append(moves, m)
		full = int64(len(moves))*bytesPerMove > r.spare
		return uint32(len(moves) - 1), true
	})
	if err != nil {
		return nil, err
	}
	if full {
		return nil, &statespace.LimitError{States: len(r.v)}
	}
	residual.moves = moves
	return residual, nil
}

// verify checks v + excess against every choice, and widens the slack where it falls short.
func (r *refinement) verify(loops *freeLoops, excess []float64) bool {
	worst := 0.0
	for s := range uint32(len(r.v)) {
		for c := range r.choices(s) {
			advantage, rounding := c.advantage(r.v[s], r.v)
			drift, size := c.drift(excess[s], excess)
			if over := advantage + rounding + drift + c.rounding(size); !(over <= 0) && !loops.holds(s, c) {
				worst = max(worst, leastNoise, over/math.Abs(excess[s]))
			}
		}
	}
	if worst == 0 {
		return true
	}
	if !(worst < 1e-10) {
		worst = settled
	}
	for s, e := range excess {
		r.slack[s] = max(r.slack[s]/2, 4*worst*math.Abs(e))
	}
	return false
}

// freeLoops are the end components of the choices that lose nothing. The true value is the same all
// over one that has no rewards, so a bound cannot have slack there, and needs none.
type freeLoops struct {
	group   []uint32
	groups  uint32
	first   []uint32 // by state, into actions
	actions []int32  // of the choices that stay in a loop
	rewards []bool   // by group: whether a choice in it gains, so that its states differ in value
}

func (r *refinement) freeLoops(ctx context.Context) (*freeLoops, error) {
	var kept []*move
	l, err := r.link(nil, nil, func(s uint32, c choice) bool {
		free := !r.discounted && c.within(r.free, s, r.v)
		if free {
			kept = append(kept, c.move)
		}
		return free
	})
	if err != nil {
		return nil, err
	}
	all := make([]uint32, len(r.v))
	for s := range all {
		all[s] = uint32(s)
	}
	ends, err := l.findEndComponents(ctx, all)
	if err != nil {
		return nil, err
	}
	loops := &freeLoops{group: ends.group, groups: ends.count, first: make([]uint32, 1, len(all)+1), rewards: make([]bool, ends.count)}
	for s, g := range ends.group {
		for c := l.firstChoice[s]; c < l.firstChoice[s+1]; c++ {
			if ends.inner[c] {
				loops.actions = append(loops.actions, kept[c].action)
				loops.rewards[g] = loops.rewards[g] || kept[c].reward > 0
			}
		}
		loops.first = append(loops.first, uint32(len(loops.actions)))
	}
	return loops, nil
}

func (f *freeLoops) holds(s uint32, c choice) bool {
	return slices.Contains(f.actions[f.first[s]:f.first[s+1]], c.action)
}

// level raises the values in each loop to the highest among them.
func (f *freeLoops) level(values []float64, onlyWithoutRewards bool) {
	if len(f.actions) == 0 {
		return
	}
	highest := filled(int(f.groups), math.Inf(-1))
	for s, g := range f.group {
		highest[g] = max(highest[g], values[s])
	}
	for s, g := range f.group {
		if !onlyWithoutRewards || !f.rewards[g] {
			values[s] = highest[g]
		}
	}
}
