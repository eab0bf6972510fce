package mtd

// FoundBy returns, for each tick from 0, the probability that the chain has left its first reconnaissance.
func (e *Evaluator) FoundBy(ticks int64) []float64 {
	m, found := &mover{space: e.newSpace()}, []float64{0}
	m.begin(func(at position, _ int32, p float64) { m.now = spread{[]int32{m.id(at)}, []float64{p}, 0, 1} })
	for tick := int64(1); tick <= ticks; tick++ {
		m.apply(m.walker(walkKey{ticks: 1}))
		found = append(found, found[tick-1])
		for i, id := range m.now.live {
			if m.positions[id].state != Reconnaissance {
				found[tick], m.now.mass[i] = found[tick]+m.now.mass[i], 0
			}
		}
		if m.site.techniques[0].canFire(tick + 1) {
			m.apply(m.fires[0])
		}
	}
	return found
}
