package model

import (
	"slices"
	"time"
)

// Memory is what alert rules remember of one stream of alerts, besides its state. The zero value is empty.
type Memory struct {
	// Windows holds, for each rule that counts, the times of the latest alerts that it matched, in order.
	Windows map[string][]time.Time `json:"windows,omitempty"`
	// Claims holds, by component and address, which of the instances that take any address has taken it.
	Claims map[string]map[string]int `json:"claims,omitempty"`
}

// window makes a rule wait for several alerts.
type window struct {
	key    string
	count  int
	within time.Duration // 0 for any time
}

// full counts an alert, and reports whether there are enough by now. One without a time counts as the latest.
func (w *window) full(m *Memory, at time.Time) bool {
	times := m.Windows[w.key]
	if at.IsZero() && len(times) > 0 {
		at = times[len(times)-1]
	}
	position, _ := slices.BinarySearchFunc(times, at, time.Time.Compare)
	times = slices.Insert(times, position, at)
	latest := times[len(times)-1]
	for len(times) > w.count || w.within > 0 && latest.Sub(times[0]) > w.within {
		times = times[1:]
	}
	if m.Windows == nil {
		m.Windows = map[string][]time.Time{}
	}
	m.Windows[w.key] = times
	return len(times) == w.count && !at.Before(times[0])
}

func (m *Memory) claim(component, address string) {
	if m.Claims == nil {
		m.Claims = map[string]map[string]int{}
	}
	if m.Claims[component] == nil {
		m.Claims[component] = map[string]int{}
	}
	m.Claims[component][address] = len(m.Claims[component])
}
