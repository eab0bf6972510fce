//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/riposte-irs/riposte/evaluators/mtd"
	"github.com/riposte-irs/riposte/evaluators/nhhmm"
	"github.com/riposte-irs/riposte/host/plugin"
	"github.com/riposte-irs/riposte/host/scenario"
)

const caseStudyFile = "../../../examples/mtd/multi-low-sfr.yaml"

func caseStudy(b *testing.B) string {
	b.Helper()
	source, err := os.ReadFile(caseStudyFile)
	if err != nil {
		b.Fatal(err)
	}
	return string(source)
}

// cpuTime returns the seconds that this process, or its children, have computed for. Unlike the clock, it
// holds on a busy machine.
func cpuTime(who int) float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// BenchmarkMTD times whole processes, apart from decoding, where the peer is a library.
func BenchmarkMTD(b *testing.B) {
	riposte := build(b, ".")
	for _, c := range [][]string{{"exact", "--method", "exact"}, {"million", "--method", "simulated", "--runs", "1000000"}} {
		b.Run(c[0], func(b *testing.B) {
			start := cpuTime(syscall.RUSAGE_CHILDREN)
			for b.Loop() {
				b.ReportMetric(mustRun(b, nil, append([]string{riposte, "mtd", caseStudyFile}, c[1:]...)...).megabytes, "MB")
			}
			b.ReportMetric((cpuTime(syscall.RUSAGE_CHILDREN)-start)/float64(b.N), "cpu-s")
		})
	}
	b.Run("runtimes", func(b *testing.B) { benchmarkRuntimes(b, riposte) })
	b.Run("nodes", func(b *testing.B) { benchmarkNodes(b, riposte) })
	b.Run("decode", benchmarkDecoding)
}

// The traits of a uniform periodic strategy say all about it. With the method other, it is asked for every shift.
func benchmarkRuntimes(b *testing.B, riposte string) {
	for _, runtime := range []plugin.Runtime{plugin.Process, plugin.Wasm} {
		path := buildStrategy(b, "periodic", runtime)
		for _, method := range []string{"uniform", "other"} {
			file := save(b, "s.yaml", strings.ReplaceAll(caseStudy(b), "schedule:", "method: "+method+", schedule:"))
			command := []string{riposte, "mtd", file, "--json", "--method", "simulated", "--runs", "200000"}
			b.Run(fmt.Sprint(runtime, "-", method), func(b *testing.B) {
				mustRun(b, nil, riposte, "mtd", file, "--runs", "2", "--plugin", "periodic="+path) // fills the cache
				var linked, loaded float64
				for b.Loop() {
					theirs := mustRun(b, nil, append(command, "--plugin", "periodic="+path)...)
					b.StopTimer()
					ours := mustRun(b, nil, command...)
					b.StartTimer()
					if linked, loaded = linked+ours.seconds, loaded+theirs.seconds; ours.output != theirs.output {
						b.Fatal("the results differ")
					}
				}
				b.ReportMetric(loaded/linked, "x-slower")
			})
		}
	}
}

// fleet returns a scenario of so many nodes like the case study's web server, which are all targets.
func fleet(source, mode string, nodes int) string {
	var hosts, defence, targets strings.Builder
	for i := range nodes {
		fmt.Fprintf(&hosts, "  n%d: {ip: 200, os: [ubuntu, redhat, windows], service: [apache, nginx, iis]}\n", i)
		for k, dimension := range []string{"ip", "os", "service"} {
			fmt.Fprintf(&defence, "  - {node: n%d, shift: %s, schedule: {kind: periodic, period: %d}}\n", i, dimension, 50*(k+1))
		}
		fmt.Fprintf(&targets, "n%d, ", i)
	}
	software, _, _ := strings.Cut(source, "nodes:")
	return fmt.Sprintf("%snodes:\n%sdefence:\n%sattacker: {mode: %s, targets: [%s]}\ntime: {max_ticks: 10000000}", software, &hosts, &defence, mode, &targets)
}

func benchmarkNodes(b *testing.B, riposte string) {
	const attacks = 500_000
	for _, mode := range []string{"serial", "parallel"} {
		for _, nodes := range []int{10, 100, 1000} {
			b.Run(fmt.Sprint(mode, "-", nodes), func(b *testing.B) {
				file := save(b, "s.yaml", fleet(caseStudy(b), mode, nodes))
				start := cpuTime(syscall.RUSAGE_CHILDREN)
				for b.Loop() {
					mustRun(b, nil, riposte, "mtd", file, "--runs", strconv.Itoa(attacks/nodes))
				}
				b.ReportMetric((cpuTime(syscall.RUSAGE_CHILDREN)-start)*1e6/float64(b.N)/attacks, "cpu-µs/node/run")
			})
		}
	}
}

// hmmlearn has no transitions that vary with time, so it gets the same symbols under a fixed matrix.
func benchmarkDecoding(b *testing.B) {
	const ticks = 1_000_000
	file, _ := scenario.Load("s.yaml", []byte(caseStudy(b)))
	e, err := mtd.New(b.Context(), &file.Scenario, map[string]mtd.Scheduler{"periodic": mtd.Linked(builtins().Strategies["periodic"])})
	var seen []mtd.Observation
	for seed := uint64(0); err == nil && len(seen) < ticks; seed++ {
		var trace *mtd.Trace
		if trace, err = e.Trace(b.Context(), seed); err == nil {
			more, _ := trace.Observe(0, mtd.Sensor{Noise: 0.05, Seed: seed})
			more[0].Shifts, seen = 1<<mtd.IP, append(seen, more...)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	var symbols bytes.Buffer
	for _, o := range seen[:ticks] {
		symbols.WriteByte(o.Bits)
	}
	peer, peerErr := timed(b.Context(), nil, "python3", "testdata/viterbi.py", save(b, "symbols", symbols.String()))
	model := nhhmm.New(&file.Scenario, 0, nhhmm.Paper(), 0.05)
	for i, name := range []string{"viterbi", "posterior"} {
		b.Run(name, func(b *testing.B) {
			seconds := math.Inf(1)
			for b.Loop() {
				start := cpuTime(syscall.RUSAGE_SELF)
				if name == "viterbi" {
					_, _, err = model.Viterbi(b.Context(), seen[:ticks])
				} else {
					_, err = model.Posterior(b.Context(), seen[:ticks])
				}
				seconds = min(seconds, cpuTime(syscall.RUSAGE_SELF)-start)
			}
			if b.ReportMetric(ticks/seconds/1e6, "Mticks/s"); err != nil {
				b.Fatal(err)
			}
			if peerErr != nil {
				b.Log("python3 cannot import hmmlearn, so there is no ratio to it")
				return
			}
			theirs, _ := strconv.ParseFloat(strings.Fields(peer.output)[i], 64)
			b.ReportMetric(theirs/seconds, "x-hmmlearn")
		})
	}
}
