//go:build !js

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/riposte-irs/riposte/host/internal/families"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"riposte": main}) }

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Values[testingT{}] = env.T()
			env.Setenv("MODELS", filepath.Join(root, "host", "testdata", "models"))
			if err := os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "huge.yaml"), []byte(families.Worm(30)), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "need": need},
	})
}

// status runs riposte and checks its exit status: status 2 plan model.yaml.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, failed := ts.Exec("riposte", args[1:]...).(*exec.ExitError); failed { //nolint:errorlint // Exec does not wrap
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// need skips a script whose program is not installed, except in CI.
func need(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := exec.LookPath(args[0]); err != nil {
		if os.Getenv("CI") == "true" {
			ts.Fatalf("%v; run just setup", err)
		}
		ts.Value(testingT{}).(testscript.T).Skip(args[0], "is not installed; run just setup")
	}
}

type testingT struct{}
