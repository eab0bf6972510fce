package scenario_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/riposte-irs/riposte/host/scenario"
)

func page(records ...string) string {
	return fmt.Sprintf(`{"totalResults": %d, "vulnerabilities": [%s], "timestamp": "x"}`, len(records), strings.Join(records, ","))
}

// record has more fields, which override those before them.
func record(id int, match, more string) string {
	return fmt.Sprintf(`{"cve": {"id": "CVE-0000-%04d", "published": "2020-06-30T10:00:00.000", "lastModified": "2021", "configurations": [{"nodes": [{"cpeMatch": [%s]}]}]%s}}`, id, match, more)
}

func match(version, more string) string {
	return fmt.Sprintf(`{"vulnerable": true, "criteria": "cpe:2.3:a:acme:web\\:d:%s:*:*:*:*:*:*:*"%s}`, version, more)
}

func usingNVD(t testing.TB, software, filter string) *scenario.File {
	t.Helper()
	return load(t, fmt.Sprintf("software: {s: {%s}}\nnvd: {%s}\nnodes: {web: {os: s}}\nattacker: {targets: web}", software, filter))
}

// fill returns the figures of the software, and any findings.
func fill(t *testing.T, software, filter string, files ...string) string {
	t.Helper()
	file := usingNVD(t, software, filter)
	nvd := scenario.NewNVD(file)
	for _, content := range files {
		if err := nvd.Read(t.Context(), strings.NewReader(content)); err != nil {
			return err.Error()
		}
	}
	filled, findings := nvd.Fill(file)
	if filled == nil {
		return findings.Error()
	}
	s := filled.Software[0]
	return fmt.Sprint(s.Vulns, s.Base, s.Impact, s.Exploitability, " ", findings)
}

const webd = `cpe: 'acme:web\:d', version: 2.4.3`

func TestWhichCVEsApply(t *testing.T) {
	for statement, applies := range map[string]bool{
		match("2.4.3", ""): true, match("2.4.3.0", ""): true, match("*", ""): true, match("2.4.30", ""): false, match("-", ""): false,
		match("*", `, "versionEndExcluding": "2.10"`):                                  true,
		match("*", `, "versionEndExcluding": "2.4.3"`):                                 false,
		match("*", `, "versionEndExcluding": "2.4.3a"`):                                true,
		match("*", `, "versionEndIncluding": "2.4.3-RC1"`):                             false,
		match("*", `, "versionStartIncluding": "2.4.3", "versionEndIncluding": "2.5"`): true,
		match("*", `, "versionStartExcluding": "2.4.3"`):                               false,
		match("*", `, "vulnerable": false`):                                            false,
		match("*", "") + "," + match("2.4.3", ""):                                      true,
	} {
		if got := fill(t, webd, "", page(record(1, statement, ""))); (got == "1 0 0 0 ") != applies || !applies && !strings.Contains(got, "no CVE applies") {
			t.Errorf("%s: %s", statement, got)
		}
	}
}

func TestFigures(t *testing.T) {
	all := match("*", "")
	scored := record(1, all, `, "metrics": {
		"cvssMetricV2": [{"type": "Primary", "cvssData": {"baseScore": 2}, "impactScore": 2.1, "exploitabilityScore": 2.2}],
		"cvssMetricV31": [{"type": "Secondary", "cvssData": {"baseScore": 9}}, {"type": "Primary", "cvssData": {"baseScore": 3}, "impactScore": 3.1, "exploitabilityScore": 3.2}],
		"cvssMetricV40": [{"type": "Secondary", "cvssData": {"baseScore": 4}}]}`)
	onlyFour := record(2, all, `, "metrics": {"cvssMetricV40": [{"cvssData": {"baseScore": 5}}]}`)
	rejected := record(1, "", `, "vulnStatus": "Rejected", "lastModified": "2022"`)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte("\ufeff" + page(scored)))
	_ = w.Close()
	for name, c := range map[string]struct {
		software, filter, want string
		files                  []string
	}{
		"CVSS 3 by default":  {webd, "", "1 3 3.1 3.2 ", []string{page(scored)}},
		"CVSS 2":             {webd, "cvss: 2", "1 2 2.1 2.2 ", []string{page(scored)}},
		"CVSS 4":             {webd, "cvss: 4", "1 4 3.1 3.2 ", []string{page(scored)}},
		"no subscores":       {webd, "", "2 8 6.2 6.4 ", []string{page(scored, onlyFour)}},
		"repeats":            {webd, "", "2 8 6.2 6.4 ", []string{page(scored) + "\n" + page(onlyFour, scored), zipped.String()}},
		"rejected later":     {webd, "", "1 5 0 0 ", []string{page(rejected), page(scored, onlyFour)}},
		"within the span":    {webd, "from: 2020-06-30, to: 2020", "1 3 3.1 3.2 ", []string{page(scored)}},
		"after it":           {webd, "to: 2020-06-29", "0 0 0 0 s.yaml:1:21: warning", []string{page(scored)}},
		"a misspelt product": {`cpe: 'acme:wab\:d'`, "", `did you mean "acme:web:d"`, []string{page(scored)}},
		"own figures":        {"cpe: 'x:y', vulns: 7", "", "7 0 0 0 s.yaml:1:21: warning", []string{page(scored)}},
		"unmarked UTF-16":    {webd, "", "UTF-16", []string{strings.Join(strings.Split(page(scored), ""), "\x00")}},
		"a count as text":    {webd, "", "totalResults is not a number", []string{`{"totalResults": "1"}`}},
		"cut short":          {webd, "", "ends too soon", []string{page(scored)[:200]}},
		"cut between":        {webd, "", "ends too soon", []string{`{"vulnerabilities": [` + scored}},
		"gzip cut short":     {webd, "", "ends too soon", []string{zipped.String()[:zipped.Len()-4]}},
		"the old format":     {webd, "", "old format 1.1", []string{`{"CVE_Items": []}`}},
		"an error page":      {webd, "", "expected NVD's CVE JSON 2.0", []string{"<html>503</html>"}},
		"another document":   {webd, "", "expected NVD's CVE JSON 2.0", []string{`{"products": []}`}},
		"a wrong type":       {webd, "", `of "CVE-0000-0001" cannot be a number`, []string{page(record(1, all, `, "metrics": 3`))}},
	} {
		if got := fill(t, c.software, c.filter, c.files...); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func FuzzCPE(f *testing.F) {
	f.Add("example:httpd", "2.4.3")
	f.Add(`cpe:2.3:o:example:server\:os:12:*`, "1.0-rc1")
	sample, err := os.ReadFile("../../examples/mtd/nvd/cves.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, cpe, version string) {
		file, _ := scenario.Load("s.yaml", fmt.Appendf(nil, "software: {s: {cpe: %q, version: %q}}\nnodes: {web: {os: s}}\nattacker: {targets: [web]}", cpe, version))
		if file == nil {
			return
		}
		nvd := scenario.NewNVD(file)
		if err := nvd.Read(t.Context(), bytes.NewReader(sample)); err != nil {
			t.Fatal(err)
		}
		if filled, findings := nvd.Fill(file); (filled == nil) != findings.HasErrors() {
			t.Fatal(filled, findings)
		}
	})
}

func FuzzNVD(f *testing.F) {
	sample, err := os.ReadFile("../../examples/mtd/nvd/cves.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	file := usingNVD(f, "cpe: 'example:httpd', version: 2.4.3", "")
	f.Fuzz(func(t *testing.T, content []byte) {
		nvd := scenario.NewNVD(file)
		_ = nvd.Read(t.Context(), bytes.NewReader(content))
		read, _ := nvd.Count()
		if filled, _ := nvd.Fill(file); filled != nil && (filled.Software[0].Vulns > int64(read) || filled.Software[0].Base > 10.01*float64(read)) {
			t.Fatal(filled.Software, read)
		}
	})
}
