package statespace_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

// The ranges widen as states come, which takes the index from hashing to its array and back.
func TestIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, width := range []int{1, 2} {
		index, want := statespace.NewIndex(width), map[[2]uint64]uint32{}
		for _, bits := range []int{12, 13, 15, 30, 34, 64} {
			for range 6000 {
				// Few distinct low halves, so that wide states often differ only above them.
				key := [2]uint64{random.Uint64() >> (64 - bits) &^ 0xffff0000}
				if width == 2 {
					key[1] = random.Uint64N(3)
				}
				state := mdp.State(key[:width])
				id, known := want[key]
				if got, found := index.Find(state); found != known || found && got != id {
					t.Fatalf("%x found as %d, %v; want %d, %v", state, got, found, id, known)
				}
				if !known {
					id = uint32(len(want))
					want[key] = id
				}
				if got := index.Add(state); got != id || !slices.Equal(index.State(id), state) {
					t.Fatalf("%x added as %d, want %d", state, got, id)
				}
			}
		}
	}
}
