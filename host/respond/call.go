package respond

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/riposte-irs/riposte/host/internal/text"
	"github.com/riposte-irs/riposte/sdk"
)

// durationArg is the argument by which a plugin lets an action expire.
const durationArg = "duration"

// Call is a call to a plugin, with its arguments filled in.
type Call struct {
	Agent string `json:"agent,omitempty"`
	// Machine is set, in a fleet, if it acts on the controller that made it.
	Machine    string   `json:"machine,omitempty"`
	Plugin     string   `json:"plugin"`
	Action     string   `json:"call"`
	Args       sdk.Args `json:"args,omitempty"`
	Reversible bool     `json:"reversible,omitempty"`
	// Addresses are those that it acts on.
	Addresses []netip.Prefix `json:"addresses,omitempty"`
	Lasts     time.Duration  `json:"lasts_ns,omitempty"`

	// sweeping is set if it leaves out an address, as the quarantine of a whole machine does.
	sweeping bool
}

func (c *Call) touch(written string) {
	if address, err := sdk.ParseAddress(written); err == nil && !slices.Contains(c.Addresses, address) {
		c.Addresses = append(c.Addresses, address)
	}
}

// String is safe to show, and empty for no call.
func (c *Call) String() string {
	if c == nil {
		return ""
	}
	return c.spell("")
}

// identity is the same for calls that one undo would lift together.
func (c *Call) identity() string { return c.spell(durationArg) }

// controllerPrefix begins no agent's name.
const controllerPrefix = "controller "

// place is the agent or the controller that it must run on, if any.
func (c *Call) place() string {
	if c.Machine != "" {
		return controllerPrefix + c.Machine
	}
	return c.Agent
}

// lane names the plugin, and the host that it is on.
func (c *Call) lane() string { return strings.TrimSuffix(c.Plugin+"@"+c.Agent+c.Machine, "@") }

func (c *Call) spell(without string) string {
	words := []string{c.lane(), c.Action}
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		if name != without {
			words = append(words, name+"="+c.Args[name])
		}
	}
	return text.Printable(strings.Join(words, " "))
}
