// Package qlearn learns a policy from sampled steps alone, by Q-learning or SARSA. docs/learning.md
// describes the method.
package qlearn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/riposte-irs/riposte/evaluators/statespace"
	"github.com/riposte-irs/riposte/sdk"
	"github.com/riposte-irs/riposte/sdk/mdp"
)

// Options configures a learner. The zero value is undiscounted Q-learning with replay.
type Options struct {
	// SARSA learns the value of the policy that explores, where Q-learning learns that of the best.
	SARSA bool
	// Alpha is a constant learning rate, up to 1, and turns replay off. With 0, the rate falls with each use.
	Alpha float64
	// Epsilon is the chance of a random action at each step. If nil, it is fitted to the length of episodes.
	Epsilon *float64
	// Gamma, if set and below 1, asks for the discounted criterion.
	Gamma *float64
	// MaxSteps cuts off an episode. With 0, it is fitted to the length of those that reach the goal.
	MaxSteps int
	Seed     uint64
	// MaxMemory is the number of bytes that the learner may take, or 0 for any.
	MaxMemory int64
}

// Check returns an error for a setting out of range.
func (o Options) Check() error {
	for _, setting := range []struct {
		name  string
		value *float64
	}{{"alpha", &o.Alpha}, {"epsilon", o.Epsilon}, {"gamma", o.Gamma}} {
		if v := setting.value; v != nil && !(*v >= 0 && *v <= 1) {
			return fmt.Errorf("%s is %v; it must be from 0 to 1", setting.name, *v)
		}
	}
	if o.MaxSteps < 0 {
		return fmt.Errorf("max steps is %d; it cannot be negative", o.MaxSteps)
	}
	return nil
}

// Episode is the record of one episode.
type Episode struct {
	// Reward is the total, discounted if the criterion is, without the learner's own charges.
	Reward float64
	Steps  int
	Secure bool
	// Scouting marks an episode that sought out what has been tried least, whatever its reward.
	Scouting bool
}

// Learner holds the value of each action that it has tried in each state, and where that has led. It is for
// one goroutine.
type Learner struct {
	options Options
	gamma   float64
	replays bool
	actions []mdp.Action
	random  sdk.Random

	states *statespace.Index
	nodes  []node
	edges  []edge // the first is unused, so that 0 ends a list
	pairs  int

	episodes, steps, scoutSteps int // since the last change
	nextReview                  int // in steps
	horizon                     float64 // a running mean of the steps to the goal; 0 until it is reached
	stakes                      float64 // the most that an episode has gained and lost in all
	work                        int     // steps until the context and the memory are checked
}

// node is a state. Its choices appear as they are tried, so memory grows with the steps and not the actions.
type node struct {
	choices []choice
	// asked counts the actions that have been tried, in a circle from first.
	first, asked int32
	planned      int32 // the action that the last replay chose, or -1
	visit        int32 // the last episode that came here
	total        float64 // its reward by then
	goal         bool
	hopeless     bool // all has been tried from here on, and nothing has led to the goal
}

type choice struct {
	q       float64
	novelty float32 // how little is known of this choice, or of what lies behind it
	uses    uint32  // since the last change
	action  int32
	edges   uint32
}

// edge is a successor of a choice, with the count and the summed reward of the steps that led there.
type edge struct {
	count, reward float64
	to, link      uint32
}

// New returns a learner that knows nothing of an environment with those actions.
func New(actions []mdp.Action, options Options) (*Learner, error) {
	l := &Learner{options: options, gamma: 1, actions: actions, edges: make([]edge, 1), random: sdk.NewRandom(sdk.Scramble(options.Seed))}
	if options.Gamma != nil {
		l.gamma = *options.Gamma
	}
	l.replays = !options.SARSA && options.Alpha == 0
	return l, options.Check()
}

// States is the number of states that the learner has seen.
func (l *Learner) States() int { return len(l.nodes) }

// number returns the number of the environment's current state.
func (l *Learner) number(env mdp.Environment, state mdp.State) (uint32, error) {
	if l.states == nil && len(state) > 0 {
		l.states = statespace.NewIndex(len(state))
	}
	if len(state) == 0 || len(l.nodes) > 0 && len(state) != len(l.states.State(0)) {
		return 0, errors.New("the states of an environment must all have the same number of words, at least 1")
	}
	id := l.states.Add(state)
	if int(id) < len(l.nodes) {
		return id, nil
	}
	goal, err := env.Secure()
	l.addNode(goal)
	return id, err
}

func (l *Learner) addNode(goal bool) {
	l.nodes = append(l.nodes, node{goal: goal, planned: -1, visit: -1, first: int32(l.random.Below(int64(max(1, len(l.actions)))))})
}

// record counts a step of a choice.
func (l *Learner) record(c *choice, to uint32, count, reward float64) {
	for at := c.edges; at != 0; at = l.edges[at].link {
		if e := &l.edges[at]; e.to == to {
			e.count, e.reward = e.count+count, e.reward+reward
			return
		}
	}
	l.edges = append(l.edges, edge{count, reward, to, c.edges})
	c.edges = uint32(len(l.edges) - 1)
}

// checkLimits counts, beside the table, the copy of it that a replay solves.
func (l *Learner) checkLimits(ctx context.Context) error {
	const every, replayPerState, replayPerPair = 1 << 14, 150, 250
	l.work = every
	bytes := l.states.Bytes() + int64(len(l.nodes))*(2*int64(unsafe.Sizeof(node{}))+replayPerState) +
		int64(l.pairs)*(2*int64(unsafe.Sizeof(choice{}))+replayPerPair) + int64(len(l.edges))*2*int64(unsafe.Sizeof(edge{}))
	if limit := l.options.MaxMemory; limit > 0 && bytes > limit || len(l.edges) > math.MaxInt32 {
		return &statespace.LimitError{States: len(l.nodes)}
	}
	return ctx.Err()
}
