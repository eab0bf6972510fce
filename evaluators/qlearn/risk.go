package qlearn

import (
	"context"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/internal/bulk"
	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/evaluators/vi"
)

const (
	resamples = 8
	// significant is the number of standard errors by which one chance must exceed another.
	significant = 3
)

// keepSafest narrows space to the choices that the steps seen do not show to be riskier than another, and
// returns each state's best chance. Estimates of equal chances always differ a little, so comparing them as
// they are would never leave the reward a say.
func (l *Learner) keepSafest(ctx context.Context, m *memory, space *statespace.Space) ([]float64, error) {
	if l.gamma < 1 {
		return bulk.Filled(len(m.Goal), 1.0), nil
	}
	hopeful := m.reaching(func(s uint32) bool { return m.Goal[s] })
	if !slices.Contains(hopeful, false) {
		return bulk.Filled(len(m.Goal), 1.0), nil
	}
	chances, err := m.chances(ctx, m.Kinds)
	if err != nil || !slices.ContainsFunc(chances, func(p float64) bool { return p > 0 && p < 1 }) {
		return chances, err
	}
	estimates := make([][resamples + 1]float64, len(m.Kinds)) // by choice; the last is from the steps as they are
	for round := range resamples + 1 {
		kinds, after := m.Kinds, chances
		if round < resamples {
			kinds = l.resample(m)
			if after, err = m.chances(ctx, kinds); err != nil {
				return nil, err
			}
		}
		m.each(func(s, id uint32, next []uint32) { estimates[id][round] = expect(&kinds[id], s, next, after) })
	}
	space.Graph, space.Goal = new(statespace.Graph), m.ends(hopeful)
	space.Graph.Extend(len(m.Goal))
	writer := statespace.Writer{Graph: space.Graph}
	var kept, successors []uint32
	m.each(func(s, id uint32, next []uint32) {
		rivals, _ := m.Graph.Row(s)
		if hopeful[s] && !slices.ContainsFunc(rivals, func(rival uint32) bool { return safer(&estimates[rival], &estimates[id]) }) {
			kept, successors = append(kept, id), append(successors, next...)
		}
		if id == rivals[len(rivals)-1] {
			kinds, row := writer.Row(s, len(kept), len(successors))
			copy(kinds, kept)
			copy(row, successors)
			kept, successors = kept[:0], successors[:0]
		}
	})
	return chances, nil
}

// ends marks the goals and the states that are not hopeful.
func (m *memory) ends(hopeful []bool) []bool {
	ends := make([]bool, len(m.Goal))
	for s := range ends {
		ends[s] = m.Goal[s] || !hopeful[s]
	}
	return ends
}

// safer compares two choices within each resample, so that the risks that they share cancel.
func safer(a, b *[resamples + 1]float64) bool {
	const rounding = 1e-9
	lead, variance := a[resamples]-b[resamples], 0.0
	if lead <= rounding*a[resamples] {
		return false
	}
	for i := range resamples {
		variance += square(a[i]-b[i]-lead) / resamples
	}
	return lead > significant*math.Sqrt(variance)
}

// resample returns the kinds as another run of the same length might have seen them: a Bayesian bootstrap,
// with log-normal weights of the right variance.
func (l *Learner) resample(m *memory) []statespace.Kind {
	kinds := slices.Clone(m.Kinds)
	shares := make([]float64, 0, 2*l.pairs+len(l.edges))
	for id := range kinds {
		k, from := &kinds[id], len(shares)
		vary := func(p float64) float64 {
			if p == 0 || p == 1 {
				return p
			}
			normal := 2 * (l.random.Float64() + l.random.Float64() + l.random.Float64() - 1.5)
			return float64(p * max(0.05, 1+normal/math.Sqrt(p*m.counts[id])))
		}
		k.Stay = vary(k.Stay)
		sum := k.Stay
		for _, p := range k.P {
			shares = append(shares, vary(p))
			sum += shares[len(shares)-1]
		}
		k.Stay, k.P = k.Stay/sum, shares[from:]
		for i := range k.P {
			k.P[i] /= sum
		}
	}
	return kinds
}

func (m *memory) chances(ctx context.Context, kinds []statespace.Kind) ([]float64, error) {
	space := m.Space
	space.Kinds = kinds
	return vi.Chances(ctx, &space)
}
