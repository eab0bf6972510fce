package mtd

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// spread is the probability of each live position, in a row with a column for each number of crafting
// ticks from low on. Where crafting is not tracked, there is one column.
type spread struct {
	live       []int32
	mass       []float64
	low, width int
}

func (p *spread) row(i int) []float64 { return p.mass[i*p.width:][:p.width] }

// mover applies operators to a spread.
type mover struct {
	*space
	now, next spread
	slots     []int32  // by position: 1 + its row in next, or 0
	bands     [][2]int // by row of now: the columns that matter
	crafting  float64  // expected so far
}

// slot returns the row of a position in next.
func (m *mover) slot(id int32) int {
	if m.slots[id] == 0 {
		m.next.live = append(m.next.live, id)
		m.slots[id] = int32(len(m.next.live))
		size := len(m.next.mass)
		m.next.mass = slices.Grow(m.next.mass, m.next.width)[:size+m.next.width]
		clear(m.next.mass[size:])
	}
	return int(m.slots[id] - 1)
}

func (m *mover) open(low, width int) {
	m.next = spread{m.next.live[:0], m.next.mass[:0], low, width}
}

func (m *mover) growSlots() {
	if more := len(m.positions) - len(m.slots); more > 0 {
		m.slots = append(m.slots, make([]int32, more)...)
	}
}

func (m *mover) close() {
	for _, id := range m.next.live {
		m.slots[id] = 0
	}
	m.now, m.next = m.next, m.now
}

// apply takes a step without tracking crafting, and drops the wins of the last.
func (m *mover) apply(op *operator) {
	const negligible, edgeWork = 1e-22, 3
	m.open(0, 1)
	edges := 0
	for i, id := range m.now.live {
		p := m.now.mass[i]
		if id < stride || p < negligible {
			continue
		}
		r := m.row(op, id)
		m.growSlots()
		m.crafting += float64(p * r.meanCrafting)
		edges += len(r.edges) + 1
		for _, e := range r.edges {
			if slot := m.slots[e.to]; slot != 0 {
				m.next.mass[slot-1] += float64(p * e.p)
			} else {
				m.next.live, m.next.mass = append(m.next.live, e.to), append(m.next.mass, p*e.p)
				m.slots[e.to] = int32(len(m.next.live))
			}
		}
	}
	m.work += float64(edges * edgeWork)
	m.close()
}

// applyTracking takes a step for the columns from one up to another. It gives up, and returns false, if
// the result would have more than so many cells.
func (m *mover) applyTracking(op *operator, from, to, mostCells int) bool {
	const negligible, edgeWork, cellWork = 1e-14, 10, 0.3
	first, end := to, from
	m.bands = m.bands[:0]
	for i, id := range m.now.live {
		cells, a, b := m.now.row(i), from, to
		for a < b && (id < stride || cells[a] < negligible) {
			a++
		}
		for a < b && cells[b-1] < negligible {
			b--
		}
		if m.bands = append(m.bands, [2]int{a, b}); a < b {
			first, end = min(first, a), max(end, b+int(m.row(op, id).mostCrafted))
		}
	}
	m.work += float64(len(m.now.mass))
	m.growSlots()
	m.open(m.now.low+first, max(end-first, 0))
	for i, band := range m.bands {
		cells := m.now.row(i)[band[0]:band[1]]
		if len(cells) == 0 {
			continue
		}
		edges := op.rows[m.now.live[i]].edges
		for _, e := range edges {
			floats.AddScaled(m.next.row(m.slot(e.to))[band[0]-first+int(e.crafted):][:len(cells)], e.p, cells)
		}
		if m.work += float64(len(edges)) * (edgeWork + float64(cellWork*float64(len(cells)))); len(m.next.mass) > mostCells {
			return false
		}
	}
	m.close()
	return true
}
