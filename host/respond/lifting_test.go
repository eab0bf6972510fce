package respond_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/riposte-irs/riposte/host/respond"
	"github.com/riposte-irs/riposte/sdk"
)

func TestTimeSpentDownIsNotQuiet(t *testing.T) {
	scenario(t, func(r *rig) {
		r.raise(alert("scan", mallory))
		r.crash(20 * time.Minute)
		r.pass(9 * time.Minute)
		r.called("apply block " + mallory)
		r.pass(2 * time.Minute)
		r.called("undo block " + mallory)
	})
}

func TestAnAlertDuringAnUnblockBlocksAgain(t *testing.T) {
	scenario(t, func(r *rig) {
		r.raise(alert("scan", mallory))
		r.machine.with(func() {
			r.machine.after = func(_ context.Context, call sdk.Call) {
				if call.Op == sdk.Undo {
					time.Sleep(2 * time.Second)
				}
			}
		})
		r.pass(10*time.Minute + time.Second)
		r.stands("1", respond.Running, "")
		r.raise(alert("scan", mallory))
		r.pass(time.Minute)
		r.called("apply block "+mallory, "undo block "+mallory, "apply block "+mallory)
		r.stands("1", respond.Waiting, "quiet")
	})
}

func TestAnUndoOfHighImpactIsAskedForAfterTheQuiet(t *testing.T) {
	scenario(t, func(r *rig) {
		r.raise(alert("scan", mallory))
		r.pass(50 * time.Minute)
		r.called("apply block " + mallory)
		r.order(respond.Approve, r.stands("1", respond.NeedsApproval, "high impact").Step.ID, "")
		r.called("undo block " + mallory)
	}, func(r *rig) {
		r.config.Safety.Quiet = 45 * time.Minute
		r.config.Bindings["unblock"] = respond.Binding{Undo: "block", Impact: respond.ImpactHigh}
	})
}

func TestAnApprovedStepOfHighImpactIsNotRepaired(t *testing.T) {
	scenario(t, func(r *rig) {
		r.raise(alert("scan", mallory))
		r.order(respond.Approve, "1.1", "")
		r.machine.with(func() { clear(r.machine.blocks) })
		r.pass(2 * time.Minute)
		r.called("apply block "+mallory, "undo block "+mallory)
	}, func(r *rig) {
		block := r.config.Bindings["block"]
		block.Impact = respond.ImpactHigh
		r.config.Bindings["block"] = block
	})
}

func TestAReloadCannotDropThePluginOfABlock(t *testing.T) {
	scenario(t, func(r *rig) {
		r.raise(alert("scan", mallory))
		without := newConfig(r.T, r.machine, r.pager)
		without.Bindings = nil
		delete(without.Executors, "machine")
		if err := r.Reload(r.Context(), without); err == nil || !strings.Contains(err.Error(), "plugin machine still has calls in force") {
			r.Fatal(err)
		}
		r.pass(11 * time.Minute)
		r.must(r.Reload(r.Context(), without))
	})
}
