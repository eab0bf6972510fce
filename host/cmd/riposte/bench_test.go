//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/riposte-irs/riposte/host/internal/families"
)

// These benchmarks time whole processes, and report each as a ratio to the peers that are installed.

type timing struct {
	seconds, megabytes float64
	output             string
}

func timed(ctx context.Context, env []string, command ...string) (timing, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	// PRISM is a script that starts Java, so a timeout has to end the group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return timing{}, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return timing{time.Since(start).Seconds(), float64(usage.Maxrss) * 1024 / 1e6, string(output)}, nil
}

func mustRun(b *testing.B, env []string, command ...string) timing {
	b.Helper()
	t, err := timed(b.Context(), env, command...)
	if err != nil {
		b.Fatal(err)
	}
	return t
}

func build(b *testing.B, source string) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "program")
	mustRun(b, nil, "go", "build", "-o", binary, source)
	return binary
}

func save(b *testing.B, name, content string) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// measure plans on all cores and on one in turn, and returns the mean time on all and the value.
func measure(b *testing.B, riposte, model string, flags ...string) (seconds, value float64) {
	b.Helper()
	command := append([]string{riposte, "plan", model, "--json", "--solver", "vi", "--no-reduce"}, flags...)
	last := mustRun(b, nil, command...)
	var alone float64
	for b.Loop() {
		last = mustRun(b, nil, command...)
		seconds += last.seconds
		b.StopTimer()
		alone += mustRun(b, []string{"GOMAXPROCS=1"}, command...).seconds
		b.StartTimer()
	}
	var plan struct {
		Value float64
		Exact bool
	}
	if err := json.Unmarshal([]byte(last.output), &plan); err != nil || !plan.Exact {
		b.Fatal(plan, err)
	}
	b.ReportMetric(last.megabytes, "MB")
	b.ReportMetric(alone/seconds, "x-one-core")
	return seconds / float64(b.N), plan.Value
}

// agrees checks the figure that follows a label in a peer's output. It is lenient, since PRISM can stop
// well short of the true value and still count as the fastest.
func agrees(b *testing.B, output, label string, want float64) {
	b.Helper()
	match := regexp.MustCompile(label + ` ([-+.\dEe]+)`).FindStringSubmatch(output)
	if match == nil {
		b.Fatalf("no %q in:\n%s", label, output)
	}
	if got, err := strconv.ParseFloat(match[1], 64); err != nil || math.Abs(got/want-1) > 1e-2 {
		b.Fatalf("the peer gives %s, and Riposte %v", match[1], want)
	}
}

// comparePRISM tries each engine, for no longer than the fastest so far has taken.
func comparePRISM(b *testing.B, riposte, model string, seconds, value float64) {
	b.Helper()
	if _, err := exec.LookPath("prism"); err != nil {
		b.Log("prism is not on PATH, so there is no ratio to it")
		return
	}
	exported := save(b, "model.prism", mustRun(b, nil, riposte, "export", model, "--format", "prism").output)
	best, fastest := timing{seconds: 600}, ""
	for _, engine := range []string{"-sparse", "-explicit", "-explicit -gaussseidel", "-explicit -topological", "-hybrid", "-mtbdd"} {
		ctx, cancel := context.WithTimeout(b.Context(), time.Duration(best.seconds*float64(time.Second)))
		t, err := timed(ctx, nil, append([]string{
			"prism", exported, "-pf", `R{"reward_negated"}min=? [F "goal"]`, "-javamaxmem", "8g", "-cuddmaxmem", "4g", "-maxiters", "10000000",
		}, strings.Fields(engine)...)...)
		if cancel(); err == nil && t.seconds < best.seconds && strings.Contains(t.output, "Result:") {
			best, fastest = t, engine
		}
	}
	agrees(b, best.output, "Result:", -value)
	b.Logf("PRISM is fastest with %s: %.1f s, %.0f MB; %s; Riposte has %v", fastest, best.seconds, best.megabytes,
		regexp.MustCompile(`Result: \S+`).FindString(best.output), -value)
	b.ReportMetric(best.seconds/seconds, "x-prism")
}

func BenchmarkPlan(b *testing.B) {
	riposte, yardstick := build(b, "."), build(b, "testdata/yardstick.go")
	for _, c := range []struct {
		family string
		size   int
		source func(int) string
	}{
		{"worm", 7, families.Worm},
		{"worm", 8, families.Worm},
		{"backlog", 300, families.Backlog},
		{"backlog", 700, families.Backlog},
		{"rollout", 1000, families.Rollout},
		{"rollout", 3000, families.Rollout},
	} {
		b.Run(fmt.Sprint(c.family, "-", c.size), func(b *testing.B) {
			model := save(b, "model.yaml", c.source(c.size))
			seconds, value := measure(b, riposte, model)
			if c.family == "worm" {
				t := mustRun(b, nil, yardstick, strconv.Itoa(c.size))
				agrees(b, t.output, "value", -value)
				b.ReportMetric(t.seconds/seconds, "x-yardstick")
			}
			comparePRISM(b, riposte, model, seconds, value)
		})
	}
	b.Run("toggle-20", func(b *testing.B) {
		seconds, value := measure(b, riposte, save(b, "model.yaml", families.Toggle(20)), "--gamma", "0.9")
		// The small run also fills numba's cache, so that compiling is not timed.
		if _, err := timed(b.Context(), nil, "python3", "testdata/toggle.py", "3"); err != nil {
			b.Log("python3 cannot import quantecon, so there is no ratio to it")
			return
		}
		t := mustRun(b, nil, "python3", "testdata/toggle.py", "20")
		agrees(b, t.output, "value", value)
		b.Logf("QuantEcon: %.1f s, %.0f MB; %s", t.seconds, t.megabytes, strings.TrimSpace(t.output))
		b.ReportMetric(t.seconds/seconds, "x-quantecon")
	})
}

func BenchmarkMainJob(b *testing.B) {
	riposte := build(b, ".")
	for b.Loop() {
		mustRun(b, nil, riposte, "plan", "../../../examples/single-host.yaml", "--alerts", "../../../examples/alerts.json")
	}
}
