package host_test

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/alerts"
)

const guessing = `state: {guessed: false, risk: 0.0}
goal: "!guessed"
reward: -1
actions:
  block: {when: guessed, outcomes: [{name: it holds, p: 0.9, set: {guessed: false}}, {p: 0.1}]}
alerts:
  - {when: alert.id == 1, count: 3, within: 1m, set: {guessed: true, risk: alert.severity / 4}}
components: {peer: {state: {seen: false}, match: alert.attacker, alerts: [{when: alert.id == 2, set: {seen: true}}]}}
inventory: {peer: {count: 2, address: any}}`

func TestTracksCountWithinAWindowAndSurviveBeingStored(t *testing.T) {
	tracker, err := load(t, guessing).NewTracker(host.Options{})
	if err != nil {
		t.Fatal(err)
	}
	track, start := tracker.Start(), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	// The fourth comes late, and so does not complete the first window.
	for i, seconds := range []int{0, 50, 100, 10, 110} {
		matched, err := track.Apply(alerts.Alert{ID: 1, Severity: 3, Time: start.Add(time.Duration(seconds) * time.Second)})
		if secure, _ := track.Secure(); !matched || err != nil || secure != (i < 4) {
			t.Fatalf("after %d s: matched %v, secure %v, %v", seconds, matched, secure, err)
		}
		stored, _ := json.Marshal(track)
		if track, err = tracker.Restore(stored); err != nil {
			t.Fatal(string(stored), err)
		}
	}
	if secure, _ := tracker.Start().Secure(); !secure || track.State()["risk"] != 0.75 {
		t.Error("a new track is secure:", secure, track.State())
	}
	if got, err := track.Outcomes("block"); err != nil || len(got) != 2 || got[0].Changes["guessed"] != false || got[1].Name != "outcome 2" {
		t.Error(got, err)
	}
	if got, err := tracker.Start().Outcomes("block"); err != nil || len(got) > 0 {
		t.Error(got, err)
	}
}

func TestAStoredTrackOpensInAChangedModel(t *testing.T) {
	const version1 = `{"version":1,"changes":{"gone":true,"peer0.seen":true,"risk":0.5},` +
		`"windows":{"alerts[0]":["2027-01-01T00:00:00Z","2027-01-01T00:00:10Z"]},"claims":{"peer":{"192.0.2.1":0,"192.0.2.7":1}}}`
	tracker, _ := load(t, strings.Replace(guessing, "count: 2", "count: 1", 1)).NewTracker(host.Options{})
	track, err := tracker.Restore([]byte(version1))
	if err != nil {
		t.Fatal(err)
	}
	_, third := track.Apply(alerts.Alert{ID: 1, Time: time.Date(2027, 1, 1, 0, 0, 20, 0, time.UTC)})
	_, displaced := track.Apply(alerts.Alert{ID: 2, Attacker: netip.MustParseAddr("192.0.2.7")})
	if state := track.State(); third != nil || displaced == nil || state["guessed"] != true || state["peer0.seen"] != true {
		t.Error(state, third, displaced)
	}
}
