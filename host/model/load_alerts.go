package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/riposte-irs/riposte/host/internal/rules"
	"github.com/riposte-irs/riposte/host/internal/yamldoc"
)

func (l *loader) loadAlerts(own yamldoc.Node) {
	l.alertRules = l.alertList(own)
	l.inventory = map[string]Instance{}
	watches := map[*component]*watch{}
	for _, c := range l.components {
		if match := c.fields.Get("match"); match.Present() {
			watches[c] = &watch{component: c.Name, match: l.rule(match, rules.String, rules.UseAlert), byAddress: map[string][]*watched{}}
		}
	}
	l.forInstances(func(i *instance) {
		l.inventory[i.Name] = Instance{Name: i.Name, Component: i.component.Name, Addresses: i.addresses}
		target := &watched{i.Name, l.alertList(i.component.fields.Get("alerts"))}
		switch w := watches[i.component]; {
		case w == nil:
			l.alertRules = append(l.alertRules, target.rules...)
			if len(target.rules) > 0 && len(i.addresses) > 0 {
				l.fail(i.component.key, "missing-key", "the instances of "+i.Kind.Name+" have addresses, but its alert rules would move them all", "add match: alert.target, or match: alert.attacker")
			}
		case slices.Contains(i.addresses, anyAddress):
			w.spare, l.watched = append(w.spare, target), append(l.watched, target)
		default:
			l.watched = append(l.watched, target)
			addresses := append([]string{canonicalAddress(i.Name)}, i.addresses...)
			slices.Sort(addresses)
			for _, address := range slices.Compact(addresses) {
				w.byAddress[address] = append(w.byAddress[address], target)
			}
		}
	})
	for _, c := range l.components {
		if w := watches[c]; w != nil {
			l.watches = append(l.watches, *w)
		}
	}
}

func (l *loader) alertList(n yamldoc.Node) (list []alertRule) {
	for i, item := range n.Items() {
		fields := item.Fields("when", "count", "within", "set")
		list = append(list, alertRule{
			l.condition(fields.Get("when"), onAlertRule), l.assignments(fields.Need("set", "{attacked: true}"), onAlertRule),
			l.window(fields, l.place.Self.Member(fmt.Sprintf("alerts[%d]", i))),
		})
	}
	return list
}

func (l *loader) window(fields yamldoc.Fields, key string) *window {
	const most = 10_000
	if !fields.Get("count").Present() && !fields.Get("within").Present() {
		return nil
	}
	count, _ := l.constant(l.rule(fields.Need("count", "5"), rules.Int, constantRule), &rules.Attribute{Name: "the count", Type: rules.Int, Min: 1, Max: most})
	w := &window{key: key, count: int(count)}
	if written, ok := fields.Get("within").Text("a duration"); ok {
		var err error
		if w.within, err = time.ParseDuration(written); err != nil || w.within <= 0 {
			fields.Get("within").Fail("type", fmt.Sprintf("%q is not a duration", written), "write it as in 90s, 10m or 24h")
		}
	}
	return w
}
