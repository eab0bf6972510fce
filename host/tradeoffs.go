package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/riposte-irs/riposte/evaluators/tradeoff"
	"github.com/riposte-irs/riposte/host/internal/diag"
)

// The limits of [TradeoffOptions].
const (
	DefaultMaxPlans    = 100
	MaxTradeoffMetrics = 8
)

// TradeoffOptions says which metrics to weigh against one another.
type TradeoffOptions struct {
	// Of the Options, neither weights nor a discount apply, and planning is exact. Once the Budget, if there
	// is one, runs out, the result has the plans found by then.
	Options
	// Metrics names those to weigh, each as a cost. Empty is all that some action has.
	Metrics []string
	// MaxPlans stops the search for more, or is 0 for DefaultMaxPlans.
	MaxPlans int
}

// Tradeoffs lists the plans that are best for some weighting of the metrics. Its JSON is what riposte
// tradeoffs --json prints.
type Tradeoffs struct {
	Metrics []string `json:"metrics"`
	// Plans is in order of the first metric. Complete is false if a limit cut it short.
	Plans    []Tradeoff `json:"plans"`
	Complete bool       `json:"complete"`
	// ModelWeights reports that the reward of the model weighs these metrics, so that the Weights of a plan
	// give it as [Options.Weights]. Otherwise they are prices for one unit of each metric.
	ModelWeights bool `json:"model_weights"`
	// GoalProbability is the same for all plans, since none gives up any of it.
	GoalProbability float64        `json:"goal_probability"`
	GoalReachable   bool           `json:"goal_reachable"`
	State           map[string]any `json:"state"`
	Changes         map[string]any `json:"changes,omitempty"`
	Alerts          *AlertCounts   `json:"alerts,omitempty"`
	Warnings        []string       `json:"warnings,omitempty"`
}

// Tradeoff is one plan, with the fields of a [Plan], and weights for which it is the best.
type Tradeoff struct {
	Weights  map[string]float64 `json:"weights"`
	Expected map[string]float64 `json:"expected"`
	Steps    []Step             `json:"plan"`
	End      End                `json:"end"`
}

// Tradeoffs has the errors of [Model.Plan].
func (m *Model) Tradeoffs(ctx context.Context, options TradeoffOptions) (*Tradeoffs, error) {
	c := newClock(options.Budget)
	s, err := m.system(ctx, options.Options)
	if err != nil {
		return nil, err
	}
	result := &Tradeoffs{Alerts: s.alerts, Warnings: s.warnings()}
	if result.Metrics, err = s.metricsToWeigh(&options); err != nil {
		return nil, err
	}
	result.State, result.Changes = s.describeStart()
	frontier, limit := tradeoff.New(len(result.Metrics)), cmp.Or(options.MaxPlans, DefaultMaxPlans)
	var found []Tradeoff
	weights := frontier.Next()
	for ; weights != nil; weights = frontier.Next() {
		plan, err := s.pricedPlan(ctx, result.Metrics, weights, c)
		if errors.Is(err, ErrBudget) && len(found) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		costs := make([]float64, len(weights))
		for i, name := range result.Metrics {
			costs[i] = plan.Expected[name] / s.file.Largest(name)
		}
		if len(found) == limit && frontier.Improves(costs) {
			break
		}
		if frontier.Add(costs) {
			if err := plan.trace(ctx); err != nil {
				return nil, err
			}
			found = append(found, Tradeoff{Expected: s.allMetrics(plan.Expected), Steps: plan.Steps, End: plan.End})
			result.GoalProbability, result.GoalReachable = plan.GoalProbability, plan.GoalReachable
		}
	}
	if result.Complete = weights == nil; !result.Complete {
		result.Warnings = append(result.Warnings, fmt.Sprintf("there may be more plans than these %d; raise the limit on plans or time, or weigh fewer metrics", len(found)))
	}
	s.weigh(result, frontier, found)
	return result, nil
}

func (s *system) metricsToWeigh(o *TradeoffOptions) ([]string, error) {
	if s.file == nil || len(o.Weights) > 0 || discounts(o.Gamma) || o.Solver == SolverUCT || o.MaxPlans < 0 {
		return nil, optionErrorf("trade-offs are found exactly, for a model file, and take neither weights, a discount nor a negative number of plans")
	}
	known := slices.DeleteFunc(s.file.Metrics(), func(name string) bool { return s.file.Largest(name) == 0 })
	metrics := known
	if len(o.Metrics) > 0 {
		metrics = o.Metrics
	}
	for i, name := range metrics {
		if !slices.Contains(known, name) {
			return nil, optionErrorf("no action has the metric %q; %s", name, diag.Suggest(name, known))
		} else if slices.Contains(metrics[:i], name) {
			return nil, optionErrorf("the metric %s is named twice", name)
		}
	}
	if len(metrics) == 0 || len(metrics) > MaxTradeoffMetrics {
		return nil, optionErrorf("trade-offs weigh 1 to %d metrics, and there are %d; name some that the actions have", MaxTradeoffMetrics, len(metrics))
	}
	return metrics, nil
}

// pricedPlan plans for weights on the metrics, each scaled by its largest value.
func (s *system) pricedPlan(ctx context.Context, metrics []string, weights []float64, c clock) (*Plan, error) {
	prices := map[string]float64{}
	for i, name := range metrics {
		prices[name] = weights[i] / s.file.Largest(name)
	}
	priced, err := s.as(s.file.Priced(prices))
	if err != nil {
		return nil, err
	}
	return priced.tryExactly(ctx, priced.reduce(nil), nil, c, 1)
}

// weigh gives each plan weights with as few digits as still single it out.
func (s *system) weigh(result *Tradeoffs, frontier *tradeoff.Frontier, found []Tradeoff) {
	units := s.machine.UnitPrices(result.Metrics)
	result.ModelWeights = units != nil
	for number, plan := range found {
		middle := frontier.Weights(number)
		if middle == nil {
			continue
		}
		scales, most := make([]float64, len(middle)), 0.0
		for i, name := range result.Metrics {
			scales[i] = s.file.Largest(name) * cmp.Or(units[name], 1)
			most = max(most, middle[i]/scales[i])
		}
		rounded := make([]float64, len(middle))
		for digits := 1; digits == 1 || digits <= 17 && !frontier.Prefers(rounded, number); digits++ {
			plan.Weights = map[string]float64{}
			for i, name := range result.Metrics {
				plan.Weights[name], _ = strconv.ParseFloat(strconv.FormatFloat(middle[i]/scales[i]/most, 'g', digits, 64), 64)
				rounded[i] = plan.Weights[name] * scales[i]
			}
		}
		result.Plans = append(result.Plans, plan)
	}
	slices.SortStableFunc(result.Plans, func(a, b Tradeoff) (order int) {
		for _, name := range result.Metrics {
			order = cmp.Or(order, cmp.Compare(gap(a.Expected[name], b.Expected[name]), 0))
		}
		return order
	})
}
