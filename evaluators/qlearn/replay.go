package qlearn

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/internal/scc"
	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/evaluators/vi"
)

// memory is the steps that a learner has seen, as a space that the solver can read. Each choice has a kind
// of its own, and they are numbered in the order of the states.
type memory struct {
	statespace.Space
	counts []float64 // by kind
}

func (l *Learner) recall() *memory {
	l.flush()
	m := &memory{counts: make([]float64, 0, l.pairs)}
	m.Space = statespace.Space{
		Graph: new(statespace.Graph), States: l.states, Actions: l.actions, Spare: 1 << 28,
		Goal: make([]bool, len(l.nodes)), Kinds: make([]statespace.Kind, 0, l.pairs),
	}
	m.Graph.Extend(len(l.nodes))
	writer := statespace.Writer{Graph: m.Graph}
	shares := make([]float64, 0, 2*l.pairs+len(l.edges))
	var successors []uint32
	var seen []Successor
	for s := range l.nodes {
		n := &l.nodes[s]
		m.Goal[s], successors = n.goal, successors[:0]
		for i, c := range l.choicesOf(n) {
			r := &l.records[n.at+uint32(i)]
			seen = l.successors(seen[:0], r)
			count := 0.0
			for _, next := range seen {
				count += float64(next.Count)
			}
			kind, from := statespace.Kind{Action: int(c.action), Reward: r.reward / count}, len(shares)
			for _, next := range seen {
				if share := float64(next.Count) / count; int(next.Row) == s {
					kind.Stay = share
				} else {
					shares, successors = append(shares, share), append(successors, next.Row)
				}
			}
			kind.P = shares[from:]
			m.Kinds, m.counts = append(m.Kinds, kind), append(m.counts, max(1, float64(c.uses)))
		}
		kinds, next := writer.Row(uint32(s), int(n.count), len(successors))
		for i := range kinds {
			kinds[i] = uint32(len(m.Kinds) - len(kinds) + i)
		}
		copy(next, successors)
	}
	return m
}

// each calls do for every choice.
func (m *memory) each(do func(s, id uint32, next []uint32)) {
	for s := range uint32(m.Graph.Len()) {
		kinds, next := m.Graph.Row(s)
		for _, id := range kinds {
			edges := len(m.Kinds[id].P)
			do(s, id, next[:edges])
			next = next[edges:]
		}
	}
}

// expect is the mean of values after a choice in s.
func expect(k *statespace.Kind, s uint32, next []uint32, values []float64) float64 {
	sum := float64(k.Stay * values[s])
	for i, t := range next {
		sum += float64(k.P[i] * values[t])
	}
	return sum
}

// reaching reports for each state whether the steps seen lead from it to one of the targets.
func (m *memory) reaching(target func(s uint32) bool) []bool {
	successors := func(s uint32) []uint32 {
		_, next := m.Graph.Row(s)
		return next
	}
	var finder scc.Finder
	finder.Find(m.Graph.Len(), successors)
	reaches := make([]bool, m.Graph.Len())
	for states := range finder.Components() {
		found := slices.ContainsFunc(states, func(s uint32) bool {
			return target(s) || slices.ContainsFunc(successors(s), func(t uint32) bool { return reaches[t] })
		})
		for _, s := range states {
			reaches[s] = found
		}
	}
	return reaches
}

// review marks the hopeless states and replays. It runs seldom enough to take a fixed share of the time.
func (l *Learner) review(ctx context.Context) error {
	stepsPerPair := min(max(8, l.pairs/500), 100) // a large table is slow to solve, and to change
	l.nextReview = l.steps + max(200, l.steps/32, min(stepsPerPair*l.pairs, 7*l.steps))
	if !l.replays && !l.failed {
		return nil
	}
	m := l.recall()
	if l.gamma == 1 && l.failed {
		l.failed = false
		hopeful := m.reaching(func(s uint32) bool { return m.Goal[s] || int(l.nodes[s].asked) < len(l.actions) })
		for s := range l.nodes {
			l.nodes[s].hopeless = !hopeful[s]
		}
	}
	if !l.replays {
		return nil
	}
	verdict, err := l.judge(ctx, m, false)
	if err != nil {
		return err
	}
	// These are the values on which updates would settle if the steps were replayed for ever.
	for s := range l.nodes {
		l.nodes[s].planned = uint16(verdict.actions[s])
		verdict.values[s] -= float64(l.charge() * (1 - verdict.chances[s]))
	}
	m.each(func(s, id uint32, next []uint32) {
		if kinds, _ := m.Graph.Row(s); verdict.actions[s] >= 0 {
			k := &m.Kinds[id]
			l.choices[l.nodes[s].at+id-kinds[0]].q = k.Reward + float64(l.gamma*expect(k, s, next, verdict.values))
		}
	})
	for s := range l.nodes {
		l.rank(&l.nodes[s])
	}
	return nil
}

// verdict is the best policy for the steps seen. A state without a known way to the goal has action -1.
type verdict struct {
	actions         []int32
	values, chances []float64
}

// judge solves the memory. If wary, it counts against each choice how uncertain its value is, since the
// best of many estimates is likely to be a lucky one.
func (l *Learner) judge(ctx context.Context, m *memory, wary bool) (*verdict, error) {
	space := m.Space
	chances, err := l.keepSafest(ctx, m, &space)
	if err != nil {
		return nil, err
	}
	if wary {
		values, err := l.roughValues(ctx, &space, chances)
		if err != nil {
			return nil, err
		}
		m.each(func(s, id uint32, next []uint32) { m.Kinds[id].Reward -= m.uncertainty(s, id, next, values) })
	}
	v, err := l.solve(ctx, &space)
	if err != nil {
		return nil, err
	}
	v.chances = chances
	return v, nil
}

// roughValues takes those of the table, unless they hold charges for failing.
func (l *Learner) roughValues(ctx context.Context, space *statespace.Space, chances []float64) ([]float64, error) {
	if l.failed || slices.Min(chances) < 1 {
		v, err := l.solve(ctx, space)
		return v.values, err
	}
	values := make([]float64, len(l.nodes))
	for s := range l.nodes {
		if n := &l.nodes[s]; n.count > 0 {
			values[s] = l.choices[n.slot(n.best)].q
		}
	}
	return values, nil
}

// uncertainty is the standard error of the value after a choice, as if one more use had doubled the stakes.
func (m *memory) uncertainty(s, id uint32, next []uint32, values []float64) float64 {
	k, n := &m.Kinds[id], m.counts[id]
	mean := expect(k, s, next, values)
	variance := k.Stay * square(values[s]-mean)
	for i, t := range next {
		variance += float64(k.P[i] * square(values[t]-mean))
	}
	return math.Sqrt((float64(n*variance) + square(max(math.Abs(values[s]), math.Abs(values[0])))) / (n * (n + 1)))
}

func square(x float64) float64 { return float64(x * x) }

func (l *Learner) solve(ctx context.Context, space *statespace.Space) (*verdict, error) {
	options := vi.Options{Discounted: l.gamma < 1, Gamma: l.gamma, Workers: 1}
	values, actions, err := vi.Estimate(ctx, space, options)
	// Luck can make a loop seem to gain reward. A toll on each step then grows until none does.
	for toll := 1e-6; errors.As(err, new(*vi.LoopError)); toll = min(1, 4*toll) {
		tolled, most := *space, 0.0
		tolled.Kinds = slices.Clone(space.Kinds)
		for _, k := range space.Kinds {
			most = max(most, k.Reward)
		}
		for i := range tolled.Kinds {
			tolled.Kinds[i].Reward -= float64(toll * most)
		}
		values, actions, err = vi.Estimate(ctx, &tolled, options)
	}
	return &verdict{actions: actions, values: values}, err
}
