// Package scaffold writes the module of a new Go plugin.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"golang.org/x/mod/modfile"

	"github.com/riposte-irs/riposte"
)

const (
	module = "github.com/riposte-irs/riposte"
	// copied is where the SDK goes.
	copied = "third_party/riposte"
)

//go:embed templates
var templates embed.FS

// Write makes a working module in dir, which must be new or empty. kind is "executor" or "strategy". The
// module gets a copy of the SDK, since Riposte is not published.
func Write(dir, kind string) error {
	if kind != "executor" && kind != "strategy" {
		return fmt.Errorf("the kind of a plugin is executor or strategy, not %q", kind)
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := strings.Trim(regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(filepath.Base(absolute), "-"), "-")
	if name == "" {
		name = kind
	}
	files, err := moduleFiles(name)
	if err != nil {
		return err
	}
	parsed := template.Must(template.ParseFS(templates, "templates/*"))
	for file, source := range map[string]string{"main.go": kind + ".tmpl", "main_test.go": "test.tmpl", "README.md": "readme.tmpl", ".gitignore": "ignore.tmpl"} {
		var text bytes.Buffer
		if err := parsed.ExecuteTemplate(&text, source, map[string]any{"Name": name, "Executor": kind == "executor"}); err != nil {
			return err
		}
		files[file] = text.Bytes()
	}
	for file, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755); err != nil { //nolint:gosec // source code
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o644); err != nil { //nolint:gosec // source code
			return err
		}
	}
	return nil
}

// moduleFiles starts from Riposte's own requirements and sums, so that the module builds as it is.
func moduleFiles(name string) (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(riposte.PluginSource, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, "_test.go") && !strings.Contains(path, "/testdata/") {
			files[copied+"/"+path], err = riposte.PluginSource.ReadFile(path)
		}
		return err
	})
	theirs, parseErr := modfile.Parse("go.mod", files[copied+"/go.mod"], nil)
	if err := errors.Join(err, parseErr); err != nil {
		return nil, err
	}
	ours := new(modfile.File)
	if err := errors.Join(ours.AddModuleStmt("example.com/"+name), ours.AddGoStmt(theirs.Go.Version), ours.AddReplace(module, "", "./"+copied, "")); err != nil {
		return nil, err
	}
	ours.AddNewRequire(module, "v0.0.0", false)
	for _, required := range theirs.Require {
		ours.AddNewRequire(required.Mod.Path, required.Mod.Version, true)
	}
	files["go.sum"] = files[copied+"/go.sum"]
	files["go.mod"], err = ours.Format()
	return files, err
}
