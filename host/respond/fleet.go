package respond

import (
	"context"
	"errors"
	"net/netip"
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

// Recheck has the incidents that wait for an agent looked at again.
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
