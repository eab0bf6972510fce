package model

import (
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/uct"
)

const (
	mostChoices = 16
	// mostUnsure is the number of outcomes whose orders are tried where probabilities are not known.
	mostUnsure = 4
)

// extremeChoices returns choices of which anything that the prospects allow is a mixture. The result is
// not nil.
func extremeChoices(prospects []prospect) []uct.Choice {
	choices := []uct.Choice{}
	distributions := extremeDistributions(prospects)
	count := len(distributions)
	for _, p := range prospects {
		count = min(count*len(p.flips), mostChoices+1)
	}
	if count == 0 || count > mostChoices {
		// The planner picks the outcome as well.
		for _, p := range prospects {
			for _, flips := range p.flips {
				choices = append(choices, uct.Choice{Reward: p.reward, P: []float64{1}, Flips: []uint64{flips}})
			}
		}
		return choices
	}
	for number := range count {
		var choice uct.Choice
		rest := number / len(distributions)
		for i, p := range distributions[number%len(distributions)] {
			flips := prospects[i].flips
			if p > 0 {
				choice.P, choice.Flips = append(choice.P, p), append(choice.Flips, flips[rest%len(flips)])
				choice.Reward += float64(p * prospects[i].reward)
			}
			rest /= len(flips)
		}
		choices = append(choices, choice)
	}
	return choices
}

// extremeDistributions gives each outcome its least probability, and hands out the rest in every order.
func extremeDistributions(prospects []prospect) (distributions [][]float64) {
	least, rest := make([]float64, len(prospects)), 1.0
	var unsure []int
	for i, p := range prospects {
		if least[i], rest = max(0, p.p.Low), rest-max(0, p.p.Low); !p.p.IsPoint() {
			unsure = append(unsure, i)
		}
	}
	var handOut func(p []float64, rest float64, unsure []int)
	handOut = func(p []float64, rest float64, unsure []int) {
		if math.Abs(rest) < 1e-10 {
			if !slices.ContainsFunc(distributions, func(known []float64) bool { return slices.Equal(known, p) }) {
				distributions = append(distributions, p)
			}
			return
		}
		for at, i := range unsure {
			more, raised := max(0, min(rest, prospects[i].p.High-p[i])), slices.Clone(p)
			raised[i] += more
			handOut(raised, rest-more, slices.Delete(slices.Clone(unsure), at, at+1))
		}
	}
	if len(unsure) <= mostUnsure {
		handOut(least, rest, unsure)
	}
	return distributions
}
