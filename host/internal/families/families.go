// Package families writes models of any size, for benchmarks and tests. docs/performance.md describes them.
package families

import (
	"fmt"
	"strings"
)

// Toggle is the benchmark of Iannucci and Abdelwahed (2018): n flags that no rule reads, and 2^(n+1) states.
func Toggle(n int) string {
	var state, actions strings.Builder
	for i := range n {
		fmt.Fprintf(&state, "  x%d: false\n", i)
		fmt.Fprintf(&actions, `  flip%[1]d:
    metrics: {time: %[2]d}
    outcomes: [{p: 0.9, set: {x%[1]d: "!x%[1]d"}}, {p: 0.1, set: {x%[1]d: "!x%[1]d", done: true}}]
`, i, 1+i%2)
	}
	return fmt.Sprintf("name: toggle-%d\nstate:\n%s  done: false\ngoal: done\nreward: -action.time\nactions:\n%s", n, &state, &actions)
}

const wormHost = `  isolate@: {when: "!isolated@", metrics: {time: 1}, set: {isolated@: true}}
  reconnect@:
    when: isolated@
    metrics: {time: 1}
    outcomes:
      - {p: 0.7, set: {isolated@: false}}
      - {p: 0.3, set: {isolated@: false, infected@: "infected@ || (!patched@ && infected< && !isolated<)"}}
  clean@:
    when: infected@
    metrics: {time: %d}
    outcomes:
      - {p: 0.6, set: {infected@: false}}
      - {p: 0.3, set: {infected>: "infected> || (!isolated@ && !isolated> && !patched>)"}}
      - {p: 0.1}
  patch@:
    when: "!patched@ && !infected@"
    metrics: {time: 3}
    outcomes:
      - {p: 0.8, set: {patched@: true}}
      - {p: 0.2, set: {infected@: "!isolated@ && infected< && !isolated<"}}
`

// Worm is a ring of n hosts that infect their neighbours: 6^n states, wide and shallow.
func Worm(n int) string { return hosts("worm", n, wormHost, 2) }

// Farm is n infected hosts that do not affect one another: 6^n states, in n parts.
func Farm(n int) string {
	alone := strings.NewReplacer(" && infected< && !isolated<", "", `, set: {infected>: "infected> || (!isolated@ && !isolated> && !patched>)"}`, "")
	return hosts("farm", n, alone.Replace(wormHost), 1)
}

func hosts(family string, n int, host string, infectedEvery int) string {
	var state, actions strings.Builder
	goal := make([]string, n)
	for i := range n {
		numbers := strings.NewReplacer("@", fmt.Sprint(i), "<", fmt.Sprint((i+n-1)%n), ">", fmt.Sprint((i+1)%n))
		fmt.Fprintf(&state, numbers.Replace("  infected@: %v\n  isolated@: false\n  patched@: false\n"), i%infectedEvery == 0)
		fmt.Fprintf(&actions, numbers.Replace(host), 5+i%7)
		goal[i] = numbers.Replace("!infected@ && !isolated@ && patched@")
	}
	return fmt.Sprintf("name: %s-%d\nstate:\n%sgoal: %q\nreward: -action.time\nactions:\n%s", family, n, &state, strings.Join(goal, " && "), &actions)
}

// Backlog is two queues of up to n suspect files that feed each other: about n² states in one
// component, and a plan of several times n steps.
func Backlog(n int) string {
	return fmt.Sprintf(`name: backlog-%[1]d
params: {size: %[1]d}
state:
  suspect: {min: 0, max: size, init: size}
  held: {min: 0, max: size, init: 0}
goal: suspect == 0 && held == 0
reward: -action.time * (1 + (suspect + held) / size)
actions:
  scan:
    when: suspect > 0
    metrics: {time: 2}
    outcomes:
      - {p: 0.6, set: {suspect: suspect - 1}}
      - {p: 0.25, set: {suspect: "min(suspect + 1, size)"}}
      - {p: 0.15}
  hold:
    when: suspect > 0 && held < size
    metrics: {time: 1}
    outcomes:
      - {p: 0.9, set: {suspect: suspect - 1, held: held + 1}}
      - {p: 0.1, set: {held: held + 1}}
  restore:
    when: held > 0
    metrics: {time: 3}
    outcomes:
      - {p: 0.8, set: {held: held - 1}}
      - {p: 0.2, set: {held: held - 1, suspect: "min(suspect + 1, size)"}}
`, n)
}

// Rollout is n hosts that are repaired one after another: a chain of n small components, each with loops.
func Rollout(n int) string {
	return fmt.Sprintf(`name: rollout-%[1]d
params: {hosts: %[1]d}
state:
  host: {min: 0, max: hosts, init: 0}
  drained: false
  patched: false
  broken: false
goal: host == hosts
reward: -action.time * (1 + host %% 5)
actions:
  drain: {when: "!drained", metrics: {time: 4}, set: {drained: true}}
  undrain: {when: drained && !broken, metrics: {time: 1}, set: {drained: false}}
  patch:
    when: "!patched && !broken"
    metrics: {time: 6}
    outcomes:
      - {p: "drained ? 0.9 : 0.6", set: {patched: true}}
      - {p: "drained ? 0.1 : 0.4", set: {broken: true}}
  rollBack: {when: broken, metrics: {time: 9}, set: {broken: false, patched: false}}
  verify:
    when: patched && !drained && !broken
    metrics: {time: 2}
    outcomes:
      - {p: 0.85, set: {host: host + 1, patched: false}}
      - {p: 0.15, set: {broken: true}}
`, n)
}

// Siege is the game benchmark of Iannucci and Abdelwahed (2018): Toggle with a counter of attacks in place of done.
func Siege(n int) string {
	return strings.NewReplacer(
		"name: toggle", "name: siege", "done: false", "attacks: {min: 0, max: 10, init: 3}", "goal: done", "goal: attacks == 0", "done: true", "attacks: attacks - 1",
	).Replace(Toggle(n)) + `attacker:
  discount: 0.9
  reward: action.damage
  actions:
    attack:
      when: attacks < 10
      metrics: {damage: 1}
      outcomes: [{p: 0.05, set: {attacks: attacks + 1}}, {p: 0.95}]
`
}
