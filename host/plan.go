package host

import (
	"encoding/json"
	"math"
)

// Plan is the best response from one state. Its JSON is what riposte plan --json prints.
type Plan struct {
	// Value is the expected total reward, or the discounted one.
	Value float64 `json:"value"`
	// Exact reports whether Value is proven to 1e-6 relative, or to 1e-9 absolute near 0.
	Exact  bool   `json:"exact"`
	Bounds Bounds `json:"bounds"`
	// GoalProbability is the chance that this plan reaches the goal. Under discounting it can be below
	// BestGoalProbability, the highest of any plan.
	GoalProbability     float64 `json:"goal_probability"`
	BestGoalProbability float64 `json:"best_goal_probability"`
	// GoalReachable is false if no plan has any chance.
	GoalReachable bool `json:"goal_reachable"`
	// Expected holds the expected total of each metric, and ExpectedSteps the number of actions. Both are
	// nil if the plan can go on for ever.
	Expected      map[string]float64 `json:"expected"`
	ExpectedSteps *float64           `json:"expected_steps"`
	// Steps is the most likely path: each step follows the likeliest outcome not yet visited. Those after
	// the first 1,000 have only their Action.
	Steps []Step `json:"plan"`
	End   End    `json:"end"`
	// State is the initial state, after the scenario and the alerts. Changes is the part of it that
	// differs from the model's own. Both are nil for a model written in Go.
	State   map[string]any `json:"state"`
	Changes map[string]any `json:"changes,omitempty"`
	Alerts  *AlertCounts   `json:"alerts,omitempty"`
	// Solver is the one that found the plan. With SolverUCT, Search says how good it is, the figures above
	// are those of this plan and not of the best, and BestGoalProbability is an upper bound.
	Solver Solver  `json:"solver"`
	Search *Search `json:"search,omitempty"`
	// Reduction is nil if none was tried.
	Reduction *Reduction `json:"reduction,omitempty"`
	// States is the number of states explored.
	States int `json:"states"`
	// Warnings says what a reader should know before relying on the plan.
	Warnings []string `json:"warnings,omitempty"`

	// Policy gives the plan's action in any state.
	Policy *Policy `json:"-"`
}

// Bounds are proven to hold the optimum. A side that is not known is infinite, and null in JSON.
type Bounds struct{ Low, High float64 }

// tight reports whether the bounds prove a value.
func (b Bounds) tight(value float64) bool { return b.High-b.Low <= max(1e-6*math.Abs(value), 1e-9) }

// MarshalJSON writes [low, high].
func (b Bounds) MarshalJSON() ([]byte, error) {
	sides := []*float64{&b.Low, &b.High}
	for i, side := range sides {
		if math.IsInf(*side, 0) || math.IsNaN(*side) {
			sides[i] = nil
		}
	}
	return json.Marshal(sides)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (b *Bounds) UnmarshalJSON(data []byte) error {
	*b = Bounds{math.Inf(-1), math.Inf(1)}
	return json.Unmarshal(data, &[2]*float64{&b.Low, &b.High})
}

// End says how a path through a plan ends.
type End string

// The ways in which a path ends.
const (
	EndGoal End = "goal"
	// EndDeadEnd is a state from which no plan can reach the goal.
	EndDeadEnd End = "dead-end"
	// EndJoins is a state of the most likely path. That path itself ends so when it can only circle.
	EndJoins End = "joins"
	// EndMore is a branch that goes on beyond the actions shown.
	EndMore End = "more"
)

// detailedSteps is the number of steps of a plan that have more than their Action.
const detailedSteps = 1000

// Step is one action on the most likely path.
type Step struct {
	Action  string             `json:"action"`
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Outcomes lists how the action can turn out, the one that the path follows first.
	Outcomes []Outcome `json:"outcomes,omitempty"`
	// Alternatives lists the other actions that could run, best first, under [Options.Explain].
	Alternatives []Alternative `json:"alternatives,omitempty"`
}

// Outcome is one way in which a step can turn out.
type Outcome struct {
	Name    string         `json:"name,omitempty"`
	P       float64        `json:"p"`
	Changes map[string]any `json:"changes,omitempty"`
	// Then is how the plan most likely goes on, and End how that ends. With EndJoins, Step is the number
	// of the step that it comes to, from 1. None is set for the outcome that the path follows.
	Then []string `json:"then,omitempty"`
	End  End      `json:"end,omitempty"`
	Step int      `json:"step,omitempty"`
}

// Alternative is what comes of taking another action once, and acting best afterwards.
type Alternative struct {
	Action string  `json:"action"`
	Value  float64 `json:"value"`
	// Loss is how far Value is below that of the plan's action. It can be negative only where the chance
	// of reaching the goal is lower, by ChanceLoss.
	Loss       float64 `json:"loss"`
	ChanceLoss float64 `json:"chance_loss"`
}

// Reduction says how a model was made smaller, without changing its value.
type Reduction struct {
	// ConstantAttributes never change from this start, and IrrelevantAttributes cannot affect the result.
	ConstantAttributes   []string `json:"constant_attributes,omitempty"`
	IrrelevantAttributes []string `json:"irrelevant_attributes,omitempty"`
	// ImpossibleActions can never run, and UnrelatedActions can neither help nor gain.
	ImpossibleActions []string `json:"impossible_actions,omitempty"`
	UnrelatedActions  []string `json:"unrelated_actions,omitempty"`
	// Parts counts the independent parts, and DistinctParts those that had to be solved.
	Parts         int `json:"parts"`
	DistinctParts int `json:"distinct_parts"`
}
