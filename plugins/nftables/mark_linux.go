package nftables

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	nft "github.com/google/nftables"
)

var (
	errNotOurs = errors.New("it exists and lacks Riposte's mark, so it is left alone; set table to a name that is not in use")

	errOtherSettings = errors.New("it has live entries that were made under other settings (allow, honeypots or ports), " +
		"and an apply would change their rules; use those settings, undo the entries, use another table, or set replace: true")
)

// mark says that a table is ours, with digests of the settings and the rules that it was last given. It is
// kept as the name of an empty set, which no flush removes.
type mark struct{ settings, rules string }

var markName = regexp.MustCompile(`^riposte_([0-9a-f]{16})_([0-9a-f]{16})$`)

func markNamed(name string) (mark, bool) {
	match := markName.FindStringSubmatch(name)
	if match == nil {
		return mark{}, false
	}
	return mark{match[1], match[2]}, true
}

func (m mark) set(table *nft.Table) *nft.Set {
	return &nft.Set{Table: table, Name: "riposte_" + m.settings + "_" + m.rules, ID: 1, KeyType: nft.TypeIPAddr}
}

func (l *layout) mark() mark {
	rules := ruleList{}
	for _, c := range l.chains {
		for i, rule := range c.rules {
			rules.add(c.Name, i, fingerprint(rule))
		}
	}
	return mark{l.settings.digest(), rules.digest()}
}

// digest covers the settings that shape rules.
func (s *settings) digest() string {
	return digest(fmt.Append(nil, s.Allow, s.Honeypots, s.Ports, s.Ports == nil))
}

// ruleList sums up the rules of a table, in whichever order its chains are visited.
type ruleList []string

func (r *ruleList) add(chain string, position int, fingerprint []byte) {
	*r = append(*r, fmt.Sprintf("%s %d %x", chain, position, fingerprint))
}

func (r *ruleList) digest() string {
	slices.Sort(*r)
	return digest([]byte(strings.Join(*r, "\n")))
}
