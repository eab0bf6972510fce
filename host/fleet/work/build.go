package work

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// build describes a program. Shards go only to workers of the submitter's build, since another version, or
// the mathematics of another compiler or processor, can change the last bits of a result.
type build string

var thisBuild = sync.OnceValues(func() (build, error) {
	version := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	if !strings.HasPrefix(version, "v") || strings.HasSuffix(version, "+dirty") {
		digest, err := digestOfProgram()
		if err != nil {
			return "", fmt.Errorf("this program has no version, and cannot be told from others: %w", err)
		}
		version = fmt.Sprintf("unversioned-%.6x", digest)
	}
	return build(version + " " + runtime.Version() + " " + runtime.GOARCH), nil
})

func digestOfProgram() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path) //nolint:gosec // our own program
	if err != nil {
		return nil, err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return digest.Sum(nil), err
}

// token can stand in a subject.
func (b build) token() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(b))) }
