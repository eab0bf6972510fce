package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/host/internal/text"
	"github.com/riposte-irs/riposte/host/internal/yamldoc"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

const (
	maxMetrics  = 100
	maxOutcomes = 1000
)

// writtenAction is an action whose keys are read, but whose rules are not yet compiled. The names of the
// metrics must be known before any rule is.
type writtenAction struct {
	yamldoc.Entry
	fields  yamldoc.Fields
	metrics []yamldoc.Entry
	owner   *instance // nil for an action of the model itself
}

func readActions(n yamldoc.Node) []writtenAction {
	var actions []writtenAction
	names := map[string]bool{}
	for _, entry := range n.Entries() {
		a := writtenAction{Entry: entry, fields: entry.Value.Fields("when", "metrics", "set", "outcomes")}
		for _, metric := range a.fields.Get("metrics").Entries() {
			if !names[metric.Name] && len(names) == maxMetrics {
				metric.Key.Fail("limit", fmt.Sprintf("a model can have at most %d metrics", maxMetrics), "")
				continue
			}
			a.metrics, names[metric.Name] = append(a.metrics, metric), true
		}
		actions = append(actions, a)
	}
	return actions
}

func metricNames(actions []writtenAction) []string {
	var names []string
	for _, a := range actions {
		for _, metric := range a.metrics {
			if !slices.Contains(names, metric.Name) {
				names = append(names, metric.Name)
			}
		}
	}
	return names
}

func (l *loader) declareMetrics(metrics []string) {
	zeros := map[string]any{}
	for _, name := range metrics {
		zeros[name] = 0.0
	}
	l.scope.Record("action", rules.UseAction, zeros)
	l.scope.Record("worst", rules.UseAction, zeros)
}

func (l *loader) loadSide(written []writtenAction, metrics []string, reward rule) side {
	s := side{reward: reward, metrics: metrics, worst: map[string]any{}}
	var rewarded []string
	var last *instance
	for i, w := range written {
		a := l.action(w, reward)
		if a.reward.Rule != nil && (i == 0 || w.owner != last && (last == nil || w.owner.component != last.component)) {
			rewarded = append(rewarded, a.reward.Fields("action")...)
		}
		last = w.owner
		for _, name := range s.metrics {
			a.metrics[name] = a.Metrics[name]
			if worst, seen := s.worst[name].(float64); !seen || a.Metrics[name] > worst {
				s.worst[name] = a.Metrics[name]
			}
		}
		s.actions = append(s.actions, a)
	}
	l.findMisspeltMetrics(written, rewarded)
	return s
}

func (l *loader) action(w writtenAction, reward rule) action {
	if w.owner != nil {
		defer func(outer rules.Place) { l.place = outer }(l.place)
		l.place = rules.Place{Self: &w.owner.Instance}
		if own := w.owner.component.fields.Get("reward"); own.Present() {
			reward = l.rule(own, rules.Real, rewardRule)
		}
	}
	a := action{
		Action: mdp.Action{Name: w.Name, Metrics: map[string]float64{}}, key: w.Key, metrics: map[string]any{},
		when: l.condition(w.fields.Get("when"), stateRule), reward: reward, outcomes: l.outcomes(w),
	}
	for _, metric := range w.metrics {
		a.Metrics[metric.Name], _ = l.number(metric.Value)
	}
	return a
}

// findMisspeltMetrics matters because a metric that is left out is 0, which makes its action look free.
func (l *loader) findMisspeltMetrics(written []writtenAction, rewarded []string) {
	written = slices.DeleteFunc(slices.Clone(written), func(w writtenAction) bool {
		return w.owner != nil && w.owner.component.instances[0] != &w.owner.Instance
	})
	uses := map[string]int{}
	for _, w := range written {
		for _, metric := range w.metrics {
			uses[metric.Name]++
		}
	}
	for _, w := range written {
		for _, metric := range w.metrics {
			if uses[metric.Name] > 1 || slices.Contains(rewarded, metric.Name) {
				continue
			}
			meant := diag.Closest(metric.Name, rewarded)
			if meant != "" && !slices.ContainsFunc(w.metrics, func(e yamldoc.Entry) bool { return e.Name == meant }) {
				l.doubt(metric.Key, "unused-metric", fmt.Sprintf("only %s has the metric %s, and the reward does not read it", w.Name, metric.Name), diag.Suggest(metric.Name, rewarded))
			}
		}
	}
}

func (l *loader) outcomes(w writtenAction) []outcome {
	list := w.fields.Entry("outcomes")
	only := outcome{p: rule{Rule: l.scope.Literal(1)}, set: l.assignments(w.fields.Get("set"), stateRule)}
	if !list.Key.Present() {
		return []outcome{only}
	}
	w.fields.Entry("set").Key.Fail("conflict", "an action has either set or outcomes, not both", "move these assignments into each outcome")
	items := list.Value.Items()
	if len(items) > maxOutcomes {
		list.Key.Fail("limit", fmt.Sprintf("an action can have at most %d outcomes", maxOutcomes), "")
		return nil
	}
	var outcomes []outcome
	sum, known := 0.0, len(items) > 0 || !list.Value.IsMapping()
	for _, item := range items {
		fields := item.Fields("name", "p", "set")
		o := outcome{p: l.rule(fields.Need("p", "0.5"), rules.Real, stateRule), set: l.assignments(fields.Get("set"), stateRule)}
		o.name, _ = fields.Get("name").Name()
		p, constant := l.constant(o.p, &rules.Attribute{Name: "the probability", Type: rules.Real})
		if err := checkProbability(p); constant && err != nil {
			suggestion := ""
			if p >= 2 {
				suggestion = "write 70% as 0.7"
			}
			l.fail(o.p.at, "probability", err.Error(), suggestion)
			constant = false
		}
		sum, known, outcomes = sum+p, known && constant, append(outcomes, o)
	}
	if err := checkSum(w.Name, sum); known && err != nil {
		l.fail(list.Key, "probability", err.Error(), "write a third as 1/3; an outcome without set changes nothing")
	}
	return outcomes
}

// checkProbability lets rounding pass, as in 1 - 0.9 - 0.1.
func checkProbability(p float64) error {
	if p >= -negligible && p <= 1+statespace.Tolerance {
		return nil
	}
	return fmt.Errorf("the probability is %s, outside 0 to 1", text.Number(p))
}

const negligible = 1e-15

func checkSum(action string, sum float64) error {
	if math.Abs(sum-1) <= statespace.Tolerance/2 {
		return nil
	}
	return fmt.Errorf("the probabilities of %s sum to %.12g, not 1", action, sum)
}
