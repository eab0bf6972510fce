package host

import (
	"cmp"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/vi"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

// MostAlternatives is the number of other actions that [Options.Explain] lists for a step.
const MostAlternatives = 30

// alternatives compares each action with the best of its own piece, since the others are worth the same
// after either. An action that belongs to no piece loses what it costs.
func (t *tracer) alternatives(state mdp.State, chosen int) ([]Alternative, error) {
	losses, judged := map[int]vi.Option{}, make([]bool, len(t.actions))
	value := 0.0
	for i := range t.pieces {
		p := &t.pieces[i]
		local := t.localState(p, state)
		action, err := p.action(t.ctx, local)
		if err != nil {
			return nil, err
		}
		best, options := vi.Option{Chance: 1}, p.options(local) // for a part that is secure
		if at := slices.IndexFunc(options, func(o vi.Option) bool { return o.Action == action }); at >= 0 {
			best = options[at]
		}
		for _, o := range options {
			if p.part == nil || o.Action < len(p.part.Actions) {
				losses[p.inWhole(o.Action)] = vi.Option{Value: gap(best.Value, o.Value), Chance: gap(best.Chance, o.Chance)}
			}
		}
		if value += best.Value; p.part == nil {
			judged = slices.Repeat([]bool{true}, len(judged))
			continue
		}
		for _, action := range p.part.Actions {
			judged[action] = true
		}
	}
	var alternatives []Alternative
	for action := range t.actions {
		loss, runs := losses[action]
		if !judged[action] {
			if err := t.applied.Load(t.model, state, action); err != nil {
				return nil, err
			}
			for _, o := range t.applied.List {
				loss.Value, runs = loss.Value-float64(o.P*o.Reward), true
			}
		}
		if runs && action != chosen {
			alternatives = append(alternatives, Alternative{t.actions[action].Name, value - loss.Value, loss.Value, loss.Chance})
		}
	}
	slices.SortStableFunc(alternatives, func(a, b Alternative) int {
		return cmp.Or(cmp.Compare(a.ChanceLoss, b.ChanceLoss), cmp.Compare(a.Loss, b.Loss))
	})
	return slices.Clone(alternatives[:min(len(alternatives), MostAlternatives)]), nil
}

// gap is a - b, or 0 if that is only rounding.
func gap(a, b float64) float64 {
	if math.Abs(a-b) <= 1e-11*math.Abs(a) {
		return 0
	}
	return a - b
}
