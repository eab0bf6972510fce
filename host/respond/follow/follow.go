// Package follow reads a log as it grows, through rotation of any kind and from where it left off.
//
// A file is known by its content, not by its name or inode: those change in a rotation, and are reused.
package follow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// poll finds what notifications miss: a new file, and writes to a network file system.
	poll = 100 * time.Millisecond
	// chunkBytes is how much is read before Reached is called.
	chunkBytes = 256 << 10
)

// Follower follows one log.
type Follower struct {
	Path string
	// Cursor is where to begin. Its zero value is the start of the file.
	Cursor Cursor
	// MaxLine is the length at which a line is cut.
	MaxLine int
	// Line gets each line, which is valid only during the call.
	Line func(file string, number int, line []byte)
	// Reached says that all lines up to a cursor have been passed on. An error ends Run.
	Reached func(Cursor) error
	Log     *slog.Logger

	file    *os.File
	input   *bufio.Reader
	watcher *fsnotify.Watcher
	drained bool // whether the last file was read to its end before it was left
	trouble string
	stop    error
}

// Run follows until the context ends or Reached fails. A file that cannot be read is logged, and waited for.
func (f *Follower) Run(ctx context.Context) error {
	f.input = bufio.NewReaderSize(nil, 64<<10)
	var written <-chan fsnotify.Event
	var missed <-chan error
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		f.watcher, written, missed = watcher, watcher.Events, watcher.Errors
	}
	defer f.close()
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for {
		switch err := f.catchUp(ctx); {
		case ctx.Err() != nil:
			return nil
		case f.stop != nil:
			return f.stop
		case err == nil:
			f.trouble = ""
		case err.Error() != f.trouble:
			f.trouble = err.Error()
			f.Log.Warn("waiting for a log", "error", err)
		}
		select {
		case <-written:
		case err := <-missed:
			f.Log.Debug("a notification was missed", "error", err)
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

func (f *Follower) catchUp(ctx context.Context) error {
	if f.file != nil {
		// This is looked at first, so that all that the old file got before the new one began is read.
		replaced := f.replaced()
		err := f.read(ctx, f.file, replaced)
		if err == nil && !replaced {
			return nil
		}
		f.close()
		if f.drained = err == nil; err != nil && !errors.Is(err, errRewritten) {
			return err
		}
	}
	return f.open(ctx)
}

// replaced waits for the new file to have content, since a writer keeps to the old one until it is told.
func (f *Follower) replaced() bool {
	named, err := os.Stat(f.Path)
	if err != nil || named.Size() == 0 {
		return false
	}
	held, err := f.file.Stat()
	return err != nil || !os.SameFile(named, held)
}

func (f *Follower) open(ctx context.Context) error {
	file, err := openLog(f.Path)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) && f.Cursor.Seen.IsZero() {
			f.Cursor.Seen = time.Now()
		}
		return err
	}
	if f.Cursor.Offset == 0 || !f.Cursor.fits(file) {
		err = f.readRotated(ctx, file)
		if info, failure := file.Stat(); err != nil || failure != nil || info.Size() == 0 && f.Cursor.Offset > 0 {
			_ = file.Close() // it was only read
			return errors.Join(err, failure)
		}
		f.Cursor = startOf(f.Path, f.Cursor.Seen)
	}
	if f.file = file; f.watcher != nil {
		_ = f.watcher.Add(f.Path) // polling stands in
	}
	return f.read(ctx, file, false)
}

func (f *Follower) close() {
	if f.file == nil {
		return
	}
	if f.watcher != nil {
		_ = f.watcher.Remove(f.Path) // it is gone already if the file is
	}
	_ = f.file.Close() // it was only read
	f.file = nil
}

var errRewritten = errors.New("the file was truncated")

// read passes on the lines after the cursor. A last line without its end is left for later, unless final.
func (f *Follower) read(ctx context.Context, file *os.File, final bool) error {
	for more := true; more && ctx.Err() == nil; {
		next := f.Cursor
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if info.ModTime().After(next.Seen) {
			next.Seen = info.ModTime()
		}
		f.input.Reset(io.NewSectionReader(file, next.Offset, max(info.Size()-next.Offset, 0)))
		lines, length, err := f.chunk(final)
		next.Offset, more = next.Offset+length, length >= chunkBytes
		next.Print = fingerprint(file, next.Offset)
		switch {
		case err != nil:
			return err
		case !f.Cursor.fits(file): // last, so that a truncation during the read is seen too
			return errRewritten
		case length == 0 && !f.Cursor.Seen.IsZero() && f.Cursor.Print != "":
			return nil
		}
		for _, line := range lines {
			next.Line++
			f.Line(file.Name(), next.Line, line)
		}
		if f.Cursor, f.stop = next, f.Reached(next); f.stop != nil {
			return f.stop
		}
	}
	return ctx.Err()
}

// chunk reads whole lines up to about chunkBytes, and returns how much of the file they take.
func (f *Follower) chunk(final bool) (lines [][]byte, length int64, err error) {
	var line []byte
	for pending := int64(0); length < chunkBytes; {
		piece, err := f.input.ReadSlice('\n')
		if pending += int64(len(piece)); len(line) == 0 {
			piece = bytes.TrimLeft(piece, "\x00") // the hole that copytruncate leaves
		}
		line = append(line, piece[:min(len(piece), f.MaxLine-len(line))]...)
		ended := errors.Is(err, io.EOF)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil, ended && final && pending > 0:
			lines, length, line, pending = append(lines, line), length+pending, nil, 0
		case ended:
			return lines, length, nil
		default:
			return nil, 0, err
		}
	}
	return lines, length, nil
}
