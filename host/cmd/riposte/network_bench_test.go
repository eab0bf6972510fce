//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/internal/families"
)

const examples = "../../../examples/"

func planOf(b *testing.B, t timing) (plan host.Plan) {
	b.Helper()
	if err := json.Unmarshal([]byte(t.output), &plan); err != nil {
		b.Fatal(err)
	}
	return plan
}

func BenchmarkReduced(b *testing.B) {
	riposte := build(b, ".")
	for _, c := range [][]string{
		{"shop", examples + "shop.yaml"},
		{"toggle-1000", save(b, "model.yaml", families.Toggle(1000))},
		{"farm-1000", examples + "farm.yaml"},
		{"farm-10000", examples + "farm.yaml", "--set", "size=10000"},
		{"flat-farm-1000", save(b, "model.yaml", families.Farm(1000))},
		{"flat-farm-10000", save(b, "model.yaml", families.Farm(10_000))},
	} {
		b.Run(c[0], func(b *testing.B) {
			var last timing
			for b.Loop() {
				last = mustRun(b, nil, append([]string{riposte, "plan", "--json"}, c[1:]...)...)
			}
			if b.ReportMetric(last.megabytes, "MB"); !planOf(b, last).Exact {
				b.Fatal("the plan is not exact")
			}
		})
	}
}

// BenchmarkSearch takes another seed each time, and reports how far the worst plan falls short of the optimum,
// or of its proven bound where that is not known.
func BenchmarkSearch(b *testing.B) {
	riposte, thinking := build(b, "."), []string{"--solver", "uct", "--think", "10ms"}
	for _, c := range []struct {
		name    string
		optimum float64
		flags   []string
	}{
		{"worm-8", -91, append(thinking, save(b, "model.yaml", families.Worm(8)))},
		{"single-host", -3014.0 / 3600, append(thinking, examples+"single-host.yaml", "--scenario", "combined")},
		{"toggle-50", -10, append(thinking, save(b, "model.yaml", families.Toggle(50)), "--no-reduce")},
		{"worm-40", 0, []string{examples + "worm.yaml", "--set", "size=40", "--budget", "2s"}},
		{"worm-41", 0, []string{examples + "worm.yaml", "--set", "size=41", "--budget", "2s"}},
		{"worm-400", 0, []string{examples + "worm.yaml", "--set", "size=400", "--budget", "2s"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var seed int
			var short, simulated float64
			for b.Loop() {
				seed++
				plan := planOf(b, mustRun(b, nil, append([]string{riposte, "plan", "--json", "--seed", fmt.Sprint(seed)}, c.flags...)...))
				best := cmp.Or(c.optimum, plan.Bounds.High)
				short, simulated = max(short, plan.Value/best-1), max(simulated, plan.Search.Estimate/best-1)
			}
			b.ReportMetric(100*short, "%-short")
			b.ReportMetric(100*simulated, "%-short-simulated")
		})
	}
}
