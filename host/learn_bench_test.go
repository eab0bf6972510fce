//go:build !js

package host_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/internal/families"
)

// BenchmarkLearn times the whole call, with the planner's optimum and the exact evaluation. BURLAP takes
// part if BURLAP_CLASSPATH holds its classes, and only its episodes are timed, once the JVM is warm.
func BenchmarkLearn(b *testing.B) {
	model, err := host.Load("toggle-12", []byte(families.Toggle(12)))
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name    string
		options host.LearnOptions
	}{{"default", host.LearnOptions{}}, {"plain", host.LearnOptions{Alpha: 0.1, Epsilon: new(0.1)}}} {
		b.Run(c.name, func(b *testing.B) {
			c.options.Workers = 1
			steps := int64(0)
			for b.Loop() {
				result, err := model.Learn(b.Context(), c.options)
				if err != nil {
					b.Fatal(err)
				}
				steps += result.Steps
			}
			rate := float64(steps) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "steps/s")
			if classes := os.Getenv("BURLAP_CLASSPATH"); classes != "" {
				output, err := exec.CommandContext(b.Context(), "java", "-cp", classes, "testdata/burlap/ToggleQ.java", "12", strconv.Itoa(host.DefaultEpisodes)).Output()
				peer, _ := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
				if err != nil || peer == 0 {
					b.Fatal(string(output), err)
				}
				b.ReportMetric(peer, "burlap-steps/s")
				b.ReportMetric(rate/peer, "x-burlap")
			}
		})
	}
}
