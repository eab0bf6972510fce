package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/riposte-irs/riposte/host/internal/diag"
	"github.com/riposte-irs/riposte/host/internal/rules"
)

// prismWriter writes a machine in the PRISM language, which Storm reads too.
type prismWriter struct {
	*Machine
	out       strings.Builder
	findings  diag.List
	taken     map[string]bool
	variables []string // by attribute, as declared
	reads     []string // by attribute, as rules read it
	words     []string // strings, by their code
}

// PRISM returns the machine in the PRISM language. Its error lists the rules that have no equivalent there.
func (c *Machine) PRISM() (string, error) {
	w := &prismWriter{Machine: c, taken: map[string]bool{}}
	for word := range strings.FieldsSeq(prismKeywords) {
		w.taken[word] = true
	}
	w.printf("// The best chance:  Pmax=? [ F \"goal\" ]\n")
	w.printf("// The least cost, which is minus Riposte's value if that chance is 1:  R{\"reward_negated\"}min=? [ F \"goal\" ]\n")
	w.printf("// PRISM refuses a reward structure in which some step is negative.\nmdp\n\n")
	declarations := w.declare()
	secure, module := w.name("secure"), w.name("response")
	w.printf("formula %s = %s;\nlabel \"goal\" = %[1]s;\n\nmodule %[3]s\n%s\n", secure, w.rule(c.model.goal, nil, nil), module, declarations)
	labels := make([]string, len(c.model.actions))
	for i, a := range c.model.actions {
		labels[i] = w.name(a.Name)
		w.printf("  [%s] !%s & %s -> %s;\n", labels[i], secure, w.rule(a.when, nil, nil), w.branches(a))
	}
	w.printf("  [] %s -> true;\nendmodule\n", secure)
	w.rewards(labels)
	if len(w.findings) > 0 {
		return "", w.findings.Sorted()
	}
	return w.out.String(), nil
}

// prismKeywords are the words that PRISM or Storm reserve, and the names of their functions.
const prismKeywords = `A C E F G I P R S U W X Pmax Pmin Rmax Rmin bool clock const ctmc ctmdp double dtmc endinit
	endinvariant endmodule endobservables endplayer endrewards endsystem false filter formula func global init int
	invariant label lts ma max mdp min module nondeterministic observable observables of player pomdp popta prob
	probabilistic pta rate rewards smg stochastic system true ceil floor log mod pow round multi goal reward_negated`

var notInPRISMName = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

// name returns an identifier that is free, and as close to wanted as PRISM allows.
func (w *prismWriter) name(wanted string) string {
	base := notInPRISMName.ReplaceAllString(wanted, "_")
	name := base
	for n := 2; w.taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	w.taken[name] = true
	return name
}

func (w *prismWriter) printf(format string, arguments ...any) {
	fmt.Fprintf(&w.out, format, arguments...)
}

func (w *prismWriter) code(word string) int {
	if !slices.Contains(w.words, word) {
		w.words = append(w.words, word)
	}
	return slices.Index(w.words, word)
}

// declare writes the formulas that stand for real attributes, and returns the variable declarations.
func (w *prismWriter) declare() string {
	var b strings.Builder
	for i, start := range w.Unpack(w.start) {
		f := &w.layout.Fields[i]
		name := w.name(f.Name)
		variable := name
		switch f.Type {
		case rules.Bool:
			fmt.Fprintf(&b, "  %s : bool init %v;\n", name, start != 0)
		case rules.Int:
			if f.Min < -1<<30 || f.Max > 1<<30 {
				w.refuse(w.model.goal, fmt.Errorf("the range of %s is too wide for PRISM's 32-bit integers", f.Name))
			}
			fmt.Fprintf(&b, "  %s : [%d..%d] init %d;\n", name, f.Min, f.Max, int(start))
		case rules.String:
			codes, legend := make([]int, len(f.Values)), make([]string, len(f.Values))
			for j, value := range f.Values {
				codes[j] = w.code(value)
				legend[j] = fmt.Sprintf("%d is %+q", codes[j], value)
			}
			fmt.Fprintf(&b, "  %s : [%d..%d] init %d; // %s\n", name, slices.Min(codes), slices.Max(codes), codes[int(start)], strings.Join(legend, ", "))
		default:
			variable = w.name(f.Name + "_index")
			value := rules.PRISMNumber(start)
			for j, number := range f.Reals[min(1, len(f.Reals)):] {
				value = fmt.Sprintf("(%s = %d ? %s : %s)", variable, j+1, rules.PRISMNumber(number), value)
			}
			w.printf("formula %s = %s;\n", name, value)
			fmt.Fprintf(&b, "  %s : [0..%d] init 0;\n", variable, max(1, len(f.Reals)-1))
		}
		w.variables, w.reads = append(w.variables, variable), append(w.reads, name)
	}
	return b.String()
}

func (w *prismWriter) refuse(r rule, err error) {
	w.findings = append(w.findings, r.at.Finding(-1, "no-equivalent", err.Error(), "to export the model, write the rule with comparisons, arithmetic, min, max and ? :"))
}

// rule translates a rule. next is the outcome that next.NAME refers to.
func (w *prismWriter) rule(r rule, records rules.Records, next *outcome) string {
	translator := rules.Translator{Code: w.code, Records: records, Variable: func(attribute int, inNext bool) string {
		if inNext {
			if at := slices.IndexFunc(next.set, func(a assignment) bool { return a.attribute == attribute }); at >= 0 {
				return w.rule(next.set[at].value, nil, nil)
			}
		}
		return w.reads[attribute]
	}}
	written, err := translator.Translate(r.Rule)
	if err != nil {
		w.refuse(r, err)
	}
	return written
}

func (w *prismWriter) branches(a action) string {
	branches := make([]string, len(a.outcomes))
	for i, o := range a.outcomes {
		updates := make([]string, len(o.set))
		for j, set := range o.set {
			updates[j] = fmt.Sprintf("(%s' = %s)", w.variables[set.attribute], w.update(set))
		}
		if len(updates) == 0 {
			updates = []string{"true"}
		}
		branches[i] = w.rule(o.p, nil, nil) + " : " + strings.Join(updates, " & ")
	}
	return strings.Join(branches, " + ")
}

func (w *prismWriter) update(a assignment) string {
	f := &w.layout.Fields[a.attribute]
	if f.Type == rules.Real {
		if f.Count() == 0 {
			w.refuse(a.value, fmt.Errorf("PRISM has no real variables, and %s is not only set to a few constants", f.Name))
			return ""
		}
		value, _ := evaluate(new(rules.Runner), a.value, f.Attribute, nil, nil)
		return fmt.Sprint(slices.Index(f.Reals, value))
	}
	written := w.rule(a.value, nil, nil)
	if f.Type == rules.Int && (strings.ContainsAny(written, "/.") || strings.Contains(written, "log(") || w.readsReal(a.value)) {
		return "floor(" + written + ")"
	}
	return written
}

func (w *prismWriter) readsReal(r rule) bool {
	return slices.ContainsFunc(r.Reads(), func(i int) bool { return w.layout.Fields[i].Type == rules.Real })
}

func (w *prismWriter) rewards(labels []string) {
	m := w.model
	w.printf("\nrewards \"reward_negated\"\n")
	for i := range m.actions {
		a, records := &m.actions[i], w.rewardRecords(&m.actions[i])
		var cost string
		switch {
		case w.actions[i].reward == nil:
			cost = rules.PRISMNumber(-w.actions[i].fixed)
		case a.reward.Uses&rules.UseNext == 0:
			cost = "-" + w.rule(a.reward, records, nil)
		default:
			terms := make([]string, len(a.outcomes))
			for j, o := range a.outcomes {
				terms[j] = w.rule(o.p, nil, nil) + " * " + w.rule(a.reward, records, &o)
			}
			cost = "-(" + strings.Join(terms, " + ") + ")"
		}
		w.printf("  [%s] true : %s;\n", labels[i], cost)
	}
	w.printf("endrewards\n")
	// Reward structures have names of their own, apart from those of variables.
	for _, name := range slices.Concat(w.variables, w.reads, labels) {
		delete(w.taken, name)
	}
	for _, metric := range m.metrics {
		w.printf("\nrewards \"%s\"\n", w.name(metric))
		for i, a := range m.actions {
			w.printf("  [%s] true : %s;\n", labels[i], rules.PRISMNumber(a.Metrics[metric]))
		}
		w.printf("endrewards\n")
	}
}
