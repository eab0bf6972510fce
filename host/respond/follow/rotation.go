package follow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Cursor is a place in a log.
type Cursor struct {
	Offset int64 `json:"offset"`
	Line   int   `json:"line"`
	// Print is a digest of the start of the file, and of what comes just before Offset.
	Print string `json:"print"`
	// Target is the file that the log's name led to.
	Target string `json:"target,omitempty"`
	// Seen is the latest change that has been read. A rotated file that changed later holds something new.
	Seen time.Time `json:"seen"`
}

func startOf(path string, seen time.Time) Cursor {
	target, _ := filepath.EvalSymlinks(path)
	return Cursor{Target: target, Seen: seen}
}

func (c *Cursor) fits(file *os.File) bool {
	return c.Offset == 0 || fingerprint(file, c.Offset) == c.Print
}

func fingerprint(file *os.File, offset int64) string {
	sample := make([]byte, min(offset, 1024))
	digest := sha256.New()
	for _, at := range []int64{0, offset - int64(len(sample))} {
		n, _ := file.ReadAt(sample, at) // a short read gives another digest
		digest.Write(sample[:n])
	}
	return hex.EncodeToString(digest.Sum(nil)[:12])
}

func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; give a pipe as standard input", path)
	}
	return os.Open(path) //nolint:gosec // the operator names the log
}

// rotatedSuffix matches what logrotate and its like add to a name, and no compressed file.
var rotatedSuffix = regexp.MustCompile(`^[.-][0-9][0-9._-]*$`)

type rotated struct {
	path string
	info os.FileInfo
}

// rotations lists the files that the log may have become, the oldest first.
func (f *Follower) rotations(current *os.File) (list []rotated) {
	paths := []string{f.Cursor.Target}
	for _, log := range slices.Compact([]string{f.Path, f.Cursor.Target}) {
		entries, _ := os.ReadDir(filepath.Dir(log)) // without them, the loss is logged
		for _, entry := range entries {
			if suffix, ok := strings.CutPrefix(entry.Name(), filepath.Base(log)); ok && rotatedSuffix.MatchString(suffix) {
				paths = append(paths, log+suffix)
			}
		}
	}
	held, _ := current.Stat()
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && !os.SameFile(info, held) && !slices.ContainsFunc(list, func(r rotated) bool { return os.SameFile(r.info, info) }) {
			list = append(list, rotated{path, info})
		}
	}
	slices.SortStableFunc(list, func(a, b rotated) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	return list
}

// readRotated reads what the log got after the cursor, and has since been moved out of it.
func (f *Follower) readRotated(ctx context.Context, current *os.File) error {
	if f.Cursor.Seen.IsZero() {
		return nil
	}
	list, at := f.rotations(current), -1
	for n, r := range list {
		if file, err := openLog(r.path); err == nil {
			if f.Cursor.Offset > 0 && f.Cursor.fits(file) {
				at = n
			}
			_ = file.Close() // it was only read
		}
	}
	if at < 0 && f.Cursor.Offset > 0 {
		if !f.drained {
			f.Log.Warn("the log was replaced, and no uncompressed copy of it is left; any lines after the last one read are lost",
				"file", f.Path, "line", f.Cursor.Line)
		}
		f.Cursor = startOf(f.Path, f.Cursor.Seen)
	}
	for n, r := range list {
		if n < at || n != at && !r.info.ModTime().After(f.Cursor.Seen) {
			continue
		}
		file, err := openLog(r.path)
		if err != nil {
			return err
		}
		if n != at {
			f.Cursor = startOf(f.Path, f.Cursor.Seen)
		}
		// The writer may still be in the middle of a line of the last one.
		_, empty := current.ReadAt(make([]byte, 1), 0)
		err = f.read(ctx, file, n < len(list)-1 || !errors.Is(empty, io.EOF))
		if _ = file.Close(); err != nil {
			return err
		}
	}
	return nil
}
