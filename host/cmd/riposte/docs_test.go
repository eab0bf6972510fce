//go:build !js

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/riposte-irs/riposte/host"
	"github.com/riposte-irs/riposte/host/plugin"
)

// TestDocs runs the commands and checks the models that the docs show. A text block is the output of the
// command before it.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	dir, commands := t.TempDir(), 0
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../../examples")); err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		output := ""
		for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(content), -1) {
			switch language, body := block[1], block[2]; {
			case language == "sh":
				for _, line := range regexp.MustCompile(`(?m)^(?:riposte|go run \./host/cmd/riposte) (.* examples/.*)`).FindAllStringSubmatch(body, -1) {
					cmd := exec.CommandContext(t.Context(), "riposte", strings.Fields(line[1])...)
					cmd.Dir = dir
					printed, err := cmd.CombinedOutput()
					if output, commands = string(printed), commands+1; err != nil {
						t.Errorf("%s: %s: %v\n%s", page, line[0], err, printed)
					}
				}
			case language == "text" && output != "" && body != output:
				t.Errorf("%s shows\n%s\nbut the command prints\n%s", page, body, output)
			case language == "yaml" && strings.HasPrefix(body, "plugins:"):
				checkPluginConfig(t, page, body)
			case language == "yaml" && strings.Contains(body, "\nnodes:"):
				if report := host.CheckScenario(page, []byte(body)); len(report.Diagnostics) > 0 {
					t.Error(report.Diagnostics)
				}
			case language == "yaml" && strings.Contains(body, "\ngoal:"):
				if report, err := host.Check(t.Context(), page, []byte(body)); err != nil || len(report.Diagnostics) > 0 {
					t.Error(report, err)
				}
			}
		}
	}
	if commands < 5 {
		t.Errorf("found only %d commands", commands)
	}
}

func checkPluginConfig(t *testing.T, page, body string) {
	t.Helper()
	configs, err := plugin.ParseConfig(page, []byte(body))
	for _, config := range configs {
		if build := builtins().Executors[config.Builtin]; build != nil && runtime.GOOS == "linux" {
			err = errors.Join(err, build().Configure(config.Settings))
		}
	}
	if err != nil {
		t.Error(page, err)
	}
}
