package model

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// A group has at most 2^mostGroupBits states, and all groups together about groupStates.
	mostGroupBits  = 12
	usualLeastBits = 6 // which holds a host
	leastGroupBits = 3
	groupStates    = 1 << 17
	// groupWork is about the number of terms that may be analysed for all groups.
	groupWork = 1 << 21
	// sharedTerms is about the number of terms of a wide part that one group makes it analyse again.
	sharedTerms = 128
	// mostTied keeps an action that involves everything from tying every pair of attributes.
	mostTied = 16
)

// groups divides the attributes that matter into small sets, so as to cut few of the ties between them.
// An attribute that is too wide for a group is in none.
func (r *Reduction) groups() [][]int {
	layout := r.machine.layout
	attributes := slices.DeleteFunc(slices.Clone(r.Whole.attributes), func(i int) bool { return layout.Field(i).Width() > mostGroupBits })
	widths, total := make([]int, len(r.spans)), 0
	for _, i := range attributes {
		widths[i] = max(1, layout.Field(i).Width())
		total += widths[i]
	}
	limit := mostGroupBits
	for limit > usualLeastBits && total/limit<<limit > groupStates || limit > leastGroupBits && r.analysisWork(limit) > groupWork+512*total {
		limit--
	}
	joined := newPartition(len(r.spans))
	for _, pair := range r.ties() {
		if a, b := joined.find(pair[0]), joined.find(pair[1]); a != b && widths[a] > 0 && widths[b] > 0 && widths[a]+widths[b] <= limit {
			joined.join(a, b)
			widths[a] += widths[b]
		}
	}
	var groups [][]int
	positions := map[int]int{}
	for _, i := range attributes {
		at, known := positions[joined.find(i)]
		if !known {
			at, positions[joined.find(i)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], i)
	}
	return groups
}

// analysisWork matters where rules read many attributes, since each value of a group is then another case.
func (r *Reduction) analysisWork(bits int) (work int) {
	for _, action := range r.Whole.Actions {
		involved := len(r.involved(action)) + sharedTerms*len(r.effects[action].shared)
		work += involved << min(involved, bits)
	}
	for _, condition := range r.goal {
		if reads := len(condition.reads); reads > bits {
			work += reads * reads / bits << bits
		}
	}
	return work
}

// ties lists pairs of attributes, the most closely tied first. What an action sets outright is its purpose,
// and is tied more closely than its side effects are. Attributes that are declared together tend to belong
// together.
func (r *Reduction) ties() [][2]int {
	strength := map[[2]int]float64{}
	tie := func(a int, others []int, weight float64) {
		// Those of a long list that are declared nearest stand for it, and share the weight.
		if len(others) > mostTied {
			at, _ := slices.BinarySearch(others, a)
			others, weight = others[max(0, at-mostTied/2):min(len(others), at+mostTied/2)], weight*4/float64(len(others))
		}
		for _, b := range others {
			if a != b {
				strength[[2]int{min(a, b), max(a, b)}] += weight / float64(max(a-b, b-a))
			}
		}
	}
	for _, action := range r.Whole.Actions {
		e := &r.effects[action]
		var set []int
		for _, w := range e.writes {
			if r.matters[w.attribute] && len(w.reads) == 0 {
				set = append(set, w.attribute)
			}
		}
		set = distinct(set)
		for _, w := range e.writes {
			if r.matters[w.attribute] {
				tie(w.attribute, e.conditions, 2)
				tie(w.attribute, e.reads, 0.5)
				for _, list := range e.shared {
					tie(w.attribute, list, 0.5)
				}
				tie(w.attribute, set, 1)
				tie(w.attribute, w.reads, 1)
			}
		}
	}
	for _, condition := range r.goal {
		for _, a := range condition.reads {
			tie(a, condition.reads, 1)
		}
	}
	return slices.SortedFunc(maps.Keys(strength), func(a, b [2]int) int {
		return cmp.Or(cmp.Compare(strength[b], strength[a]), a[0]-b[0], a[1]-b[1])
	})
}
