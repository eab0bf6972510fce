package sim

import (
	"bytes"
	"math"
	"testing"
)

func FuzzRuns(f *testing.F) {
	whole, _ := (&Runs{[]run{{math.Inf(-1), 7, 1 << 63, cutOff}, {0.1, 0, 0, gaveUp}}, []float64{1, math.NaN(), 3, 4}}).MarshalBinary()
	if err := new(Runs).UnmarshalBinary(whole); err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{whole, whole[:len(whole)-8], whole[:9], nil, bytes.Repeat([]byte{0xff}, 32)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var runs Runs
		if runs.UnmarshalBinary(data) != nil {
			return
		}
		if again, _ := runs.MarshalBinary(); !bytes.Equal(again, data) {
			t.Errorf("%x comes back as %x", data, again)
		}
	})
}
