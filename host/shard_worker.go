package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Worker computes the shards of the jobs that a [Runner] brings it.
type Worker struct {
	// Name stands for it in the errors that are its own.
	Name string
	// Strategies are all that it runs besides those built in. A job can only choose among them.
	Strategies Strategies
}

// Workpiece is a job on a worker. It keeps what its shards share, such as plans.
type Workpiece struct {
	worker  string
	compute encodedComputer
	refusal error
}

type encodedComputer func(ctx context.Context, shard []byte, progress func(share float64)) (result []byte, err error)

// Open takes the Input of a [Job]. If that is of no use, the result of each shard says so.
func (w *Worker) Open(input []byte) *Workpiece {
	p := &Workpiece{worker: w.Name}
	var in jobInput
	switch err := json.Unmarshal(input, &in); {
	case in.Version != jobVersion:
		p.refusal = fmt.Errorf("worker %s takes jobs of version %d, not %d", w.Name, jobVersion, in.Version)
	case err != nil:
		p.refusal = fmt.Errorf("worker %s cannot read the job: %w", w.Name, err)
	case in.Simulation != nil:
		p.compute = decoding(in.Simulation.computer())
	case in.Study != nil:
		p.compute = decoding(in.Study.computer())
	case in.Sweep != nil:
		p.compute = decoding(in.Sweep.computer(w))
	default:
		p.refusal = errors.New("the job is empty")
	}
	return p
}

func decoding[Task, Result any](compute computer[Task, Result]) encodedComputer {
	return func(ctx context.Context, shard []byte, progress func(float64)) ([]byte, error) {
		var tasks []Task
		if err := json.Unmarshal(shard, &tasks); err != nil {
			return nil, fmt.Errorf("the shard cannot be read: %w", err)
		}
		encoded := []byte{succeeded}
		for i, task := range tasks {
			result, err := compute(ctx, task, func(share float64) { progress((float64(i) + share) / float64(len(tasks))) })
			if err == nil {
				encoded, err = appendResult(encoded, result)
			}
			if err != nil {
				return nil, err
			}
		}
		return encoded, nil
	}
}

// Compute returns what [Job.Collect] takes, or nil if the context has ended. A failure is a result like any
// other, and is returned beside it for the worker's log. Several goroutines may call progress at once.
func (p *Workpiece) Compute(ctx context.Context, shard []byte, progress func(share float64)) (result []byte, failure error) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = fmt.Errorf("worker %s has failed on a shard: %v", p.worker, cause)
		}
		if ctx.Err() != nil {
			result, failure = nil, context.Cause(ctx)
		} else if failure != nil {
			result = encodeFailure(failure)
		}
	}()
	if p.refusal != nil {
		return nil, p.refusal
	}
	return p.compute(ctx, shard, progress)
}
