package model

import (
	"math"
	"slices"

	"github.com/riposte-irs/riposte/host/internal/rules"
)

// ForPricing returns a model whose reduction holds under any prices on some metrics. The reward of an action
// is 1 if some prices make it gain, and otherwise 0.
func (m *Model) ForPricing(metrics []string) *Model {
	gaining, costing := m.scope.Fixed(1), m.scope.Fixed(0)
	priced := *m
	priced.actions = slices.Clone(m.actions)
	for i := range priced.actions {
		a := &priced.actions[i]
		if a.reward.Rule = costing; slices.ContainsFunc(metrics, func(name string) bool { return a.Metrics[name] < 0 }) {
			a.reward.Rule = gaining
		}
	}
	return &priced
}

func (m *Model) price(a *action, prices map[string]float64) (sum float64) {
	for _, name := range m.metrics {
		sum += float64(prices[name] * a.Metrics[name])
	}
	return sum
}

// Largest returns the size of the largest value that an action has for a metric.
func (m *Model) Largest(metric string) (size float64) {
	for _, a := range m.actions {
		size = max(size, math.Abs(a.Metrics[metric]))
	}
	return size
}

// UnitPrices returns the price that a weight of 1 puts on the metric of its name. It returns nil unless the
// reward is just such a sum for these metrics.
func (c *Machine) UnitPrices(metrics []string) map[string]float64 {
	m, spans := c.model, make([]rules.Span, len(c.layout.Fields))
	for i := range spans {
		spans[i] = c.layout.Fields[i].Span()
	}
	analyser := &rules.Analyser{Now: spans, Next: spans}
	reward := func(a *action, given map[string]float64) float64 {
		weights, err := m.weighted(given)
		if span := analyser.Number(a.reward.Rule, rules.Records{"action": a.metrics, "worst": m.worst, "weights": weights}); err == nil && span.IsPoint() {
			return span.Low
		}
		return math.NaN()
	}
	units, trial, prices := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for i, name := range metrics {
		at := slices.IndexFunc(m.actions, func(a action) bool { return a.Metrics[name] != 0 })
		if m.weights[name] == nil || at < 0 {
			return nil
		}
		units[name] = -reward(&m.actions[at], map[string]float64{name: 1}) / m.actions[at].Metrics[name]
		if trial[name] = math.Sqrt(float64(i) + 2.5); !(units[name] > 0) {
			return nil
		}
		prices[name] = trial[name] * units[name]
	}
	for i := range m.actions {
		if price := m.price(&m.actions[i], prices); !(math.Abs(reward(&m.actions[i], trial)+price) <= 1e-9*math.Abs(price)) {
			return nil
		}
	}
	return units
}
