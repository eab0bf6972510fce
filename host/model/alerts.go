package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
)

// Monitor moves a state by the model's alert rules, on one goroutine.
type Monitor struct {
	model  *Model
	runner rules.Runner
	record rules.Records
	alert  map[string]any
	fields []string // that any rule reads

	// A log repeats a few signatures, so the conditions that read only the alert are remembered by
	// the fields that they read.
	deciding []string
	verdicts map[string]map[*rules.Rule]bool
	key      []byte

	stranger string
	named    bool
}

// These bound the memory of the verdicts.
const (
	maxVerdictBytes  = 1 << 10 // of a key
	maxVerdicts      = 1 << 12
	maxVerdictsOfKey = 1 << 10
)

// NewMonitor returns a monitor for streams of alerts.
func (m *Model) NewMonitor() *Monitor {
	o := &Monitor{model: m, alert: map[string]any{}, verdicts: map[string]map[*rules.Rule]bool{}}
	o.record = rules.Records{"alert": o.alert}
	for _, w := range m.watches {
		o.fields = append(o.fields, w.match.Fields("alert")...)
	}
	for _, r := range m.allAlertRules() {
		o.deciding = append(o.deciding, r.when.Fields("alert")...)
		for _, a := range r.set {
			o.fields = append(o.fields, a.value.Fields("alert")...)
		}
	}
	o.fields = append(o.fields, o.deciding...)
	for _, list := range []*[]string{&o.fields, &o.deciding} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return o
}

func (m *Model) allAlertRules() []alertRule {
	all := slices.Clone(m.alertRules)
	for _, w := range m.watched {
		all = append(all, w.rules...)
	}
	return all
}

// Addresses returns, by instance, the address that each of those with "address: any" has taken.
func (m *Model) Addresses(memory *Memory) map[string]string {
	addresses := map[string]string{}
	for _, w := range m.watches {
		for address, at := range memory.Claims[w.component] {
			addresses[w.spare[at].name] = address
		}
	}
	return addresses
}

// Instance is one of a component. Its Addresses are canonical, and may be names.
type Instance struct {
	Name, Component string
	Addresses       []string
}

// Inventory returns the instances by name. The caller must not change it.
func (m *Model) Inventory() map[string]Instance { return m.inventory }

// AddressOf returns an instance's first address or, if it takes any, the one that it has taken.
func (m *Model) AddressOf(instance string, memory *Memory) string {
	if own := m.inventory[instance].Addresses; len(own) == 0 {
		return ""
	} else if own[0] != anyAddress {
		return own[0]
	}
	return m.Addresses(memory)[instance]
}

// Matches reports whether alerts are passed to the instances that they name.
func (m *Model) Matches() bool { return len(m.watches) > 0 }

func alertRecord(alert *alerts.Alert, fields []string, into map[string]any) map[string]any {
	for _, name := range fields {
		into[name] = alert.Field(name)
	}
	return into
}

// Apply runs every rule that matches the alert, in order, and reports whether any did.
func (o *Monitor) Apply(alert *alerts.Alert, state State, memory *Memory) (bool, error) {
	alertRecord(alert, o.fields, o.alert)
	o.key, o.stranger, o.named = o.key[:0], "", false
	for _, name := range o.deciding {
		switch value := o.alert[name].(type) {
		case string:
			o.key = append(append(strconv.AppendInt(o.key, int64(len(value)), 10), ':'), value...)
		case bool:
			o.key = strconv.AppendBool(o.key, value)
		case int:
			o.key = append(strconv.AppendInt(o.key, int64(value), 10), ',')
		}
	}
	verdicts, known := o.verdicts[string(o.key)]
	if !known {
		if verdicts = map[*rules.Rule]bool{}; len(o.verdicts) == maxVerdicts {
			clear(o.verdicts)
		}
		if len(o.key) <= maxVerdictBytes {
			o.verdicts[string(o.key)] = verdicts
		}
	}
	a := application{Monitor: o, state: state, memory: memory, at: alert.Time, verdicts: verdicts}
	a.run(o.model.alertRules)
	for i := range o.model.watches {
		a.dispatch(&o.model.watches[i])
	}
	if a.failure != nil {
		a.failure[0].Message += fmt.Sprintf(", for the alert %.100q", alert.Signature)
		return false, a.failure
	}
	return a.matches > 0, nil
}

// Stranger returns the address by which the last alert was matched, if no instance of the inventory has it.
func (o *Monitor) Stranger() string {
	if o.named {
		return ""
	}
	return o.stranger
}

// application is the work on one alert. It does nothing more after a failure.
type application struct {
	*Monitor
	state    State
	memory   *Memory
	at       time.Time
	verdicts map[*rules.Rule]bool
	matches  int
	failure  diag.List
}

func (a *application) holds(when rule) bool {
	if verdict, known := a.verdicts[when.Rule]; known || a.failure != nil {
		return verdict && a.failure == nil
	}
	holds, err := evaluate(&a.runner, when, &rules.Attribute{Type: rules.Bool}, a.state, a.record)
	if err != nil {
		a.failure = a.model.failure(when, err, a.state)
		return false
	}
	if when.Uses&rules.UseState == 0 && len(a.verdicts) < maxVerdictsOfKey {
		a.verdicts[when.Rule] = holds != 0
	}
	return holds != 0
}

func (a *application) run(list []alertRule) {
	for _, r := range list {
		if !a.holds(r.when) {
			continue
		}
		if a.matches++; r.window == nil || r.window.full(a.memory, a.at) {
			a.failure = a.model.assign(&a.runner, r.set, a.state, a.record)
		}
	}
}

// dispatch runs the rules of the instances that the alert names. A new address takes the next spare
// instance, but only if a rule of that matches.
func (a *application) dispatch(w *watch) {
	result, err := a.runner.Run(w.match.Rule, nil, a.record)
	if err != nil && a.failure == nil {
		a.failure = a.model.failure(w.match, err, a.state)
	}
	written, _ := result.(string)
	address := canonicalAddress(written)
	claims := a.memory.Claims[w.component]
	claim, claimed := claims[address]
	switch named := w.byAddress[address]; {
	case claimed && claim >= 0 && claim < len(w.spare):
		a.run(w.spare[claim].rules)
	case len(named) > 0 || len(w.spare) == 0 || address == "":
		a.stranger, a.named = cmp.Or(a.stranger, address), a.named || len(named) > 0
		for _, instance := range named {
			a.run(instance.rules)
		}
	case len(claims) < len(w.spare):
		spare, before := w.spare[len(claims)], a.matches
		if a.run(spare.rules); a.matches > before {
			a.memory.claim(w.component, address)
		}
	case slices.ContainsFunc(w.spare[0].rules, func(r alertRule) bool { return r.when.Uses&rules.UseState != 0 || a.holds(r.when) }):
		message := fmt.Sprintf("all %d instances that take any address have one, and %.60q needs another", len(w.spare), address)
		a.failure = diag.List{w.match.at.Finding(-1, "limit", message, "raise their count in the inventory; those that no alert names cost little")}
	}
}
