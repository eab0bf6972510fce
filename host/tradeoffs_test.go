package host_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/riposte-irs/riposte/host"
)

func TestTradeoffsHoldThePlanForAnyWeights(t *testing.T) {
	model, options := singleHost(t), host.Options{Scenario: "combined"}
	got, err := model.Tradeoffs(t.Context(), host.TradeoffOptions{Options: options})
	if err != nil || !got.Complete || !got.ModelWeights {
		t.Fatal(got, err)
	}
	listed := func(weights map[string]float64) int {
		options.Weights = weights
		best := plan(t, model, options).Expected
		return slices.IndexFunc(got.Plans, func(p host.Tradeoff) bool {
			return !slices.ContainsFunc(got.Metrics, func(name string) bool { return !near(p.Expected[name], best[name]) })
		})
	}
	for i, p := range got.Plans {
		if at := listed(p.Weights); at != i {
			t.Errorf("the weights of plan %d give plan %d", i, at)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		weights := map[string]float64{"time": random.ExpFloat64(), "cost": random.ExpFloat64(), "impact": random.ExpFloat64() / 30}
		if listed(weights) < 0 {
			t.Errorf("the plan for %v is missing", weights)
		}
	}
}
