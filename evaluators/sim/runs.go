package sim

import (
	"encoding/binary"
	"errors"
	"math"
)

// Runs is the record of consecutive runs.
type Runs struct {
	runs   []run
	totals []float64 // by run, and then by metric
}

// Add takes over the runs that follow those it has.
func (r *Runs) Add(next *Runs) {
	if len(r.runs) == 0 {
		*r = *next
		return
	}
	r.runs, r.totals = append(r.runs, next.runs...), append(r.totals, next.totals...)
}

// A record is encoded in 64-bit words: the number of metrics, and then for each run these and its totals.
const (
	wordsOfRun = 3
	endingBits = 2
)

// MarshalBinary keeps every bit.
func (r *Runs) MarshalBinary() ([]byte, error) {
	width := len(r.totals) / max(1, len(r.runs))
	data := make([]byte, 0, 8*(1+len(r.runs)*(wordsOfRun+width)))
	put := func(word uint64) { data = binary.LittleEndian.AppendUint64(data, word) }
	put(uint64(width))
	for i, run := range r.runs {
		put(math.Float64bits(run.reward))
		put(uint64(run.steps)<<endingBits | uint64(run.ending))
		put(run.signature)
		for _, total := range r.totals[i*width:][:width] {
			put(math.Float64bits(total))
		}
	}
	return data, nil
}

// UnmarshalBinary reads what [Runs.MarshalBinary] writes.
func (r *Runs) UnmarshalBinary(data []byte) error {
	damaged := errors.New("the record of the runs is damaged")
	if len(data) == 0 || len(data)%8 != 0 {
		return damaged
	}
	take := func() (word uint64) {
		word, data = binary.LittleEndian.Uint64(data), data[8:]
		return word
	}
	width := take()
	words := uint64(len(data) / 8)
	if width > words || words%(wordsOfRun+width) != 0 {
		return damaged
	}
	count := words / (wordsOfRun + width)
	r.runs, r.totals = make([]run, count), make([]float64, 0, count*width)
	for i := range r.runs {
		reward, end, signature := take(), take(), take()
		if r.runs[i] = (run{math.Float64frombits(reward), int(end >> endingBits), signature, ending(end % (1 << endingBits))}); r.runs[i].ending > cutOff {
			return damaged
		}
		for range width {
			r.totals = append(r.totals, math.Float64frombits(take()))
		}
	}
	return nil
}
