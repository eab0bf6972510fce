package main

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/alerts"
)

// modelFlags are the flags of every command that plans.
type modelFlags struct {
	logFlags
	scenario     string
	set, weights []string
	logs         []string
	gamma        float64
	solver       string
	budget       time.Duration
	maxMemory    string
}

func (f *modelFlags) register(cmd *cobra.Command, gammaUsage string) {
	cmd.Args, cmd.ValidArgsFunction = oneArgument("model file"), completeModelFile
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.scenario, "scenario", "", "start from the model's scenario `NAME`")
	flags.StringSliceVar(&f.set, "set", nil, "give an attribute or a param a value, as `name=value`; repeats, or takes commas")
	flags.StringArrayVar(&f.logs, "alerts", nil, "move the start by the alerts in a Suricata EVE `FILE`; repeats")
	f.logFlags.register(cmd)
	flags.StringSliceVar(&f.weights, "weights", nil, "replace the weights, as `a=1,b=2`; those not named become 0")
	flags.Float64Var(&f.gamma, "gamma", 0, gammaUsage)
	flags.StringVar(&f.solver, "solver", "auto", "`auto` or vi; both are exact value iteration")
	flags.Bool("no-reduce", false, "explore every reachable state, which planning always does at present")
	flags.DurationVar(&f.budget, "budget", 0, "give up after this `DURATION`, such as 30s (default no limit)")
	flags.StringVar(&f.maxMemory, "max-memory", "", "give up before using more than `SIZE` (default 4GiB, or half the machine's if less)")

	complete(cmd, "solver", cobra.FixedCompletions([]string{"auto", "vi"}, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "scenario", fromModel("", func(info host.Info) []string { return info.Scenarios }))
	complete(cmd, "weights", fromModel("=", func(info host.Info) []string { return info.Weights }))
	complete(cmd, "set", fromModel("=", func(info host.Info) []string { return slices.Concat(info.Attributes, info.Params) }))
}

// job is a model with what the flags ask of it.
type job struct {
	model   *host.Model
	options host.Options
	skipped int // events of the logs
}

// run loads the model at path, and calls work under the flags' limits and a progress display.
func (f *modelFlags) run(cmd *cobra.Command, path string, work func(context.Context, *job) error) (*job, error) {
	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	if f.budget > 0 {
		defer time.AfterFunc(f.budget, func() { stop(errors.New("the time budget ran out; raise --budget")) }).Stop()
	}
	if inputs := slices.Concat(f.logs, []string{path}); slices.Contains(inputs[slices.Index(inputs, "-")+1:], "-") {
		return nil, badInput("only one file can come from standard input")
	}
	j := new(job)
	var err error
	if j.options, err = f.options(cmd); err != nil {
		return nil, err
	}
	if j.model, err = loadModel(cmd, path); err != nil {
		return nil, err
	}
	if len(f.logs) > 0 {
		j.options.Alerts = func(yield func(alerts.Alert) bool) {
			more := true
			for i := 0; i < len(f.logs) && more && ctx.Err() == nil; i++ {
				if err := f.readAlerts(cmd, f.logs[i], func(a alerts.Alert) bool { more = yield(a); return more }); err != nil {
					stop(err)
				}
			}
		}
	}
	progress := newProgress()
	j.options.Progress = progress.update
	defer progress.finish()
	// A read from a terminal or a pipe does not see the context.
	done := make(chan error, 1)
	go func() { done <- work(ctx, j) }()
	select {
	case err = <-done:
		if j.skipped = f.skipped; err == nil || ctx.Err() == nil {
			return j, err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func (f *modelFlags) options(cmd *cobra.Command) (host.Options, error) {
	options := host.Options{Scenario: f.scenario, Set: map[string]any{}, Weights: map[string]float64{}}
	if f.solver != "auto" && f.solver != "vi" {
		return options, badInput("unknown solver %q; choose from auto, vi", f.solver)
	}
	if f.budget < 0 {
		return options, badInput("--budget cannot be negative")
	}
	if cmd.Flags().Changed("gamma") {
		options.Gamma = &f.gamma
	}
	for _, pair := range f.set {
		name, value, ok := cutPair(pair)
		if !ok {
			return options, badInput("--set %q is not name=value", pair)
		}
		options.Set[name] = value
	}
	for _, pair := range f.weights {
		name, value, _ := cutPair(pair)
		weight, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return options, badInput("--weights %q is not name=number", pair)
		}
		options.Weights[name] = weight
	}
	var err error
	options.MaxMemory, err = f.memoryLimit()
	return options, err
}

func cutPair(pair string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(pair, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), ok
}

// memoryLimit also has the garbage collector keep to the limit.
func (f *modelFlags) memoryLimit() (int64, error) {
	limit := uint64(host.DefaultMaxMemory())
	if f.maxMemory != "" {
		var err error
		if limit, err = humanize.ParseBytes(f.maxMemory); err != nil || limit < 1<<20 {
			return 0, badInput("--max-memory %q is not a size of at least 1MiB, like 500MB or 8GiB", f.maxMemory)
		}
	} else if machine, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)(); err == nil {
		limit = min(limit, machine/2)
	}
	bytes := int64(min(limit, math.MaxInt64))
	const runtimeNeeds = 32 << 20
	debug.SetMemoryLimit(min(max(bytes, runtimeNeeds), debug.SetMemoryLimit(-1)))
	return bytes, nil
}
