package mtd

import (
	"context"
	"math"
	"slices"
)

// attempt is a try at an exact answer.
type attempt struct {
	e     *Evaluator
	space *space
	passage
	patient bool
	latest  int64 // a real time by which nearly all wins have come
}

// attempt plays a few runs, to learn how far the chain will have to be followed.
func (e *Evaluator) attempt(ctx context.Context, options Options, until limit) (*attempt, error) {
	const pilotRuns = 200
	if options.Method == Simulated {
		return nil, &NotExactError{}
	}
	if reason := e.whyNotExact(); reason != "" {
		return nil, &NotExactError{reason}
	}
	pilot, _, err := e.simulate(ctx, Options{Runs: pilotRuns, Workers: options.Workers}, 0, until)
	if err != nil {
		return nil, err
	}
	a := &attempt{e: e, space: e.newSpace(), patient: options.Method == Exact}
	a.ticks, a.drained, a.progress = until.ticks, drained, options.Progress
	winnable := slices.ContainsFunc(pilot, func(o Outcome) bool { return o.Won })
	for i, o := range pilot {
		if winnable {
			a.latest = max(a.latest, e.clock(int64(o.Ticks), int64(o.Crafting))/4*5)
		}
		pilot[i].Won = true
	}
	// In an exponential tail, what is left falls fivefold from the median to the ninth decile.
	lengths := sampledTicks(pilot)
	median, decile := *lengths.quantile(0.5), *lengths.quantile(0.9)
	a.horizon = min(decile+(decile-median)*math.Log(0.1/drained)/math.Log(5), float64(until.ticks))
	return a, nil
}

func (a *attempt) follow(ctx context.Context, c carrier, p passage, budget float64) (*solution, error) {
	if p.budget = budget; a.patient {
		p.budget *= 20
	}
	return a.space.follow(ctx, c, p)
}

func (a *attempt) inTicks(ctx context.Context, budget float64) (*solution, error) {
	return a.follow(ctx, &flow{space: a.space}, a.passage, budget)
}

func (a *attempt) inRealTime(ctx context.Context, end int64) (*distribution, error) {
	p := a.passage
	p.drained, p.horizon = realTimeError/4, min(p.horizon/2, float64(end/min(a.e.craftTime, a.e.otherTime)))
	s, err := a.follow(ctx, &spread{space: a.space, clock: a.e.clock, end: end}, p, riskBudget)
	if err != nil {
		return nil, err
	}
	return a.e.inRealTime(s, end), nil
}
