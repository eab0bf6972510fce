package mtd

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
)

const (
	// drained is the probability of an unfinished attack below which the chain is followed no further.
	drained = 1e-12
	// realTimeError bounds what is lost by dropping small probabilities when crafting is tracked.
	realTimeError = 1e-8
	// exactBytes bounds each large part of the exact method's memory.
	exactBytes = 128 << 20
)

var errTooLarge = errors.New("its Markov chain is too large")

// passage says how far to follow the chain, and at what expense.
type passage struct {
	limit
	// tracked follows the crafting ticks too, which gives the real time of each win.
	tracked bool
	// budget bounds the work. horizon is the number of ticks expected, so as to give up early.
	budget, horizon float64
	progress        func(Method, int, int)
}

// wins holds the probability of a win by crafting ticks and then by tick, cumulated over the ticks.
type wins []struct {
	first int64
	by    []float64
}

func (w *wins) add(crafting int, tick int64, p float64) (grown int) {
	if more := crafting + 1 - len(*w); more > 0 {
		*w, grown = append(*w, make(wins, more)...), 4*more
	}
	column := &(*w)[crafting]
	if column.by == nil {
		column.first = max(1, tick-stride) // the wins of a step come in any order
	}
	if more := int(tick-column.first) + 1 - len(column.by); more > 0 {
		more = max(more, len(column.by))
		column.by, grown = append(column.by, make([]float64, more)...), grown+more
	}
	column.by[tick-column.first] += p
	return grown
}

// by returns the probability of a win, given the last tick that counts for each number of crafting ticks.
func (w wins) by(last func(crafting int64) int64) (p float64) {
	for crafting, column := range w {
		if i := last(int64(crafting)) - column.first; i >= 0 && column.by != nil {
			p += column.by[min(i, int64(len(column.by)-1))]
		}
	}
	return min(p, 1)
}

// solution is what following the chain has found.
type solution struct {
	wins
	ticks int64 // followed
	// rest is what remained unfinished then, by crafting ticks from low on.
	rest                    []float64
	low                     int
	meanTicks, meanCrafting float64
}

// follow propagates the chain from tick 1.
func (e *Evaluator) follow(ctx context.Context, s *space, p passage) (*solution, error) {
	m, result := &mover{space: s}, new(solution)
	s.work = 0
	m.now.width = 1
	s.begin(func(at position, _ int32, share float64) {
		m.now.live, m.now.mass = append(m.now.live, s.id(at)), append(m.now.mass, share)
	})
	for cells, reported := 0, 0.0; result.ticks < p.ticks; {
		tick := result.ticks + 1
		key := s.nextWalk(tick, p.ticks)
		fits := true
		for i := range s.site.techniques {
			if t := &s.site.techniques[i]; t.canFire(tick) && !t.hopsWithWalk() {
				fits = fits && e.step(m, s.fires[i], tick, &p)
			}
		}
		fits = fits && e.step(m, s.walker(key), tick, &p)
		result.ticks += int64(key.ticks)
		cells += result.collect(&m.now)
		projected := s.work * max(1, p.horizon/float64(result.ticks))
		if !fits || s.bytes > 2*exactBytes || cells > exactBytes/8 || s.work > p.budget/32 && projected > p.budget {
			return nil, errTooLarge
		}
		if rest := floats.Sum(result.rest); rest < drained || p.tracked && rest < realTimeError/4 {
			result.rest = nil
			break
		}
		const stepWork, reportEvery = 200, 1e6
		if s.work += stepWork; s.work > reported+reportEvery {
			if reported = s.work; ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if p.progress != nil {
				p.progress(Exact, int(result.ticks), int(max(p.horizon, float64(result.ticks))))
			}
		}
	}
	for _, column := range result.wins {
		floats.CumSum(column.by, column.by)
	}
	result.meanTicks += float64(floats.Sum(result.rest) * float64(result.ticks))
	result.meanCrafting = m.crafting
	return result, nil
}

// step applies an operator at the start of a tick, to what is still within the limit of real time.
func (e *Evaluator) step(m *mover, op *operator, tick int64, p *passage) (fits bool) {
	if !p.tracked {
		m.apply(op)
		return true
	}
	late := func(column int) bool { return e.clock(tick-1, int64(m.now.low+column)) >= p.clock }
	from, to := 0, m.now.width
	for from < to && late(from) {
		from++
	}
	for from < to && late(to-1) {
		to--
	}
	return m.applyTracking(op, from, to, exactBytes/16)
}

// collect takes the wins of the step that has just ended, and returns by how many cells they grew.
func (s *solution) collect(now *spread) (grown int) {
	s.rest, s.low = append(s.rest[:0], make([]float64, now.width)...), now.low
	for i, id := range now.live {
		switch {
		case id >= stride && now.width == 1:
			s.rest[0] += now.mass[i]
		case id >= stride:
			floats.Add(s.rest, now.row(i))
		default:
			tick := s.ticks - int64(id)
			for column, p := range now.row(i) {
				if p > 0 {
					grown += s.add(now.low+column, tick, p)
					s.meanTicks += float64(p * float64(tick))
				}
			}
		}
	}
	return grown
}

func (s *solution) inTicks() *distribution {
	return &distribution{
		unit: 1, end: s.ticks,
		wonBy: func(tick int64) float64 { return s.by(func(int64) int64 { return tick }) },
		cutBefore: func(tick int64) float64 {
			if s.ticks < tick {
				return floats.Sum(s.rest)
			}
			return 0
		},
	}
}

// inRealTime needs crafting to have been tracked up to that time, unless all ticks are equally long.
func (e *Evaluator) inRealTime(s *solution, end int64) *distribution {
	return &distribution{
		unit: 1 / microsecond, end: min(end, s.ticks*max(e.craftTime, e.otherTime)),
		wonBy: func(time int64) float64 {
			return s.by(func(crafting int64) int64 {
				if time < crafting*e.craftTime {
					return 0
				}
				return crafting + (time-crafting*e.craftTime)/e.otherTime
			})
		},
		cutBefore: func(time int64) (p float64) {
			for column, rest := range s.rest {
				if e.clock(s.ticks+1, int64(s.low+column)) <= time {
					p += rest
				}
			}
			return p
		},
	}
}
