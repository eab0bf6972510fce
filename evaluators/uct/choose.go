package uct

import (
	"math"
	"slices"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

// candidate is the best action so far. Its regret is how much worse than the guide's guess it turns out.
type candidate struct {
	action int
	regret float64
}

var noCandidate = candidate{-1, math.Inf(1)}

// choose picks an action that can run and is not excluded, or returns -1. Where the node has an action that
// is usual, those that interact with it come first: the others mostly do the same things in another order.
func (c *scout) choose(usual int) (int, error) {
	best := noCandidate
	c.keptAction = -1
	var err error
	if c.strainOf != nil {
		c.strain = c.strainOf(c.state)
		best.action, err = c.relief()
	}
	if usual >= 0 && c.guide.near != nil && best.action < 0 && err == nil {
		err = c.consider(&best, c.guide.near[usual], false)
	}
	// One part is finished before the next is begun, so that rollouts meet in the same states.
	for i := c.focus; i < len(c.guide.parts) && best.action < 0 && err == nil; i++ {
		p := &c.guide.parts[i]
		if p.value[p.key(c.state)] == 0 {
			if i == c.focus {
				c.focus++
			}
		} else if err = c.consider(&best, p.actions, true); err == nil && best.regret > c.guide.stepCost/2 {
			err = c.consider(&best, p.near, true)
		}
	}
	if best.action >= 0 || err != nil {
		return best.action, err
	}
	return c.chooseAtRandom()
}

// relief returns the action that lowers the strain most for its cost, if that pays over the work that is
// left. This is Smith's rule for the order of jobs.
func (c *scout) relief() (int, error) {
	work := 0.0
	for i := range c.guide.parts {
		work -= c.guide.parts[i].value[c.guide.parts[i].key(c.state)]
	}
	best, most := -1, 0.0
	for action := 0; action < c.actions && c.strain > 1; action++ {
		regret, _, err := c.judge(action)
		if err != nil {
			return -1, err
		} else if math.IsInf(regret, 1) {
			continue
		}
		relief := 0.0
		for i, o := range c.outcomes.List {
			if next := c.outcomes.Next(i); o.P > 0 && !slices.Equal(next, c.state) {
				relief += float64(o.P * (c.strain - c.strainOf(next)))
			}
		}
		if rate := relief / (c.guide.costs[action] + c.guide.stepCost); rate > most*(1+1e-9) && relief*work/2 > regret*c.strain {
			best, most = action, rate
		}
	}
	return best, nil
}

// consider stops at the first action that the guide finds no fault with.
func (c *scout) consider(best *candidate, actions []int, onlyProgress bool) error {
	for _, action := range actions {
		regret, progress, err := c.judge(action)
		if err != nil {
			return err
		}
		flawless := regret <= c.guide.stepCost/2
		if regret < best.regret && (!onlyProgress || flawless || progress > 0) {
			if c.prefer(best, action, regret); flawless {
				break
			}
		}
	}
	return nil
}

func (c *scout) prefer(best *candidate, action int, regret float64) {
	*best, c.keptAction = candidate{action, regret}, action
	c.outcomes, c.kept = c.kept, c.outcomes
}

// chooseAtRandom takes the better of two actions.
func (c *scout) chooseAtRandom() (int, error) {
	best := noCandidate
	for range min(2, c.actions) {
		from := int(c.trial.random.Below(int64(c.actions)))
		regret := math.Inf(1)
		for i := 0; i < c.actions && math.IsInf(regret, 1); i++ {
			var err error
			action := from + i
			if action >= c.actions {
				action -= c.actions
			}
			if regret, _, err = c.judge(action); err != nil {
				return -1, err
			}
			if regret < best.regret {
				c.prefer(&best, action, regret)
			}
		}
	}
	return best.action, nil
}

// judge gives an infinite regret to an action that cannot run or is excluded.
func (c *scout) judge(action int) (regret, progress float64, err error) {
	out := c.outcomes
	if c.excluded[action] == c.turn {
		return math.Inf(1), 0, nil
	}
	if err := out.Load(c.model, c.state, action); err != nil || len(out.List) == 0 {
		return math.Inf(1), 0, err
	}
	regret = c.guide.stepCost
	for i, o := range out.List {
		if o.P > 0 {
			change, _ := c.guide.change(c.state, action, out.Next(i), c.riskCost())
			regret, progress = regret-float64(o.P*(o.Reward/c.strain+change)), progress+float64(o.P*change)
		}
	}
	if !(regret < math.MaxFloat64) {
		regret = math.MaxFloat64 // so that it is chosen in the end, and its mistake reported
	}
	return regret, progress, nil
}

func (c *scout) riskCost() float64 { return -c.search.deadEnd }

// guess is the guide's value of a state. The guide knows nothing of discounting, so under that it only
// chooses actions.
func (c *scout) guess(state mdp.State) (guess float64, hopeless bool) {
	for i := 0; i < len(c.guide.parts) && !c.search.options.Discounted; i++ {
		p := &c.guide.parts[i]
		key := p.key(state)
		guess, hopeless = guess+p.guess(key, c.riskCost()), hopeless || p.hopeless(key)
	}
	return guess, hopeless
}

func (c *scout) change(action int, next mdp.State) (change float64, hopeless bool) {
	if c.search.options.Discounted {
		return 0, false
	}
	return c.guide.change(c.state, action, next, c.riskCost())
}
