// Package respond closes the loop from alerts to actions. It merges alerts into incidents, plans for each,
// and carries the plan out a step at a time, under safety rules that the planner cannot reach.
// docs/respond.md is the guide.
//
// One goroutine owns all state. In each turn it takes in what has happened, decides, commits to the [Store],
// and only then calls executors.
package respond

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/netip"
	"time"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/sdk"
)

// Config is what a reload can replace.
type Config struct {
	Model *host.Model
	Home  alerts.Home
	// Protected adds to the addresses that [Options.Discover] finds.
	Protected []netip.Prefix
	Executors map[string]Executor
	// OnMachine holds the executors that act on the machine that they run on.
	OnMachine map[string]bool
	// Fleet is for the bindings that name an agent.
	Fleet Fleet
	// Bindings is by action of the model, or of a component, as in server.clean. An action without one is a task
	// for an operator.
	Bindings map[string]Binding
	Safety   Safety
}

// Options is what stays for the life of a [Responder].
type Options struct {
	// Live lets it call executors. Without it every call is journalled and taken to have worked.
	Live  bool
	Store Store
	// Log receives every entry of the journal. It defaults to none.
	Log *slog.Logger
	// Discover lists the addresses that this machine depends on. It defaults to [DiscoverProtected].
	Discover func() ([]Protected, error)
	// Machine tells this controller's machine from the others of a fleet.
	Machine string
	// Ownership, if set, ends when another responder takes the store over. Run then stops at once, with its cause.
	Ownership context.Context
}

// Executor carries out calls, as a plugin.Plugin does. It gets one batch at a time, and must bound its time.
type Executor interface {
	Info() sdk.Info
	Execute(context.Context, []sdk.Call) []sdk.Answer
}

// Store keeps records and the journal.
type Store interface {
	// Load returns the records as the last whole commit left them.
	Load(context.Context) (map[string]json.RawMessage, error)
	// Commit returns once all of a change is on disk. After an error, all or none of it is.
	Commit(context.Context, Change) error
}

// Change is what one turn of the loop has decided.
type Change struct {
	// Records replaces records by key. JSON's null deletes one.
	Records map[string]json.RawMessage
	Journal []Entry
}

// Safety bounds what the loop may do by itself. Start from [DefaultSafety]; every number must be positive.
type Safety struct {
	// Quiet is how long an attacker must raise no alert before a step lifts a containment.
	Quiet time.Duration
	// Stale is the age beyond which an alert is not acted on.
	Stale time.Duration
	// ApprovalLasts bounds both a request for approval and the approval.
	ApprovalLasts time.Duration
	// UndoLasts is how long what an operator has undone is not done again.
	UndoLasts time.Duration
	// Forget closes an incident that has been idle so long, and has nothing in force or to do by hand.
	Forget time.Duration
	// Verify is the time between checks that what should be in force still is.
	Verify time.Duration
	// Budget is the most actions to start unasked in each BudgetPeriod.
	Budget       int
	BudgetPeriod time.Duration
	MaxIncidents int
	// These waive the approval of an action with a high impact, against an attacker inside the home
	// networks, and on the word of alerts that could be forged.
	WaiveHighImpact, WaiveInside, WaiveForgeable bool
}

// DefaultSafety returns the limits of a configuration that sets none.
func DefaultSafety() Safety {
	return Safety{
		Quiet: 10 * time.Minute, Stale: time.Hour, ApprovalLasts: 30 * time.Minute, UndoLasts: 24 * time.Hour,
		Forget: 24 * time.Hour, Verify: 30 * time.Second, Budget: 60, BudgetPeriod: time.Minute, MaxIncidents: 20_000,
	}
}
