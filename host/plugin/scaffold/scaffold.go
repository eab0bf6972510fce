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
)

const module = "github.com/riposte-irs/riposte"

//go:embed templates
var templates embed.FS

// IsCheckout reports whether a folder holds Riposte's source.
func IsCheckout(folder string) bool {
	source, err := os.ReadFile(filepath.Join(folder, "go.mod")) //nolint:gosec // the user names the folder
	return err == nil && modfile.ModulePath(source) == module
}

// Write makes a working module in dir, which must be new or empty. kind is "executor" or "strategy". The
// module gets the SDK from a checkout, since Riposte is not published.
func Write(dir, kind, checkout string) error {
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
	files, err := moduleFiles(name, checkout)
	if err != nil {
		return err
	}
	parsed := template.Must(template.ParseFS(templates, "templates/*"))
	for file, source := range map[string]string{"main.go": kind + ".tmpl", "main_test.go": "test.tmpl", "README.md": "readme.tmpl"} {
		var text bytes.Buffer
		if err := parsed.ExecuteTemplate(&text, source, map[string]any{"Name": name, "Executor": kind == "executor"}); err != nil {
			return err
		}
		files[file] = text.Bytes()
	}
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // source code
		return err
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o644); err != nil { //nolint:gosec // source code
			return err
		}
	}
	return nil
}

// moduleFiles starts from the checkout's own requirements and sums, so that the module builds as it is.
func moduleFiles(name, checkout string) (map[string][]byte, error) {
	checkout, err := filepath.Abs(checkout)
	if err != nil || !IsCheckout(checkout) {
		return nil, fmt.Errorf("%s is not a checkout of Riposte", checkout)
	}
	source, modErr := os.ReadFile(filepath.Join(checkout, "go.mod")) //nolint:gosec // the user names the folder
	sums, sumErr := os.ReadFile(filepath.Join(checkout, "go.sum"))   //nolint:gosec // the user names the folder
	theirs, parseErr := modfile.Parse("go.mod", source, nil)
	if err := errors.Join(modErr, sumErr, parseErr); err != nil {
		return nil, err
	}
	ours := new(modfile.File)
	if err := errors.Join(ours.AddModuleStmt("example.com/"+name), ours.AddGoStmt(theirs.Go.Version), ours.AddReplace(module, "", checkout, "")); err != nil {
		return nil, err
	}
	ours.AddNewRequire(module, "v0.0.0", false)
	for _, required := range theirs.Require {
		ours.AddNewRequire(required.Mod.Path, required.Mod.Version, true)
	}
	formatted, err := ours.Format()
	return map[string][]byte{"go.mod": formatted, "go.sum": sums}, err
}
