package model

import (
	"fmt"
	"slices"

	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/host/internal/yamldoc"
)

// noOp is the attacker's move that does nothing. It is always open, and comes first.
const noOp = "noOp"

// opponent is the attacker's side.
type opponent struct {
	side
	discount, busy float64
}

func (l *loader) loadAttacker(n yamldoc.Node) {
	fields := n.Fields("actions", "reward", "discount", "busy")
	actions := readActions(fields.Need("actions", "{exploit: {set: {attacked: true}}}"))
	actions = slices.DeleteFunc(actions, func(a writtenAction) bool {
		if a.Name == noOp {
			a.Key.Fail("name", fmt.Sprintf("%q is always open to the attacker", noOp), "remove it, or choose another name")
		}
		return a.Name == noOp
	})
	metrics := metricNames(actions)
	l.declareMetrics(metrics)
	actions = slices.Insert(actions, 0, writtenAction{Entry: yamldoc.Entry{Name: noOp, Key: n}})
	reward := l.rule(fields.Need("reward", "action.damage"), rules.Real, rewardRule)
	l.attacker = &opponent{side: l.loadSide(actions, metrics, reward), discount: 0.9}
	for i := range l.attacker.actions {
		a := &l.attacker.actions[i]
		if a.worst = l.attacker.worst; a.Metrics[timeMetric] < 0 {
			a.key.Fail("range", "an attack cannot take a negative time", "")
		}
	}
	if discount, ok := l.number(fields.Get("discount")); ok {
		if l.attacker.discount = discount; discount < 0 || discount >= 1 {
			fields.Get("discount").Fail("range", "the discount must be at least 0 and less than 1", "")
		}
	}
	if l.attacker.busy, _ = l.number(fields.Get("busy")); l.attacker.busy < 0 {
		fields.Get("busy").Fail("range", "the busy time cannot be negative", "")
	}
}
