//go:build !js

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/riposte-irs/riposte/host/plugin"
	"github.com/riposte-irs/riposte/host/plugin/plugintest"
)

// The adaptive strategy promises nothing, so every shift and alarm really crosses to the plugin.
func TestAStrategyGivesTheSameResultInEveryRuntime(t *testing.T) {
	source, err := os.ReadFile("../../../examples/mtd/multi-low-sfr.yaml")
	if err != nil {
		t.Fatal(err)
	}
	output := func(kind, seed string, arguments ...string) string {
		schedule := "kind: " + kind + ", alert_period: 40, detect: 0.05"
		cmd := exec.CommandContext(t.Context(), "riposte", append(arguments, "-", "--json", "--seed", seed)...)
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(string(source), "kind: periodic", schedule))
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, printed)
		}
		return string(printed)
	}
	config := filepath.Join(t.TempDir(), "riposte.yaml")
	if err := os.WriteFile(config, []byte("plugins: {mine: {path: '"+plugintest.Build(t, "../../../plugins/cmd/adaptive", plugin.Process)+"'}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	module := "mine=" + plugintest.Build(t, "../../../plugins/cmd/adaptive", plugin.Wasm)
	for _, command := range [][]string{{"mtd", "--runs=500"}, {"mtd", "trace"}} {
		linked := output("adaptive", "4", command...)
		if linked == output("adaptive", "5", command...) {
			t.Errorf("%v: the seed makes no difference", command)
		}
		for _, flag := range []string{"--config=" + config, "--plugin=" + module} {
			if got := output("mine", "4", command[0], command[1], flag); got != linked {
				t.Errorf("%v %s:\n%.600s\nbut linked in:\n%.600s", command, flag, got, linked)
			}
		}
	}
}
