package statespace

import (
	"math"
	"math/bits"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

const absent = math.MaxUint32

// Index numbers states in the order in which they are added. Any number of goroutines may read it
// while none adds.
//
// It is a hash table until the states fill enough of their range, and then an array over that range, in
// which the successors of neighbouring states lie close together. Both hold numbers plus 1, so that 0
// is empty.
type Index struct {
	width  int
	count  int
	states []uint64
	used   uint64 // the bits that some state has set; all of them for states of several words

	slots  []slot // open addressing, at most half full
	shift  uint
	direct []uint32
}

type slot struct{ tag, id uint32 }

// sparsest is the most entries of the array for each state.
const sparsest = 64

// NewIndex returns an empty index for states of that many words.
func NewIndex(width int) *Index {
	x := &Index{width: width}
	if width > 1 {
		x.used = math.MaxUint64
	}
	x.rebuild()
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
	id := [1]uint32{absent}
	if len(s) == x.width {
		x.findAll(s, id[:])
	}
	return id[0], id[0] != absent
}

// findAll sets each of ids to the number of one of the states, or to absent.
func (x *Index) findAll(states []uint64, ids []uint32) {
	if direct := x.direct; direct != nil {
		for i := range ids {
			word := states[i]
			if ids[i] = absent; word < uint64(len(direct)) {
				ids[i] = direct[word] - 1
			}
		}
		return
	}
	// A first pass that does nothing with what it loads lets the cache misses overlap.
	for i := range ids {
		ids[i] = x.slots[x.home(digest(states[i*x.width:][:x.width]))].id
	}
	for i := range ids {
		s := states[i*x.width:][:x.width]
		ids[i] = x.probe(s, digest(s)).id - 1
	}
}

// Add returns the number of s, and gives it the next one if it has none.
func (x *Index) Add(s mdp.State) uint32 {
	var entry *uint32
	switch {
	case x.direct == nil:
		d := digest(s)
		found := x.probe(s, d)
		found.tag, entry = tag(d), &found.id
	case s[0] < uint64(len(x.direct)):
		entry = &x.direct[s[0]]
	}
	if entry != nil && *entry != 0 {
		return *entry - 1
	}
	x.used |= s[0]
	x.states = extend(x.states, len(x.states)+x.width)
	for i, word := range s {
		x.states[x.count*x.width+i] = word
	}
	if x.count++; entry == nil || x.direct == nil && 2*x.count > len(x.slots) {
		x.rebuild()
	} else {
		*entry = uint32(x.count)
	}
	return uint32(x.count - 1)
}

// probe returns the slot that holds s, or the empty one where it belongs.
func (x *Index) probe(s mdp.State, d uint64) *slot {
	// A state of up to 32 bits is its own tag, which saves a second cache miss to compare it.
	compare := x.used|d > math.MaxUint32
	want, mask := tag(d), uint64(len(x.slots)-1)
	for at := x.home(d); ; at = (at + 1) & mask {
		entry := &x.slots[at]
		if entry.id == 0 || entry.tag == want && (!compare || same(s, x.State(entry.id-1))) {
			return entry
		}
	}
}

func (x *Index) home(d uint64) uint64 { return (d ^ d>>32) * golden >> (x.shift & 63) }

func (x *Index) rebuild() {
	x.slots, x.direct = nil, nil
	if span := bits.Len64(x.used); span < 32 && 1<<span <= sparsest*x.count {
		x.direct = allocate[uint32](1 << span)
		for id, word := range x.states {
			x.direct[word] = uint32(id + 1)
		}
		return
	}
	size := max(10, bits.Len(uint(2*x.count)))
	x.slots, x.shift = allocate[slot](1<<size), uint(64-size)
	for id := range uint32(x.count) {
		d := digest(x.State(id))
		at := x.home(d)
		for x.slots[at].id != 0 {
			at = (at + 1) & (1<<size - 1)
		}
		x.slots[at] = slot{tag(d), id + 1}
	}
}

// Bytes is the memory that the index holds.
func (x *Index) Bytes() int64 { return 8*int64(cap(x.states)+len(x.slots)) + 4*int64(len(x.direct)) }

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
