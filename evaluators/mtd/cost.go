package mtd

import (
	"context"

	"github.com/riposte-irs/riposte/sdk"
	"github.com/riposte-irs/riposte/sdk/wire"
)

// Cost returns what the whole defence costs to run for a span of time while nobody attacks: its firings,
// and their cost. Ticks then have their ordinary length, and no alarm is raised.
func (e *Evaluator) Cost(ctx context.Context, span Span) (firings, cost float64, err error) {
	seconds := span.Seconds + float64(float64(span.Ticks)*e.OtherSeconds)
	rates := map[*schedule]float64{}
	for _, s := range e.sites {
		for _, t := range s.techniques {
			ticks := seconds / e.OtherSeconds
			if t.Clock != 0 {
				ticks = seconds / t.Clock.Seconds()
			}
			if _, known := rates[t.schedule]; !known {
				if rates[t.schedule], err = t.rate(ctx, s.Pools[t.Dimension], max(1, int64(min(ticks, never)))); err != nil {
					return 0, 0, err
				}
			}
			n := float64(rates[t.schedule] * ticks)
			firings, cost = firings+n, cost+float64(n*t.Cost)
		}
	}
	return firings, cost, nil
}

// rate returns the firings in a tick. If the traits do not give it, it is the mean over runs of at least
// so many ticks.
func (s *schedule) rate(ctx context.Context, pool, ticks int64) (float64, error) {
	const enoughShifts, mostRequests, window = 100_000, 200, wire.MaxShifts / 2
	if s.traits.Period > 0 {
		return 1 / float64(s.traits.Period), nil
	} else if s.timed() {
		return s.traits.Rate, nil
	}
	var shifts, covered int64
	run := sdk.Run{Pool: pool, Last: sdk.Shift{Tick: 1}, Until: 1}
	for i := 0; i < mostRequests && shifts < enoughShifts; i++ {
		if run.Until > ticks {
			run = sdk.Run{Seed: run.Seed + 1, Pool: pool, Last: sdk.Shift{Tick: 1}, Until: 1}
		}
		run.Until, covered = run.Until+window, covered+window
		answer, err := s.ask(ctx, []sdk.Run{run})
		if err != nil {
			return 0, err
		}
		for _, shift := range answer.Timetables[0] {
			run.Last, shifts = shift, shifts+1
		}
	}
	return float64(shifts) / float64(covered), nil
}
