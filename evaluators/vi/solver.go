package vi

import (
	"context"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/internal/markov"
	"github.com/riposte-irs/riposte/evaluators/internal/scc"
)

// solver raises values from below, and changes an action only for one that is strictly better. That
// keeps it out of free loops: a policy can then stop ending only by entering a loop that gains reward.
type solver struct {
	*problem
	v      []float64
	policy []int32
	place  []int32 // of each state in the block being solved, or outside

	lowest  float64 // of the values that are final
	dearest float64 // the highest cost of a move
	noise   float64 // the relative gain below which an improvement may be rounding

	chain      markov.Chain
	x, b, wave []float64
}

const (
	outside = -1

	// settled is the relative change in a sweep at which a block counts as solved. It proves nothing:
	// the certificate does, and it refines the values where they stopped too soon.
	settled    = 1e-13
	leastNoise = 2e-15
	mostNoise  = 1e-9
	// abyss stands for the value of a policy too poor for floating point.
	abyss = -1e290

	smallComponent = 32
	wideLevel      = 2048
)

// solve fills in v, which holds the values of the terminal states, and returns a best policy.
func (p *problem) solve(ctx context.Context, v []float64) ([]int32, error) {
	n := p.graph.Len()
	s := &solver{problem: p, v: v, policy: filled[int32](n, undecided), place: filled[int32](n, outside)}
	s.chain.Spare = p.spare
	for i := range p.moves {
		if m := &p.moves[i]; !m.idle() {
			s.dearest = max(s.dearest, -m.reward)
		}
	}
	open := make([]uint32, 0, n)
	for state := range uint32(n) {
		if p.graph.Terminal(state) {
			s.lowest = min(s.lowest, v[state])
		} else {
			open = append(open, state)
		}
	}
	// Finding components takes one core longer than sweeping a shallow graph takes all of them.
	if len(p.levels) > 0 && len(open)/len(p.levels) >= wideLevel {
		if solved, err := s.solveWhole(ctx, open); solved || err != nil {
			return s.policy, err
		}
	}
	return s.policy, s.solveComponents(ctx)
}

func (s *solver) solveWhole(ctx context.Context, states []uint32) (bool, error) {
	const maxRounds, firstSweeps = 8, 24
	s.enter(states)
	defer s.leave(states)
	for round := range maxRounds {
		sweeps := firstSweeps
		if round > 0 {
			sweeps = firstSweeps / 4
		}
		change, err := s.sweepWhile(ctx, sweeps, s.sweepLevels)
		if err != nil || !s.decided(states) {
			return false, err
		}
		if change <= settled {
			return true, nil
		}
		if err := s.evaluate(ctx, states); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (s *solver) solveComponents(ctx context.Context) error {
	var finder scc.Finder
	finder.Find(s.graph.Len(), func(state uint32) []uint32 {
		_, next := s.graph.Row(state)
		return next
	})
	for states := range finder.Components() {
		if len(states) > 1 {
			if err := s.solveComponent(ctx, states); err != nil {
				return err
			}
		} else if !s.graph.Terminal(states[0]) {
			value, c := s.best(states[0])
			s.v[states[0]], s.policy[states[0]] = value, c.action
		}
		for _, state := range states {
			s.lowest = min(s.lowest, s.v[state])
		}
	}
	return ctx.Err()
}

// solveComponent alternates sweeps, which improve the policy, with exact evaluations of it.
func (s *solver) solveComponent(ctx context.Context, states []uint32) error {
	s.enter(states)
	defer s.leave(states)
	sweeps := 2
	if len(states) > smallComponent {
		sweeps = 6
		if err := s.orderFromExits(states); err != nil {
			return err
		}
	}
	best := math.Inf(-1)
	for s.noise <= mostNoise {
		change, err := s.sweepWhile(ctx, sweeps, func(i int) float64 { return s.sweep(states, i%2 == 1) })
		if err != nil || change <= settled && s.decided(states) {
			return err
		}
		if err := s.evaluate(ctx, states); err != nil {
			return err
		}
		// Policies that differ only by rounding could take turns for ever.
		total := 0.0
		for _, state := range states {
			total += s.v[state]
		}
		if total <= best {
			s.noise *= 2
		}
		best = max(best, total)
	}
	return nil
}

func (s *solver) sweepWhile(ctx context.Context, limit int, sweep func(i int) float64) (change float64, err error) {
	for i := range limit {
		if change = sweep(i); change <= settled || ctx.Err() != nil {
			break
		}
	}
	return change, ctx.Err()
}

func (s *solver) decided(states []uint32) bool {
	return !slices.ContainsFunc(states, func(state uint32) bool { return s.policy[state] == undecided })
}

// enter starts on a block of states, all of whose other successors have their final values.
func (s *solver) enter(states []uint32) {
	s.noise = leastNoise
	s.number(states)
	floor := s.floor(states)
	if floor < abyss {
		// A guess. Where it is too high, states stay undecided until their policy is evaluated.
		floor = max(abyss, s.lowest-4*s.dearest*float64(len(states)))
		for _, state := range states {
			s.policy[state] = undecided
		}
	}
	for _, state := range states {
		s.v[state] = floor
	}
}

func (s *solver) number(states []uint32) {
	for i, state := range states {
		s.place[state] = int32(i)
	}
}

func (s *solver) leave(states []uint32) {
	for _, state := range states {
		s.place[state] = outside
	}
}

// orderFromExits sorts a block by the number of moves that it takes to leave it.
func (s *solver) orderFromExits(states []uint32) error {
	// Among equals, the order of exploration keeps neighbours together.
	slices.Sort(states)
	slices.Reverse(states)
	s.number(states)
	l, err := s.link(states, s.place, nil)
	if err != nil {
		return err
	}
	order := l.upstream(l.exits())
	for i, local := range order {
		order[i] = states[local]
	}
	if len(order) == len(states) {
		copy(states, order)
		s.number(states)
	}
	return nil
}
