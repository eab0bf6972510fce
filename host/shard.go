package host

import (
	"context"
	"encoding/json"
	"fmt"
)

// Runner has the shards of a job computed elsewhere, each by [Worker.Open] and [Workpiece.Compute] in the
// same build of this package. A result is then the same as without a Runner, to the last bit.
type Runner interface {
	// Run returns once it has collected every shard, or with the first error. It may compute a shard
	// any number of times, and in any order.
	Run(context.Context, Job) error
}

// Job is work in shards that do not depend on each other. A [Runner] calls its functions one at a time.
type Job struct {
	// Input is what all shards need. It names no file and no program.
	Input  []byte
	Shards int
	// Shard describes one of them, numbered from 0.
	Shard func(number int) ([]byte, error)
	// Collect takes the result of each shard, once and in order.
	Collect func(result []byte) error
	// Progress is told how many shards are done, with the parts of those under way.
	Progress func(shards float64)
}

// jobVersion is that of a job's input, its shards and their results.
const jobVersion = 1

// jobInput holds one kind of job.
type jobInput struct {
	Version    int
	Simulation *simulationInput `json:",omitempty"`
	Study      *studyInput      `json:",omitempty"`
	Sweep      *sweepInput      `json:",omitempty"`
}

// computer turns a shard into its result, and tells progress what share of that is done.
type computer[Shard, Result any] func(ctx context.Context, shard Shard, progress func(share float64)) (*Result, error)

// division is a job before it is encoded.
type division[Shard, Result any] struct {
	input    jobInput
	shards   int
	shard    func(number int) (Shard, error)
	compute  computer[Shard, Result]
	merge    func(number int, result *Result) error
	progress func(shards float64)
}

// run computes the shards here if there is no runner.
func (d division[Shard, Result]) run(ctx context.Context, runner Runner) error {
	if runner != nil && d.shards > 0 {
		return d.handTo(ctx, runner)
	}
	for number := range d.shards {
		d.progress(float64(number))
		shard, err := d.shard(number)
		if err != nil {
			return err
		}
		result, err := d.compute(ctx, shard, func(share float64) { d.progress(float64(number) + share) })
		if err == nil {
			err = d.merge(number, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d division[Shard, Result]) handTo(ctx context.Context, runner Runner) error {
	d.input.Version = jobVersion
	input, err := json.Marshal(d.input)
	if err != nil {
		return fmt.Errorf("the job cannot be sent: %w", err)
	}
	collected := 0
	err = runner.Run(ctx, Job{
		Input: input, Shards: d.shards, Progress: d.progress,
		Shard: func(number int) ([]byte, error) {
			shard, err := d.shard(number)
			if err != nil {
				return nil, err
			}
			return json.Marshal(shard)
		},
		Collect: func(encoded []byte) error {
			if collected++; collected > d.shards {
				return nil
			}
			result := new(Result)
			if err := decodeResult(encoded, result); err != nil {
				return err
			}
			return d.merge(collected-1, result)
		},
	})
	if err == nil && collected != d.shards {
		return fmt.Errorf("the runner has collected %d results of %d shards", collected, d.shards)
	}
	return err
}

// systemInput is a [system] in transit. Its start is that after the scenario, the attributes set and the alerts.
type systemInput struct {
	Model     File
	Set       map[string]any
	Start     []float64
	Weights   map[string]float64
	Gamma     *float64
	NoReduce  bool
	MaxMemory int64
}

func (s *system) input(m *Model) systemInput {
	o := &s.options
	return systemInput{File{m.name, m.source}, o.Set, s.start, o.Weights, o.Gamma, o.NoReduce, o.maxMemory()}
}

func (s *system) checkRunner(runner Runner) error {
	if runner != nil && s.file == nil {
		return optionErrorf("a model written in Go cannot be sent to a worker")
	}
	return nil
}

func (in *systemInput) load() (*Model, *system, error) {
	m := &Model{name: in.Model.Name, source: in.Model.Content}
	s := &system{options: Options{Set: in.Set, Weights: in.Weights, Gamma: in.Gamma, NoReduce: in.NoReduce, MaxMemory: in.MaxMemory}}
	var err error
	if s.file, err = m.reload(in.Set); err != nil {
		return nil, nil, err
	}
	if attributes := len(s.file.Attributes()); len(in.Start) != attributes {
		return nil, nil, fmt.Errorf("the job starts from %d values, and its model has %d attributes", len(in.Start), attributes)
	}
	s, err = s.from(in.Start)
	return m, s, err
}
