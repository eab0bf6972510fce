package mtd

import (
	"gonum.org/v1/gonum/floats"
)

// sheet has a row for each live position, and a column for each number of crafting ticks from low on.
type sheet struct {
	live       []int32
	mass       []float64
	low, width int
}

func (s *sheet) row(i int) []float64 { return s.mass[i*s.width:][:s.width] }

// spread is the carrier that follows the crafting ticks too, and so the real clock, up to a time.
type spread struct {
	*space
	clock     func(ticks, crafting int64) int64
	end       int64
	now, next sheet
	slots     []int32  // by position: 1 + its row in next, or 0
	bands     [][2]int // by row of now: the columns that matter
}

func (s *spread) put(id int32, p float64) {
	s.now = sheet{append(s.now.live, id), append(s.now.mass, p), 0, 1}
}

// slot returns the row of a position in next.
func (s *spread) slot(id int32) []float64 {
	if s.slots[id] == 0 {
		s.next.live = append(s.next.live, id)
		s.slots[id] = int32(len(s.next.live))
		s.next.mass = append(s.next.mass, make([]float64, s.next.width)...)
	}
	return s.next.row(int(s.slots[id] - 1))
}

// narrow finds the band of each row, and returns the columns that the step will fill.
func (s *spread) narrow(op *operator, tick int64) (first, end int) {
	const negligible = 1e-17
	late := func(column int) bool { return s.clock(tick-1, min(int64(s.now.low+column), tick-1)) >= s.end }
	from, to := 0, s.now.width
	for from < to && late(from) {
		from++
	}
	for from < to && late(to-1) {
		to--
	}
	first, end, s.bands = to, from, s.bands[:0]
	for i, id := range s.now.live {
		cells, a, b := s.now.row(i), from, to
		for a < b && (id < stride || cells[a] < negligible) {
			a++
		}
		for a < b && cells[b-1] < negligible {
			b--
		}
		if s.bands = append(s.bands, [2]int{a, b}); a < b && s.bytes <= exactBytes {
			if !op.has(id) {
				s.addRow(op, id)
			}
			first, end = min(first, a), max(end, b+int(op.rows[id].mostCrafted))
		}
	}
	return first, max(first, end)
}

func (s *spread) apply(op *operator, tick int64) bool {
	const edgeWork, cellWork = 10, 0.3
	first, end := s.narrow(op, tick)
	s.work += float64(len(s.now.mass))
	s.slots = append(s.slots, make([]int32, len(s.positions)-len(s.slots))...)
	s.next = sheet{s.next.live[:0], s.next.mass[:0], s.now.low + first, end - first}
	for i, band := range s.bands {
		cells := s.now.row(i)[band[0]:band[1]]
		if s.bytes+16*len(s.next.mass) > exactBytes {
			return false
		} else if len(cells) == 0 {
			continue
		}
		r := &op.rows[s.now.live[i]]
		for _, e := range op.edges[r.from:r.to] {
			floats.AddScaled(s.slot(e.to)[band[0]-first+int(e.crafted):][:len(cells)], e.p, cells)
		}
		s.work += float64(float64(r.to-r.from) * (edgeWork + float64(cellWork*float64(len(cells)))))
	}
	for _, id := range s.next.live {
		s.slots[id] = 0
	}
	s.now, s.next = s.next, s.now
	return true
}

func (s *spread) collect(into *solution) {
	into.rest, into.low = append(into.rest[:0], make([]float64, s.now.width)...), s.now.low
	for i, id := range s.now.live {
		if id >= stride {
			floats.Add(into.rest, s.now.row(i))
			continue
		}
		for column, p := range s.now.row(i) {
			if p > 0 {
				into.win(s.now.low+column, into.ticks-int64(id), p)
			}
		}
	}
}
