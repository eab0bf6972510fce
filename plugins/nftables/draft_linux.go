package nftables

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/riposte-irs/riposte/sdk"
)

// drift is how far an expiry that is read back may be from the one that was written.
const drift = time.Second

// draft is the table as the calls of a batch so far would leave it.
type draft struct {
	settings *settings
	kernel   *kernel
	now      time.Time

	groups   map[group]bool
	holds    map[group]map[netip.Addr]hold // of the sets that the batch names
	enforced bool                          // whether the rules are as they should be

	reinstall bool
	edited    map[group]map[netip.Addr]bool
}

func readDraft(s *settings, k *kernel, entries []entry) (*draft, error) {
	d := &draft{settings: s, kernel: k, holds: map[group]map[netip.Addr]hold{}, edited: map[group]map[netip.Addr]bool{}}
	var err error
	if d.groups, d.enforced, err = k.groups(); err == nil && d.enforced {
		d.enforced, err = k.has(d.layout())
	}
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if d.holds[e.group] != nil {
			continue
		}
		d.holds[e.group], d.edited[e.group] = map[netip.Addr]hold{}, map[netip.Addr]bool{}
		if d.groups[e.group] {
			if d.holds[e.group], err = k.holds(e.group); err != nil {
				return nil, err
			}
		}
	}
	d.now = time.Now()
	return d, nil
}

func (d *draft) layout() *layout { return newLayout(d.settings, d.kernel.table, d.groups) }

func (d *draft) status(entries []entry) sdk.Result {
	until := never
	for _, e := range entries {
		h, held := d.holds[e.group][e.address]
		if !held {
			return sdk.Result{Force: sdk.NotInForce}
		}
		if h.until.Before(until) {
			until = h.until
		}
	}
	switch {
	case !d.enforced:
		return sdk.Result{Force: sdk.NotInForce, Message: "the table's rules do not match the settings; any apply repairs them"}
	case until.Equal(never):
		return sdk.Result{Force: sdk.InForce}
	default:
		return sdk.Result{Force: sdk.InForce, Message: "expires in " + until.Sub(d.now).Round(time.Second).String()}
	}
}

// apply holds an entry for at least as long as wanted, and reports whether that is a change.
func (d *draft) apply(e entry, want hold, repeated, dryRun bool) bool {
	if !want.until.After(d.now) {
		return false
	}
	have, held := d.holds[e.group][e.address]
	if repeated {
		have.until = have.until.Add(drift)
	}
	// The tag recognizes a key from before the plugin was restarted.
	enough := held && (!have.until.Before(want.until) || want.tag != "" && have.tag == want.tag)
	if enough && d.enforced {
		return false
	}
	if dryRun {
		return true
	}
	if !d.enforced || !d.groups[e.group] {
		d.groups[e.group], d.enforced, d.reinstall = true, true, true
	}
	if !enough {
		d.holds[e.group][e.address], d.edited[e.group][e.address] = want, true
	}
	return true
}

// undo removes an entry, whichever keys hold it, and reports whether it was there.
func (d *draft) undo(e entry, dryRun bool) bool {
	_, held := d.holds[e.group][e.address]
	// A listing can miss an element while others expire, so even one that was not seen is deleted.
	if !dryRun && d.groups[e.group] {
		delete(d.holds[e.group], e.address)
		d.edited[e.group][e.address] = true
	}
	return held
}

func (d *draft) commit() error {
	if d.reinstall {
		if err := d.kernel.install(d.layout(), d.groups); err != nil {
			return err
		}
	}
	for g, addresses := range d.edited {
		if err := d.kernel.write(g, slices.Collect(maps.Keys(addresses)), d.holds[g]); err != nil {
			return err
		}
	}
	return nil
}
