package custom

import "github.com/riposte-irs/riposte/sdk"

// KeyOf tells apart two actions that were called with one idempotency key.
func KeyOf(call sdk.Call) string { return call.Action + "\x00" + call.Key }

// Ledger remembers whether each key was last applied or undone. The zero value is ready.
type Ledger struct{ applied, undone sdk.Keys }

// Force returns what was last recorded for a call's key.
func (l *Ledger) Force(call sdk.Call) sdk.Force {
	switch key := KeyOf(call); {
	case l.applied.Has(key):
		return sdk.InForce
	case l.undone.Has(key):
		return sdk.NotInForce
	default:
		return sdk.Unknown
	}
}

// Record replaces what is known of a call's key. Unknown forgets it.
func (l *Ledger) Record(call sdk.Call, force sdk.Force) {
	key := KeyOf(call)
	l.applied.Remove(key)
	l.undone.Remove(key)
	switch force {
	case sdk.InForce:
		l.applied.Add(key)
	case sdk.NotInForce:
		l.undone.Add(key)
	}
}
