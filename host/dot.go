package host

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/host/internal/text"
)

// maxDOTStates is far beyond what Graphviz can lay out in a way that people can read.
const maxDOTStates = 100_000

// DOT returns the policy graph in the language of Graphviz: a node for each state that the plan can pass
// through, with its action, and an edge for each outcome.
func (p *Policy) DOT() (string, error) {
	if n := len(p.best.States); n > maxDOTStates {
		return "", optionErrorf("the plan can pass through %d states, and a graph can show at most %d", n, maxDOTStates)
	}
	var b strings.Builder
	b.WriteString("digraph plan {\n  node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n")
	b.WriteString("  start [shape=point];\n  start -> s0;\n")
	t := p.newTracer()
	for _, state := range p.best.States {
		if t.actions[state] < 0 {
			label, colour := "secure", "darkgreen"
			if t.ending(state) == EndDeadEnd {
				label, colour = "dead end", "red3"
			}
			fmt.Fprintf(&b, "  s%d [label=%q, shape=ellipse, color=%s, fontcolor=%[3]s];\n", state, label, colour)
			continue
		}
		fmt.Fprintf(&b, "  s%d [label=%s];\n", state, dotLabel(p.space.Actions[t.actions[state]].Name))
		outcomes, targets, err := t.outcomes(state)
		if err != nil {
			return "", err
		}
		for i, o := range outcomes {
			var lines []string
			if len(outcomes) > 1 {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %.4g%%", o.Name, 100*o.P)))
			}
			for _, name := range slices.Sorted(maps.Keys(o.Changes)) {
				lines = append(lines, fmt.Sprintf("%s = %v", name, o.Changes[name]))
			}
			fmt.Fprintf(&b, "  s%d -> s%d [label=%s];\n", state, targets[i], dotLabel(lines...))
		}
	}
	b.WriteString("}\n")
	return b.String(), nil
}

// Graphviz expands backslash escapes and HTML entities in labels.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotLabel(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = dotEscapes.Replace(text.Printable(line))
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}
