package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// cpe is a name of CPE 2.3 without its escapes: the part, the vendor, the product, the version, and so on.
// A field that is "" stands for any value.
type cpe [11]string

const (
	vendorField  = 1
	productField = 2
	versionField = 3
)

func splitCPE(fields string) (name cpe) {
	for i := 0; i < len(name) && fields != ""; i++ {
		end := 0
		for end < len(fields) && fields[end] != ':' {
			if fields[end] == '\\' {
				end++
			}
			end++
		}
		if field := fields[:min(end, len(fields))]; field != "*" {
			name[i] = strings.ToLower(strings.ReplaceAll(field, `\`, ""))
		}
		fields = fields[min(end+1, len(fields)):]
	}
	return name
}

// parseProduct reads a name that a user has written. The version stands in if the name stops before its own.
func parseProduct(written, version string) (cpe, error) {
	fields, whole := strings.CutPrefix(strings.Replace(written, "cpe:/", "cpe:2.3:", 1), "cpe:2.3:")
	if !whole {
		fields = "*:" + fields
	}
	name := splitCPE(fields)
	if name[vendorField] == "" || name[productField] == "" || strings.ContainsAny(written, " ?") {
		return name, fmt.Errorf("%q does not name a vendor and a product", written)
	}
	if strings.Count(fields, ":")-strings.Count(fields, `\:`) < versionField {
		name[versionField] = strings.ToLower(version)
	}
	return name, nil
}

func (c *cpe) product() string { return c[vendorField] + ":" + c[productField] }

// cpeMatch is NVD's statement of what a CVE applies to.
type cpeMatch struct {
	Vulnerable                                   bool
	Criteria                                     string
	VersionStartIncluding, VersionStartExcluding string
	VersionEndIncluding, VersionEndExcluding     string
}

// covers reports whether the statement, whose criteria have been split, applies to some software.
func (m *cpeMatch) covers(criteria, software *cpe) bool {
	for i, field := range software {
		same := field == criteria[i] || i == versionField && compareVersions(field, criteria[i]) == 0
		if field != "" && criteria[i] != "" && !same {
			return false
		}
	}
	version := software[versionField]
	within := func(bound string, orders ...int) bool {
		return bound == "" || version == "" || slices.Contains(orders, compareVersions(version, strings.ToLower(bound)))
	}
	return within(m.VersionStartIncluding, 0, 1) && within(m.VersionStartExcluding, 1) &&
		within(m.VersionEndIncluding, -1, 0) && within(m.VersionEndExcluding, -1)
}

var versionPart = regexp.MustCompile(`[0-9]+|[a-z]+`)

// compareVersions orders versions as most vendors mean them: 1.0rc1 < 1.0 = 1.0.0 < 1.0a < 1.0.1 < 1.10.
func compareVersions(a, b string) int {
	x, y := versionPart.FindAllString(a, -1), versionPart.FindAllString(b, -1)
	for i := range max(len(x), len(y)) {
		rankX, textX := rankPart(x, i)
		rankY, textY := rankPart(y, i)
		if order := cmp.Or(cmp.Compare(rankX, rankY), cmp.Compare(textX, textY)); order != 0 {
			return order
		}
	}
	return 0
}

// rankPart puts a pre-release first, then a zero or nothing, then a letter, then numbers by their length.
func rankPart(parts []string, i int) (rank int, text string) {
	if i < len(parts) {
		text = strings.TrimLeft(parts[i], "0")
	}
	switch {
	case text == "":
		return 0, ""
	case text[0] <= '9':
		return 1 + len(text), text
	case slices.Contains([]string{"alpha", "beta", "dev", "pre", "preview", "rc", "snapshot"}, text):
		return -1, text
	default:
		return 1, text
	}
}
