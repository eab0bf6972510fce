// Package parallel spreads a range of work over goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers turns a requested number of goroutines, 0 for all cores, into the number to use.
func Workers(requested int) int {
	if cores := runtime.GOMAXPROCS(0); requested <= 0 || requested > cores {
		return cores
	}
	return requested
}

// For covers [0, n) with calls of do, each on at most grain items starting at a multiple of grain.
// Calls that overlap in time have different worker numbers, all below workers.
func For(workers, n, grain int, do func(worker, from, to int)) {
	if workers == 1 || n <= grain {
		for from := 0; from < n; from += grain {
			do(0, from, min(from+grain, n))
		}
		return
	}
	var claimed atomic.Int64
	work := func(worker int) {
		for {
			from := int(claimed.Add(int64(grain))) - grain
			if from >= n {
				return
			}
			do(worker, from, min(from+grain, n))
		}
	}
	var running atomic.Int32
	var group sync.WaitGroup
	for worker := 1; worker < min(workers, (n+grain-1)/grain); worker++ {
		running.Add(1)
		group.Go(func() {
			work(worker)
			running.Add(-1)
		})
	}
	work(0)
	// The others are nearly done, and waking from sleep takes longer than that.
	const spins = 2000
	for i := 0; i < spins && running.Load() > 0; i++ {
		runtime.Gosched()
	}
	group.Wait()
}
