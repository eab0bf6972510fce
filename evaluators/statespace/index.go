package statespace

import (
	"math"
	"math/bits"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

const absent = math.MaxUint32

// Index numbers states in the order in which they are added. Any number of goroutines may read it
// while none adds.
type Index struct {
	width  int
	count  int
	states []uint64
	slots  []slot // open addressing, at most half full
	shift  uint
	wide   bool // whether some state does not fit in a tag
}

type slot struct {
	tag uint32
	id  uint32 // plus 1, so that 0 is empty
}

// NewIndex returns an empty index for states of that many words.
func NewIndex(width int) *Index {
	x := &Index{width: width, wide: width > 1}
	x.rehash(1 << 10)
	return x
}

// Len is the number of states.
func (x *Index) Len() int { return x.count }

// State returns the state with that number. The caller must not change it.
func (x *Index) State(id uint32) mdp.State {
	at := int(id) * x.width
	return x.states[at : at+x.width : at+x.width]
}

// Find returns the number of s, if it has one.
func (x *Index) Find(s mdp.State) (uint32, bool) {
	if len(s) != x.width {
		return absent, false
	}
	id := x.slots[x.probe(s, digest(s))].id - 1
	return id, id != absent
}

// Add returns the number of s, and gives it the next one if it has none.
func (x *Index) Add(s mdp.State) uint32 {
	d := digest(s)
	at := x.probe(s, d)
	if id := x.slots[at].id; id != 0 {
		return id - 1
	}
	x.wide = x.wide || s[0] > math.MaxUint32
	x.states = extend(x.states, len(x.states)+x.width)
	copy(x.states[x.count*x.width:], s)
	x.count++
	x.slots[at] = slot{tag(d), uint32(x.count)}
	if 2*x.count > len(x.slots) {
		x.rehash(2 * len(x.slots))
	}
	return uint32(x.count - 1)
}

// findAll sets each of ids to the number of one of the states, or to absent.
func (x *Index) findAll(states []uint64, ids []uint32) {
	// A loop that does nothing with what it loads lets the cache misses overlap.
	if x.width == 1 {
		for i, word := range states {
			ids[i] = x.slots[x.home(word)].id
		}
	}
	for i := range ids {
		s := states[i*x.width:][:x.width]
		ids[i] = x.slots[x.probe(s, digest(s))].id - 1
	}
}

// probe returns the slot that holds s, or the empty one where it belongs.
func (x *Index) probe(s mdp.State, d uint64) uint64 {
	// A state of up to 32 bits is its own tag, which saves a second cache miss to compare it.
	compare := x.wide || d > math.MaxUint32
	want, mask := tag(d), uint64(len(x.slots)-1)
	for at := x.home(d); ; at = (at + 1) & mask {
		entry := x.slots[at]
		if entry.id == 0 || entry.tag == want && (!compare || same(s, x.State(entry.id-1))) {
			return at
		}
	}
}

func (x *Index) home(d uint64) uint64 { return (d ^ d>>32) * golden >> (x.shift & 63) }

func (x *Index) rehash(size int) {
	old := x.slots
	x.slots, x.shift = allocate[slot](size), uint(64-bits.TrailingZeros(uint(size)))
	place := func(d uint64, id uint32) {
		at := x.home(d)
		for x.slots[at].id != 0 {
			at = (at + 1) & uint64(size-1)
		}
		x.slots[at] = slot{tag(d), id}
	}
	if x.wide {
		for id := range uint32(x.count) {
			place(digest(x.State(id)), id+1)
		}
		return
	}
	// Slots are nearly sorted by their home, so this writes the new table from front to back.
	for _, entry := range old {
		if entry.id != 0 {
			place(uint64(entry.tag), entry.id)
		}
	}
}

// Bytes is the memory that the index holds.
func (x *Index) Bytes() int64 { return 8 * int64(cap(x.states)+len(x.slots)) }

const golden = 0x9E3779B97F4A7C15

// digest folds a state into one word, and leaves a one-word state as it is.
func digest(s mdp.State) uint64 {
	d := s[0]
	for _, word := range s[1:] {
		d = mix(d) ^ word
	}
	return d
}

func mix(h uint64) uint64 {
	high, low := bits.Mul64(h^0x2545F4914F6CDD1D, golden)
	return high ^ low
}

func tag(d uint64) uint32 { return uint32(d) ^ uint32((d>>32)*golden>>32) }

func same(a, b mdp.State) bool {
	for i, word := range a {
		if word != b[i] {
			return false
		}
	}
	return true
}
