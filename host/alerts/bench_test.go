package alerts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/riposte-irs/riposte/host/alerts"
)

func readLines(b *testing.B, log string) (perSecond float64) {
	b.Helper()
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		reader := alerts.NewReader(strings.NewReader(log), alerts.Options{})
		for range reader.All() {
			continue
		}
		if reader.Err() != nil || reader.Skipped() > 0 {
			b.Fatal(reader.Err(), reader.Skipped())
		}
	}
	perSecond = float64(b.N*strings.Count(log, "\n")) / b.Elapsed().Seconds()
	b.ReportMetric(perSecond, "lines/s")
	return perSecond
}

// BenchmarkEVE gives a ratio to fail2ban-regex if that is on PATH. It only finds the source of each alert.
func BenchmarkEVE(b *testing.B) {
	log := strings.Repeat(sample(b), 20_000)
	ours := readLines(b, log)
	if _, err := exec.LookPath("fail2ban-regex"); err != nil {
		return
	}
	path := filepath.Join(b.TempDir(), "eve.json")
	if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	output, err := exec.CommandContext(b.Context(), "fail2ban-regex", "--print-no-missed", "--datepattern", `"timestamp":"%Y-%m-%dT%H:%M:%S.%f%z"`,
		path, `"event_type":"alert","src_ip":"<ADDR>"`).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "80000 matched") {
		b.Fatal(string(output), err)
	}
	b.ReportMetric(ours*time.Since(began).Seconds()/float64(strings.Count(log, "\n")), "x-fail2ban")
}

func BenchmarkOtherFormats(b *testing.B) {
	var log strings.Builder
	for _, c := range formats {
		log.WriteString(c[0] + "\n")
	}
	readLines(b, strings.Repeat(log.String(), 2000))
}
