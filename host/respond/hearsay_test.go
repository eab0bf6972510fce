package respond_test

import (
	"net/netip"
	"testing"

	"github.com/riposte-irs/riposte/host/alerts"
	"github.com/riposte-irs/riposte/host/respond"
)

func (r fleetRig) report(agent string, list ...alerts.Alert) {
	r.Helper()
	r.must(r.Submit(r.Context(), respond.Batch{Agent: agent, Alerts: list}))
}

func TestAnAgentIsBelievedOnlyAboutItsOwnHost(t *testing.T) {
	fleetScenario(t, func(r fleetRig) {
		r.report("web1", alert("exploit", mallory))
		r.stands("1", respond.NeedsApproval, "agent web1 reports about an address that is not its own")
		r.calledOn("web0")
		r.report("web0", alert("scan", mallory))
		r.calledOn("web0", blockMallory)
		if d := r.stands("1", respond.NeedsApproval, "agent web1"); d.Step.Action != "web0.reboot" {
			t.Errorf("it asks for %s", d.Step.Action)
		}
	}, func(r *rig) { r.config.Safety.WaiveForgeable = true })
}

func onAgent(agent string) func(*rig) {
	return func(r *rig) {
		r.config = newConfig(r.T, r.machine, r.pager)
		block := r.config.Bindings["block"]
		block.Agent = agent
		r.config.Bindings["block"] = block
	}
}

func TestHearsayMovesNoStep(t *testing.T) {
	fleetScenario(t, func(r fleetRig) {
		onlyWeb0 := func(a *alerts.Alert) { a.Target = netip.MustParseAddr("10.0.0.9") }
		r.order(respond.Pause, "", "")
		r.report("web0", alert("scan", mallory, onlyWeb0))
		r.report("web1", alert("scan", mallory, onlyWeb0))
		r.order(respond.Resume, "", "")
		r.calledOn("web0", blockMallory)
		r.calledOn("web1")
	}, onAgent("{host}"))
}

func TestHostsThatShareAnAddressShareNoIncident(t *testing.T) {
	fleetScenario(t, func(r fleetRig) {
		r.report("web0", alert("scan", mallory))
		r.report("web1", alert("scan", mallory))
		r.calledOn("web0", blockMallory)
		r.calledOn("web1", blockMallory)
		r.raise(alert("scan", trudy))
		r.stands("3", respond.Held, "2 agents have the address 10.0.0.1")
	}, onAgent("{target}"))
}

func TestHearsayHoldsUpNoOtherHost(t *testing.T) {
	fleetScenario(t, func(r fleetRig) {
		r.report("web1", alert("scan", mallory), alert("scan", mallory, elsewhere))
		r.calledOn("web1", blockMallory)
		r.stands("1", respond.NeedsApproval, "agent web1")
	})
}

func TestAnAddressThatTwoAgentsClaimIsNotActedOnUnasked(t *testing.T) {
	fleetScenario(t, func(r fleetRig) {
		r.report("web1", alert("scan", mallory))
		r.stands("1", respond.NeedsApproval, "other agents than web1 have the target's address")
	}, onAgent(""), func(r *rig) { r.config.Bindings["block"].Args["address"] = "{target}" })
}
