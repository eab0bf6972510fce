package host

import (
	"fmt"
	"iter"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/riposte-irs/riposte/host/alerts"
)

// Options says what to plan for. The zero value plans from the model's initial state, undiscounted.
type Options struct {
	// Scenario, then Set, then Alerts move the initial state.
	Scenario string
	// Set gives values to attributes and params: bool, int, float64 or string. A string that spells a
	// Boolean or a number stands for it where one is needed.
	Set map[string]any
	// Alerts is read once. Use [alerts.Reader.All], or slices.Values.
	Alerts iter.Seq[alerts.Alert]

	// Weights replaces the model's weights. Those not named become 0.
	Weights map[string]float64
	// Gamma, if set and below 1, asks for the discounted criterion of the papers.
	Gamma *float64
	// Explain adds the best other actions, up to 30, to each step of a plan.
	Explain bool

	Solver Solver
	// NoReduce plans for the model as it is written, with every state that it can reach.
	NoReduce bool
	// Budget is the time that planning may take. 0 means [DefaultBudget], or no limit for SolverVI.
	Budget time.Duration
	// Think and Rollouts bound each decision of a search. With neither, it spreads the budget over the whole
	// plan. With Rollouts alone, a Seed fixes the result on any number of cores, unless the budget runs out.
	Think    time.Duration
	Rollouts int
	// Lookahead cuts a rollout off after that many steps. 0 lets it run to the goal.
	Lookahead int
	// Seed is for whatever samples.
	Seed uint64

	// MaxMemory is the most bytes that planning may take, or 0 for [DefaultMaxMemory].
	MaxMemory int64
	// Workers is the most goroutines to use, or 0 for all cores. Results do not depend on it.
	Workers int
	// Progress, if set, is called now and then during long work, possibly from several goroutines at once.
	Progress func(Progress)
}

// Solver is a way to plan.
type Solver string

// The solvers. Left empty, it is SolverAuto.
const (
	// SolverAuto is exact if that fits the time and the memory, and searches otherwise.
	SolverAuto Solver = "auto"
	SolverVI   Solver = "vi"
	SolverUCT  Solver = "uct"
)

func (o *Options) check() error {
	switch g := o.Gamma; {
	case g != nil && !(*g >= 0 && *g <= 1):
		return optionErrorf("gamma is %v; it must be from 0 to 1", *g)
	case o.Solver != "" && o.Solver != SolverAuto && o.Solver != SolverVI && o.Solver != SolverUCT:
		return optionErrorf("unknown solver %q; choose from auto, vi, uct", o.Solver)
	case o.Budget < 0 || o.Think < 0 || o.Rollouts < 0 || o.Lookahead < 0:
		return optionErrorf("the budget, the time to think, the rollouts and the lookahead cannot be negative")
	case o.Solver == SolverVI && (o.Think > 0 || o.Rollouts > 0 || o.Lookahead > 0):
		return optionErrorf("the time to think, the rollouts and the lookahead are for a search, and the solver is vi")
	default:
		return nil
	}
}

// Progress says how far long work has come.
type Progress struct {
	// Stage names the work, such as "exploring", "solving" or "simulating".
	Stage string
	// Done counts towards Total. Where that is not known, it is 0, and Done counts states.
	Done, Total int
}

// DefaultMaxMemory returns the memory limit of options that set none: 4 GiB, or 1 GiB in WebAssembly.
func DefaultMaxMemory() int64 {
	if runtime.GOARCH == "wasm" {
		return 1 << 30
	}
	return 4 << 30
}

func (o *Options) maxMemory() int64 {
	if o.MaxMemory > 0 {
		return o.MaxMemory
	}
	return DefaultMaxMemory()
}

func (o *Options) report(stage string, done, total int) {
	if o.Progress != nil {
		o.Progress(Progress{stage, done, total})
	}
}

// OptionError reports options that do not fit the model, such as an unknown scenario.
type OptionError struct{ Err error }

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }

func optionErrorf(format string, arguments ...any) error {
	return &OptionError{fmt.Errorf(format, arguments...)}
}

// MemoryError reports a model that is too large for [Options.MaxMemory].
type MemoryError struct {
	Limit  int64
	States int // found by then
}

func (e *MemoryError) Error() string {
	if e.States == 0 {
		return fmt.Sprintf("the model's rules alone outgrow the memory limit of %s; raise the limit, or plan for fewer hosts", humanize.IBytes(uint64(e.Limit)))
	}
	return fmt.Sprintf("the model outgrows the memory limit of %s at %s states; raise the limit, or make the model smaller: "+
		"narrow integer ranges, bound each attribute declared as a bare number (a real, which has no range), "+
		"tighten preconditions, drop attributes that the goal does not need, or plan for one host at a time",
		humanize.IBytes(uint64(e.Limit)), humanize.Comma(int64(e.States)))
}
