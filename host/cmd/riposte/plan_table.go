package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/riposte-irs/riposte/host"
)

// shownSteps keeps a plan with a long horizon from filling the terminal.
const shownSteps = 100

func printPlan(out io.Writer, j *job, plan *host.Plan) {
	info := j.model.Info()
	printStart(out, info, plan.Changes, plan.Alerts)
	switch {
	case !plan.GoalReachable && len(plan.Steps) == 0:
		fmt.Fprintln(out, "No plan can reach the goal.")
	case len(plan.Steps) == 0 && plan.Alerts != nil && plan.Alerts.Matched < plan.Alerts.Read+plan.Alerts.Skipped:
		fmt.Fprintln(out, "Nothing to do for the alerts that the model has rules for. It knows nothing of the others.")
	case len(plan.Steps) == 0:
		fmt.Fprintln(out, "Nothing to do: the system is already secure.")
		if len(plan.Changes) == 0 && plan.Alerts == nil && len(info.Scenarios) > 0 {
			fmt.Fprintf(out, "To plan for an attack, give --alerts, --set or a --scenario: %s.\n", strings.Join(info.Scenarios, ", "))
		}
	default:
		stepTable(info, plan).print(out)
	}
	fmt.Fprintf(out, "\nChance of success: %s\n", percent(plan.GoalProbability))
	kind, proof := "Expected reward", "proven optimal"
	if g := j.options.Gamma; g != nil && *g < 1 {
		kind = fmt.Sprintf("Discounted reward (gamma %v)", *g)
	}
	if !plan.Exact {
		proof = fmt.Sprintf("not proven; the optimum is from %s to %s", number(plan.Bounds.Low), number(plan.Bounds.High))
	}
	fmt.Fprintf(out, "%s: %s (%s, %s)\n", kind, number(plan.Value), proof, counted(plan.States, "state"))
}

func stepTable(info host.Info, plan *host.Plan) *table {
	t := &table{left: []int{1}}
	t.row(slices.Concat([]string{"#", "action"}, info.Metrics)...)
	amounts := func(metrics map[string]float64) (cells []string) {
		for _, name := range info.Metrics {
			cells = append(cells, number(metrics[name]))
		}
		return cells
	}
	for i, step := range plan.Steps[:min(len(plan.Steps), shownSteps)] {
		t.row(slices.Concat([]string{strconv.Itoa(i + 1), step.Action}, amounts(step.Metrics))...)
		for _, o := range step.Outcomes {
			if len(step.Outcomes) > 1 {
				t.note("if %s, %s: %s", condition(info, step, o), percent(o.P), sequel(o, i+1, plan))
			} else if o.End != "" {
				t.note("then %s", sequel(o, i+1, plan))
			}
		}
		for _, other := range step.Alternatives {
			t.note("instead %s: %s", other.Action, verdict(other))
		}
	}
	if more := len(plan.Steps) - shownSteps; more > 0 {
		t.note("… and %s more steps, which --json lists", humanize.Comma(int64(more)))
	}
	if plan.Expected == nil {
		t.note("The plan can go on for ever, so it has no expected totals.")
	} else if len(info.Metrics) > 0 {
		t.row(slices.Concat([]string{"", "expected total"}, amounts(plan.Expected))...)
	}
	return t
}

// condition tells one outcome of a step from the others, by its name or else by what it changes.
func condition(info host.Info, step host.Step, o host.Outcome) string {
	if o.Name != "" {
		return o.Name
	}
	if len(o.Changes) == 0 {
		return "nothing changes"
	}
	var changed, unchanged []string
	for _, name := range info.Attributes {
		value, changes := o.Changes[name]
		if !slices.ContainsFunc(step.Outcomes, func(other host.Outcome) bool { return other.Changes[name] != value }) {
			continue
		}
		if changes {
			changed = append(changed, name)
		} else {
			unchanged = append(unchanged, name)
		}
	}
	if len(changed) > 0 {
		return assignments(changed, o.Changes)
	}
	if len(unchanged) == 1 {
		return unchanged[0] + " stays as it is"
	}
	return someOf(unchanged) + " stay as they are"
}

// sequel says what follows an outcome of the step with that number.
func sequel(o host.Outcome, step int, plan *host.Plan) string {
	end, next := o.End, o.Step
	if end == "" {
		if end, next = host.EndJoins, step+1; step == len(plan.Steps) {
			end = plan.End
		}
	}
	last := map[host.End]string{host.EndGoal: "secure", host.EndDeadEnd: "a dead end", host.EndMore: "more"}[end]
	switch {
	case end != host.EndJoins:
	case next == step && len(o.Then) == 0:
		last = "try again"
	case next <= step:
		last = fmt.Sprintf("back to step %d", next)
	default:
		last = fmt.Sprintf("on to step %d", next)
	}
	if len(o.Then) == 0 {
		return last
	}
	return sequence(o.Then) + ", then " + last
}

func verdict(other host.Alternative) string {
	switch {
	case other.ChanceLoss > 0:
		return "takes " + percent(other.ChanceLoss) + " off the chance of success"
	case other.Loss > 0:
		return "worse by " + number(other.Loss)
	case other.Loss < 0:
		return "slightly less likely to succeed"
	default:
		return "as good"
	}
}
