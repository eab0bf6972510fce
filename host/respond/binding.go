package respond

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/text"
	"github.com/riposte-irs/riposte/sdk"
)

// Binding says how an action of the model is carried out: by a Call to a Plugin, by an Undo of another
// action, or with neither by an operator.
type Binding struct {
	Plugin, Call string
	// Args may hold {attacker}, {target}, {host}, {signature} and {incident}.
	Args map[string]string
	// Outcomes gives the model's name for an outcome that the plugin calls something else.
	Outcomes map[string]string
	Undo     string
	// Lifts makes the action wait for a quiet attacker, as an Undo does.
	Lifts  bool
	Impact Impact
}

// Impact says how much harm an action can do. Left empty, it follows from the model's metric of that name.
type Impact string

// An action of ImpactNone, such as a notification, needs no approval, and its failure holds nothing up.
const (
	ImpactNone Impact = "none"
	ImpactLow  Impact = "low"
	ImpactHigh Impact = "high"
)

// BindingError reports a binding that does not fit the model or its plugin.
type BindingError struct {
	Action string
	Err    error
}

func (e *BindingError) Error() string { return fmt.Sprintf("action %s: %v", e.Action, e.Err) }

func (e *BindingError) Unwrap() error { return e.Err }

// Check returns every binding that cannot work. The error is for a model that cannot be tracked.
func (c *Config) Check() ([]*BindingError, error) {
	tracker, err := c.Model.NewTracker(host.Options{})
	if err != nil {
		return nil, err
	}
	var mistakes []*BindingError
	for _, name := range slices.Sorted(maps.Keys(c.Bindings)) {
		_, err := tracker.Start().Outcomes(name)
		if err = cmp.Or(err, c.checkBinding(c.Bindings[name])); err != nil {
			mistakes = append(mistakes, &BindingError{name, err})
		}
	}
	return mistakes, nil
}

func (c *Config) checkBinding(b Binding) error {
	switch {
	case !slices.Contains([]Impact{"", ImpactNone, ImpactLow, ImpactHigh}, b.Impact):
		return fmt.Errorf("the impact %q is not none, low or high", b.Impact)
	case b.Plugin == "" && (b.Call != "" || len(b.Args) > 0), b.Plugin != "" && b.Undo != "":
		return errors.New("give either a plugin with its call, or undo")
	case b.Undo != "":
		if action, err := c.describe(c.Bindings[b.Undo]); err != nil || !action.Reversible {
			return fmt.Errorf("it undoes %q, which is not bound to a call that can be undone", b.Undo)
		}
		return nil
	case b.Plugin == "":
		return nil
	}
	action, err := c.describe(b)
	if err != nil {
		return err
	}
	// What an alert's text will be is not known, so it cannot be tried against a list of choices.
	action.Params = slices.Clone(action.Params)
	for i := range action.Params {
		param := &action.Params[i]
		written, given := b.Args[param.Name]
		if placeholder.MatchString(written) {
			param.Choices = nil
		}
		if param.Type == sdk.Address && given && b.Impact == ImpactNone {
			return fmt.Errorf("its impact cannot be none, since it acts on the address %s", param.Name)
		}
	}
	if action.Reversible && b.Impact == ImpactNone {
		return fmt.Errorf("its impact cannot be none, since %s stays in force until it is undone", b.Call)
	}
	for outcome := range b.Outcomes {
		if !slices.Contains(action.Outcomes, outcome) {
			return fmt.Errorf("%s has no outcome %q; %s", b.Call, outcome, diag.Suggest(outcome, action.Outcomes))
		}
	}
	_, err = b.fill(action, map[string]string{"attacker": "192.0.2.1", "target": "192.0.2.2", "host": "HOST", "signature": "SIGNATURE", "incident": "1"})
	return err
}

func (c *Config) describe(b Binding) (sdk.Action, error) {
	executor := c.Executors[b.Plugin]
	if executor == nil {
		return sdk.Action{}, fmt.Errorf("unknown plugin %q; %s", b.Plugin, diag.Suggest(b.Plugin, slices.Sorted(maps.Keys(c.Executors))))
	}
	var names []string
	for _, action := range executor.Info().Actions {
		if names = append(names, action.Name); action.Name == b.Call {
			return action, nil
		}
	}
	return sdk.Action{}, fmt.Errorf("plugin %s has no call %q; %s", b.Plugin, b.Call, diag.Suggest(b.Call, names))
}

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

// fill makes the call for an incident's values. It makes one pass, so a value is never read as a placeholder.
func (b Binding) fill(action sdk.Action, values map[string]string) (call *Call, err error) {
	call = &Call{Plugin: b.Plugin, Action: b.Call, Args: sdk.Args{}, Reversible: action.Reversible}
	for name, written := range b.Args {
		call.Args[name] = placeholder.ReplaceAllStringFunc(written, func(braced string) string {
			field := strings.Trim(braced, "{}")
			value, known := values[field]
			switch {
			case !known:
				err = fmt.Errorf("unknown placeholder %s; %s", braced, diag.Suggest(field, slices.Sorted(maps.Keys(values))))
			case b.Impact == ImpactNone:
				return cmp.Or(value, "unknown")
			case value == "":
				err = fmt.Errorf("not actionable: the alerts name no %s", field)
			case field == "attacker", field == "target":
				call.touch(value)
			}
			return value
		})
	}
	if err != nil {
		return nil, err
	}
	if call.Args, err = action.Check(call.Args); err != nil {
		return nil, err
	}
	for _, param := range action.Params {
		if param.Type == sdk.Address || b.Impact != ImpactNone {
			call.touch(call.Args[param.Name])
		}
		if _, given := call.Args[param.Name]; param.Type == sdk.Address && !given {
			call.sweeping = true
		}
		if param.Name == durationArg && param.Type == sdk.Duration && action.Reversible {
			call.Lasts = call.Args.Duration(durationArg)
		}
	}
	return call, nil
}

// durationArg is the argument by which a plugin lets an action expire.
const durationArg = "duration"

// Call is a call to a plugin, with its arguments filled in.
type Call struct {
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

func (c *Call) spell(without string) string {
	words := []string{c.Plugin, c.Action}
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		if name != without {
			words = append(words, name+"="+c.Args[name])
		}
	}
	return text.Printable(strings.Join(words, " "))
}
