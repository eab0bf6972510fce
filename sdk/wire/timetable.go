package wire

import (
	"fmt"

	"github.com/riposte-irs/riposte/sdk"
)

// CheckTimetables returns an error unless the response is a possible answer to those runs.
func (r *Response) CheckTimetables(runs []sdk.Run) error {
	if t := r.Traits; t.Period < 0 || !(t.Rate >= 0 && t.Rate <= 1) || t.Period > 0 && t.Rate > 0 {
		return fmt.Errorf("a period of %d with a rate of %v", t.Period, t.Rate)
	}
	if len(r.Timetables) != len(runs) {
		return fmt.Errorf("%d timetables for %d runs", len(r.Timetables), len(runs))
	}
	for i, run := range runs {
		last := run.Last.Tick
		for _, shift := range r.Timetables[i] {
			if shift.Tick <= last || shift.Tick > run.Until {
				return fmt.Errorf("a shift on tick %d, which must be after tick %d and not past until, %d", shift.Tick, last, run.Until)
			}
			if shift.Value < 0 || shift.Value >= run.Pool {
				return fmt.Errorf("a shift to the value %d, in a pool of %d", shift.Value, run.Pool)
			}
			last = shift.Tick
		}
	}
	return nil
}
