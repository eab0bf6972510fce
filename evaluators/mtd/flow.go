package mtd

import "math"

// carrier holds the probability of each position, and moves it along the chain.
type carrier interface {
	put(id int32, p float64)
	// apply takes a step at the start of a tick, and reports whether the result fits in memory.
	apply(op *operator, tick int64) (fits bool)
	// collect takes the wins of a walk that has just ended, and notes what is left.
	collect(s *solution)
}

// flow is the carrier that follows ticks alone. It goes through the positions in the order in which
// they are stored, which is several times faster than keeping a list of the live ones.
type flow struct {
	*space
	now, next []float64
	low, high int32 // no position outside them is live, apart from the wins
	moved     float64
	crafting  float64 // expected so far
}

func (f *flow) grow() {
	if more := len(f.positions) - len(f.now); more > 0 {
		f.now, f.next = append(f.now, make([]float64, more)...), append(f.next, make([]float64, more)...)
	}
}

func (f *flow) put(id int32, p float64) {
	f.grow()
	f.now[id], f.low, f.high = p, stride, max(f.high, id)
}

func (f *flow) apply(op *operator, _ int64) bool {
	const negligible, edgeWork = 1e-22, 2
	low, high, edges, moved, crafting := int32(math.MaxInt32), int32(0), 0, 0.0, 0.0
	now, next := f.now, f.next
	for id := f.low; id <= f.high; id++ {
		p := now[id]
		if now[id] = 0; p < negligible {
			continue
		}
		if !op.has(id) {
			f.addRow(op, id)
			f.grow()
			if now, next = f.now, f.next; f.bytes > exactBytes {
				return false
			}
		}
		r := &op.rows[id]
		for _, e := range op.edges[r.from:r.to] {
			next[e.to] += float64(p * e.p)
		}
		low, high, edges = min(low, r.lowest), max(high, op.edges[r.to-1].to), edges+int(r.to-r.from)
		moved, crafting = moved+p, crafting+float64(p*r.meanCrafting)
	}
	f.work += float64(edges*edgeWork) + float64(max(f.high-f.low, 0))
	f.now, f.next, f.low, f.high, f.moved, f.crafting = next, now, low, high, moved, f.crafting+crafting
	return true
}

func (f *flow) collect(s *solution) {
	for spare, p := range f.now[:stride] {
		if p > 0 {
			s.win(0, s.ticks-int64(spare), p)
			f.moved, f.now[spare] = f.moved-p, 0
		}
	}
	s.rest, s.meanCrafting = append(s.rest[:0], f.moved), f.crafting
}
