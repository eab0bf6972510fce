package game

import (
	"context"
	"slices"
)

// region is the states from which the defender can make sure of reaching some ends, whatever the attacker
// does, with a strategy that does (de Alfaro, Henzinger and Kupferman's almost-sure reachability).
type region struct {
	inside   []bool
	strategy *Strategy
}

// keeps reports whether a row stays in the region against every move.
func (r *region) keeps(t *table, row int) bool {
	for column := range t.columns {
		if slices.ContainsFunc(t.at(row, column).next, func(s uint32) bool { return !r.inside[s] }) {
			return false
		}
	}
	return true
}

func (g *Game) force(ctx context.Context, ends []bool) (*region, error) {
	r := &region{slices.Repeat([]bool{true}, len(ends)), g.cheapStrategy()}
	for {
		reached, err := g.grow(ctx, ends, func(t *table, state uint32, reached []bool) bool {
			return r.inside[state] && r.advances(t, state, reached)
		})
		if err != nil || slices.Equal(reached, r.inside) {
			return r, err
		}
		r.inside = reached
	}
}

// grow adds states to some for as long as any joins. It sweeps in both directions, since the ends tend to
// come late in the numbering, but not always.
func (g *Game) grow(ctx context.Context, some []bool, joins func(t *table, state uint32, reached []bool) bool) ([]bool, error) {
	reached := slices.Clone(some)
	var waiting []uint32
	for state := range g.states() {
		if !reached[state] && !g.Space.Graph.Terminal(state) {
			waiting = append(waiting, state)
		}
	}
	var t table
	for before := -1; len(waiting) != before && ctx.Err() == nil; {
		before = len(waiting)
		slices.Reverse(waiting)
		waiting = slices.DeleteFunc(waiting, func(state uint32) bool {
			g.load(&t, state)
			reached[state] = joins(&t, state, reached)
			return reached[state]
		})
	}
	return reached, ctx.Err()
}

// advances looks for rows that keep to the region, and among which each move meets one that may get nearer.
func (r *region) advances(t *table, state uint32, reached []bool) bool {
	nearer := func(row, column int) bool {
		return slices.ContainsFunc(t.at(row, column).next, func(s uint32) bool { return reached[s] })
	}
	found := false
	action := t.cheapest(func(row int) bool {
		for column := range t.columns {
			if !nearer(row, column) {
				return false
			}
		}
		keeps := r.keeps(t, row)
		found = found || keeps
		return keeps
	})
	if found {
		r.strategy.set(state, []int32{action}, []float64{1})
		return true
	}
	var shares []float64
	for column := range t.columns {
		row := 0
		for row < len(t.rows) && (!nearer(row, column) || !r.keeps(t, row)) {
			row++
		}
		if row == len(t.rows) {
			return false
		}
		if shares == nil {
			shares = make([]float64, len(t.rows))
		}
		shares[row] += 1 / float64(len(t.columns))
	}
	r.strategy.set(state, t.rows, shares)
	return true
}

// withDeadEnds adds to the goal the states from which not even both sides together can reach it.
func (g *Game) withDeadEnds(ctx context.Context) ([]bool, error) {
	ends, err := g.grow(ctx, g.Space.Goal, func(t *table, _ uint32, reached []bool) bool {
		return slices.ContainsFunc(t.cells, func(c cell) bool { return slices.ContainsFunc(c.next, func(s uint32) bool { return reached[s] }) })
	})
	for state, hopeful := range ends {
		ends[state] = g.Space.Goal[state] || !hopeful
	}
	return ends, err
}
