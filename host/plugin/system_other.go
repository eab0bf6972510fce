//go:build !unix

package plugin

import (
	"errors"
	"os/exec"
)

// Without Unix's permissions and process groups, only a pin vouches for a file, and only the plugin's own
// process is killed.

const standardPath = "PATH="

func checkWriters(string) error { return nil }

type group struct{}

func newGroup(string) (*group, error) { return new(group), nil }

func (*group) admit(*exec.Cmd) {}

func (*group) kill() {}

func guard(string) error { return errors.ErrUnsupported }
