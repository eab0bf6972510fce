package mtd

import "github.com/riposte-irs/riposte/sdk"

// feed supplies one run with the shifts of one technique. Its ticks are the strategy's own.
type feed struct {
	*technique
	// due is the tick of the next shift, or else the first that the strategy has not been asked about.
	due    int64
	run    sdk.Run     // Until is the last tick that queue covers
	queue  []sdk.Shift // from a strategy that is asked
	drawn  int64       // the next value of one that is not
	direct bool        // whether it is not

	alarms sdk.Random
	quiet  int64 // the attacker's exposed ticks until the next alarm, or 0 if none will come
}

func (f *feed) start(t *technique, seed uint64, pool, value int64) {
	f.technique, f.direct, f.queue, f.quiet = t, t.promised(), nil, 0
	f.run = sdk.Run{Seed: seed, Pool: pool, Last: sdk.Shift{Tick: 1, Value: value}, Alarms: f.run.Alarms[:0], Until: 1}
	if t.Detect > 0 && !f.direct {
		f.alarms = sdk.NewRandom(sdk.Scramble(^seed))
		f.quiet = t.detection.trials(&f.alarms)
	}
	f.lookAhead()
}

func (f *feed) lookAhead() {
	switch {
	case f.direct:
		random, gap := f.run.Random(), f.traits.Period
		if gap == 0 {
			gap = f.firing.trials(&random)
		}
		f.due, f.drawn = f.run.Last.Tick+min(gap, never), random.Below(f.run.Pool)
	case len(f.queue) > 0:
		f.due = f.queue[0].Tick
	default:
		f.due = f.run.Until + 1
	}
}

// now returns the strategy's tick at the start of a run's tick.
func (f *feed) now(tick, clock int64) int64 {
	if f.unit == 0 {
		return tick
	}
	return clock/f.unit + 1
}

func (f *feed) starved() bool { return !f.direct && len(f.queue) == 0 }

// skipTo merges the shifts of a direct feed that are due into the last of them.
func (f *feed) skipTo(now int64) {
	if period := f.traits.Period; period == 0 {
		f.due = now
	} else if now-f.due >= period {
		f.run.Last.Tick = now - (now-1)%period - period
		f.lookAhead()
	}
}

// pop takes the shift that is due, and returns how far round the pool it moves. With moves in place of
// values, techniques that share a dimension each keep their method.
func (f *feed) pop() (step int64) {
	before := f.run.Last.Value
	if f.direct {
		f.run.Last.Tick, f.run.Last.Value = f.due, f.drawn
	} else {
		f.run.Last, f.queue = f.queue[0], f.queue[1:]
		stale := 0
		for stale < len(f.run.Alarms) && f.run.Alarms[stale] < f.run.Last.Tick {
			stale++
		}
		if stale > 0 {
			f.run.Alarms = append(f.run.Alarms[:0], f.run.Alarms[stale:]...)
		}
	}
	f.lookAhead()
	if step = f.run.Last.Value - before; step < 0 {
		step += f.run.Pool
	}
	return step
}

// expose counts the ticks that the attacker has just spent in sight, which end before that tick and time.
// An alarm voids what the strategy has said of the future.
func (f *feed) expose(ticks, tick, clock int64) {
	if f.quiet -= ticks; f.quiet > 0 {
		return
	}
	f.quiet = f.detection.trials(&f.alarms)
	if at, n := f.now(tick-1, clock-1), len(f.run.Alarms); n == 0 || f.run.Alarms[n-1] < at {
		f.run.Alarms = append(f.run.Alarms, at)
		f.queue, f.run.Until = nil, f.run.Last.Tick
		f.lookAhead()
	}
}
