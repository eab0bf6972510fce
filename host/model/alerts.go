package model

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/riposte-irs/riposte/host/alerts"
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
	verdicts map[string][]bool
	key      []byte
}

const maxVerdictBytes = 1 << 10 // of a key; with maxVerdicts, it bounds the memory

const maxVerdicts = 1 << 14

// NewMonitor returns a monitor for a stream of alerts.
func (m *Model) NewMonitor() *Monitor {
	o := &Monitor{model: m, alert: map[string]any{}, verdicts: map[string][]bool{}}
	o.record = rules.Records{"alert": o.alert}
	for _, r := range m.alertRules {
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

func alertRecord(alert *alerts.Alert, fields []string, into map[string]any) map[string]any {
	for _, name := range fields {
		into[name] = alert.Field(name)
	}
	return into
}

// Apply runs every rule that matches the alert, in order, and reports whether any did.
func (o *Monitor) Apply(alert *alerts.Alert, state State) (bool, error) {
	alertRecord(alert, o.fields, o.alert)
	o.key = o.key[:0]
	for _, name := range o.deciding {
		switch value := o.alert[name].(type) {
		case string:
			o.key = append(append(strconv.AppendInt(o.key, int64(len(value)), 10), ':'), value...)
		case int:
			o.key = append(strconv.AppendInt(o.key, int64(value), 10), ',')
		}
	}
	verdicts, known := o.verdicts[string(o.key)]
	if !known {
		verdicts = make([]bool, len(o.model.alertRules))
	}
	matched := false
	for i, r := range o.model.alertRules {
		if !known || r.when.Uses&rules.UseState != 0 {
			holds, err := evaluate(&o.runner, r.when, &rules.Attribute{Type: rules.Bool}, state, o.record)
			if err != nil {
				return false, o.model.failure(r.when, err, state)
			}
			verdicts[i] = holds != 0
		}
		if !verdicts[i] {
			continue
		}
		matched = true
		if err := o.model.assign(&o.runner, r.set, state, o.record); err != nil {
			err[0].Message += fmt.Sprintf(", for the alert %.100q", alert.Signature)
			return false, err
		}
	}
	if !known && len(o.key) <= maxVerdictBytes {
		if len(o.verdicts) == maxVerdicts {
			clear(o.verdicts)
		}
		o.verdicts[string(o.key)] = verdicts
	}
	return matched, nil
}
