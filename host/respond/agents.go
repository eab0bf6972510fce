package respond

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/riposte-irs/riposte/sdk"
)

// Fleet reaches the plugins of other hosts, through their agents. It must be safe for concurrent use, and only
// Execute may wait. Tell the responder of a change in its answers with [Responder.Recheck].
type Fleet interface {
	// Knows reports whether there is an agent of a name, which is in lower case.
	Knows(agent string) bool
	// Holders returns the agents that say that they have an address.
	Holders(netip.Addr) []string
	// Plugins describes the calls that an agent allows.
	Plugins(agent string) map[string]sdk.Info
	// Away reports whether an agent does not answer, or is gone.
	Away(agent string) bool
	// Execute is [Executor.Execute] on an agent's host.
	Execute(ctx context.Context, agent, plugin string, errands []Errand) []sdk.Answer
}

// Errand is a call for an agent.
type Errand struct {
	sdk.Call
	// Began, if set, is a time before which the call cannot have run.
	Began time.Time
	// Expires, if set, is when an apply is no longer wanted.
	Expires time.Time
}

// The errors of a call that are not its plugin's.
var (
	// ErrUnanswered says that it may or may not have run, and should be asked about when the agent is there.
	ErrUnanswered = errors.New("the agent has not answered")
	// ErrRefused says that it has not run, and that asking again will not help.
	ErrRefused = errors.New("it is refused")
)

// Recheck has the incidents that are not under way looked at again.
func (r *Responder) Recheck(ctx context.Context) error {
	return r.do(ctx, func(context.Context) error {
		for _, i := range r.loop.incidents {
			if i.wantsAgent || len(i.Aside) > 0 {
				r.loop.stir(i)
			}
		}
		return nil
	})
}

// away takes what [Call.place] returns.
func (l *loop) away(place string) bool {
	if machine, is := strings.CutPrefix(place, controllerPrefix); is {
		return l.Live && machine != l.Machine
	}
	return place != "" && l.Live && l.Fleet != nil && l.Fleet.Away(place)
}

// find returns the agent with a name or an address. Of several with the address, it takes the reporter.
func (l *loop) find(nameOrAddress, reporter string) (string, error) {
	if name := strings.ToLower(nameOrAddress); l.Fleet.Knows(name) {
		return name, nil
	}
	address, err := netip.ParseAddr(nameOrAddress)
	if err != nil {
		return "", fmt.Errorf("no agent is named %.80q", nameOrAddress)
	}
	switch holders := l.holdersOf(address.Unmap()); {
	case len(holders) == 0:
		return "", fmt.Errorf("no agent has the address %s", address)
	case len(holders) == 1:
		return holders[0], nil
	case slices.Contains(holders, reporter):
		return reporter, nil
	default:
		return "", fmt.Errorf("%d agents have the address %s, among them %s and %s", len(holders), address, holders[0], holders[1])
	}
}

// pin ties a call to this controller if its plugin acts on this machine, so that another neither repeats it nor
// takes it for undone.
func (l *loop) pin(call *Call, config *Config) (pinned bool) {
	if pinned = l.Machine != "" && call.place() == "" && config.OnMachine[call.Plugin]; pinned {
		call.Machine = l.Machine
	}
	return pinned
}

// agentFor returns the agent that a binding names, and what its plugin says of the call.
func (l *loop) agentFor(b bound, values map[string]string) (agent string, action sdk.Action, err error) {
	if l.Fleet == nil {
		return "", action, errors.New("it is for an agent, and there is no cluster")
	}
	name, err := b.agentName(values)
	if err == nil {
		agent, err = l.find(name, values["host"])
	}
	if err != nil {
		return "", action, err
	}
	if action, err = describe(b.Binding, l.Fleet.Plugins(agent)); err == nil {
		err = b.fits(action, l.tracker.SpansHosts())
	}
	if err == nil && !action.Reversible && l.undone[b.key] {
		err = fmt.Errorf("%s cannot be undone, and another action is bound to undo it", b.Call)
	}
	if err != nil {
		err = fmt.Errorf("on agent %s: %w", agent, err)
	}
	return agent, action, err
}

// refused gives up an apply that an agent will not run, and lifts what it has since come to protect.
func (l *loop) refused(d *delivery, err error) {
	i := l.incidents[d.Incident]
	switch {
	case d.Op == sdk.Undo:
		l.failed(d, err)
		return
	case d.Op == sdk.Status && (i == nil || i.effect(d.Step) == nil):
		return
	case d.call().Op != d.Op, i == nil, !i.isAt(d.Step) && i.effect(d.Step) == nil, i.isAt(d.Step) && l.binding(i.Step.Action).notifies():
		l.giveUp(d, err.Error())
		return
	}
	if d.Op == sdk.Apply {
		l.changed[d.record()] = nil
	}
	if i.Refused == nil {
		i.Refused = map[string]string{}
	}
	if i.isAt(d.Step) {
		i.Refused[i.Step.Action] = err.Error()
	} else {
		i.Refused[i.effect(d.Step).Action] = err.Error()
	}
	l.abandon(i, d.Step, bySafety, err.Error()) // it may have been standing in for an earlier step's undo
}
