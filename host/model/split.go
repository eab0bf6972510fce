package model

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/riposte-irs/riposte/host/internal/rules"
)

// partition is a union-find over attributes.
type partition []int

func newPartition(n int) partition {
	p := make(partition, n)
	for i := range p {
		p[i] = i
	}
	return p
}

func (p partition) find(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

func (p partition) join(attributes ...int) {
	for _, i := range attributes {
		p[p.find(i)] = p.find(attributes[0])
	}
}

// split finds the parts that no action and no condition of the goal connect.
func (r *Reduction) split() {
	whole, joined := r.Whole, newPartition(len(r.spans))
	involved := make([][]int, len(whole.Actions))
	seen := sharedLists{}
	for i, action := range whole.Actions {
		involved[i] = r.involved(action)
		seen.forNew(&r.effects[action], joined.join)
		joined.join(involved[i]...)
	}
	for _, condition := range whole.goal {
		joined.join(condition.reads...)
	}
	var parts []*Part
	byRoot := map[int]*Part{}
	partOf := func(attributes ...int) *Part {
		root := -1 // for all that has no attribute
		if len(attributes) > 0 {
			root = joined.find(attributes[0])
		}
		if byRoot[root] == nil {
			byRoot[root] = &Part{reduction: r}
			parts = append(parts, byRoot[root])
		}
		return byRoot[root]
	}
	for _, attribute := range whole.attributes {
		p := partOf(attribute)
		p.attributes = append(p.attributes, attribute)
	}
	for i, action := range whole.Actions {
		p := partOf(involved[i]...)
		p.Actions = append(p.Actions, action)
	}
	for _, condition := range whole.goal {
		p := partOf(condition.reads...)
		p.goal = append(p.goal, condition)
	}
	if len(parts) > 1 {
		r.Parts = parts
		r.findEqualParts()
	}
}

func (r *Reduction) findEqualParts() {
	first, analyser := map[string]*Part{}, r.analyser()
	analyser.Shape = []byte{}
	for _, p := range r.Parts {
		analyser.Shape, analyser.Reads = analyser.Shape[:0], analyser.Reads[:0]
		p.describe(analyser)
		for _, attribute := range analyser.Reads {
			position, _ := slices.BinarySearch(p.attributes, attribute)
			analyser.Shape = binary.LittleEndian.AppendUint32(analyser.Shape, uint32(position))
		}
		if p.Equal = first[string(analyser.Shape)]; p.Equal == nil {
			first[string(analyser.Shape)] = p
		}
	}
}

// describe gives the analyser all that a part is, apart from its names.
func (p *Part) describe(analyser *rules.Analyser) {
	r, c := p.reduction, p.reduction.machine
	analyser.Note(float64(len(p.attributes)), float64(len(p.goal)), float64(len(p.Actions)))
	for _, attribute := range p.attributes {
		f := c.layout.Field(attribute)
		analyser.Note(float64(f.Type), float64(f.Min), float64(f.Max), r.start[attribute], float64(len(f.Reals)))
		if analyser.Note(f.Reals...); f.Values != nil {
			analyser.Shape = fmt.Appendf(analyser.Shape, "%q", f.Values)
		}
	}
	for _, condition := range p.goal {
		analyser.Condition(condition.Rule)
	}
	for _, index := range p.Actions {
		a := &c.model.actions[index]
		for _, metric := range c.model.metrics {
			analyser.Note(a.Metrics[metric])
		}
		analyser.Condition(a.when.Rule)
		analyser.Number(a.reward.Rule, c.rewardRecords(a))
		analyser.Note(float64(len(a.outcomes)))
		for _, o := range a.outcomes {
			if analyser.Number(o.p.Rule, nil).High <= 0 {
				continue
			}
			for _, set := range o.set {
				if position, own := slices.BinarySearch(p.attributes, set.attribute); own {
					analyser.Note(float64(position))
					analyser.Assignment(set.value.Rule, c.model.scope.Attributes[set.attribute])
				}
			}
			analyser.Note(-1)
		}
	}
}
