package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Source downloads a module, at the version that moduleDir (relative to [Root]) pins, and returns its folder in
// the module cache.
func Source(ctx context.Context, moduleDir, module string) (string, error) {
	return once(module+" in "+moduleDir, func() (string, error) {
		if _, err := Go(ctx, moduleDir, "mod", "download", module); err != nil {
			return "", err
		}
		dir, err := Go(ctx, moduleDir, "list", "-m", "-f", "{{.Dir}}", module)
		return strings.TrimSpace(dir), err
	})
}

// Generate makes the folder dir unless it exists. fill writes into a draft that then takes the name, so nobody
// ever sees the folder half filled.
func Generate(dir string, fill func(draft string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+"-draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)

	if err := fill(draft); err != nil {
		return err
	}
	// Another process may have got there first.
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
