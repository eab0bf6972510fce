package qlearn

import (
	"math"
	"slices"

	"github.com/riposte-irs/riposte/sdk/mdp"
)

// pick is an action that has been taken, and what the state that it left was worth.
type pick struct {
	index   int
	next    mdp.State // nil if no action can run
	reward  float64
	value   float64
	novelty float32
}

// act takes an action. It finds out which can run only by trying them.
func (w *walk) act(n *node) (p pick, err error) {
	for {
		untried := int(n.asked) < len(w.actions)
		if len(n.choices) == 0 && !untried {
			return p, nil
		}
		if w.choose(n, untried, &p); p.index < 0 {
			action := (n.first + n.asked) % int32(len(w.actions))
			if n.asked++; n.find(action) >= 0 {
				continue
			}
			p.index, n.choices = len(n.choices), append(n.choices, choice{action: action, novelty: 1})
			w.pairs++
		}
		c := &n.choices[p.index]
		if p.next, p.reward, err = w.env.Step(int(c.action)); err != nil {
			return p, err
		}
		if p.next != nil {
			if w.options.SARSA {
				p.value = c.q
			}
			return p, nil
		}
		// The waiting update must keep to its choice.
		if n == &w.nodes[w.from] && p.index <= w.taken {
			if w.taken--; p.index > w.taken {
				w.taken = -1
			}
		}
		w.drop(n, p.index)
	}
}

// choose sets the index to -1 for an action that has not been tried.
func (w *walk) choose(n *node, untried bool, p *pick) {
	best, value := -1, math.Inf(-1)
	for i := range n.choices {
		if q := n.choices[i].q; q > value {
			best, value = i, q
		}
	}
	// As in the paper, an untried action is worth 0. With replay, trying it is left to the scouts.
	if untried && (best < 0 || !w.replays && value < 0) {
		best, value = -1, 0
	}
	p.index, p.value = best, value
	switch {
	case w.manner == scouting && untried:
		p.index, p.novelty = -1, 1
	case w.manner == scouting:
		p.novelty = -1
		for i := range n.choices {
			if novelty := n.choices[i].novelty; novelty > p.novelty {
				p.index, p.novelty = i, novelty
			}
		}
	case w.random.Float64() < w.epsilon:
		if p.index = -1; !untried {
			p.index = int(w.random.Below(int64(len(n.choices))))
		}
	case w.manner == planned:
		if i := n.find(n.planned); i >= 0 {
			p.index = i
		}
	}
}

func (n *node) find(action int32) int {
	for i := range n.choices {
		if n.choices[i].action == action {
			return i
		}
	}
	return -1
}

func (l *Learner) drop(n *node, index int) {
	n.choices = slices.Delete(n.choices, index, index+1)
	l.pairs--
}
