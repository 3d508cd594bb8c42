package metallb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const (
	upstream  = "go.universe.tf/metallb"
	moduleDir = "internal/testbed/controllers/metallb"

	// No flag stops the controller's health probe from listening on every interface. It is built
	// with that one address changed to "0", by which controller-runtime means no probe at all.
	probeAddress = `fmt.Sprintf(":%d", *healthProbePort)`
	noProbe      = `func(*int) string { return "0" }(healthProbePort)`
)

// build returns the controller's binary and the folder of its CustomResourceDefinitions.
func build(ctx context.Context) (binary, definitions string, err error) {
	root, err := tools.Root()
	if err != nil {
		return "", "", err
	}
	pins, err := os.ReadFile(filepath.Join(root, moduleDir, "go.mod"))
	if err != nil {
		return "", "", err
	}
	generated := filepath.Join(".tools", fmt.Sprintf("metallb-%.6x", sha256.Sum256(append(pins, noProbe...))))
	if _, err := os.Stat(filepath.Join(root, generated)); err != nil {
		if err := generate(ctx, root, filepath.Join(root, generated)); err != nil {
			return "", "", fmt.Errorf("preparing MetalLB's source: %w", err)
		}
	}
	binary, err = tools.Build(ctx, "metallb-controller", generated, upstream+"/controller")
	return binary, filepath.Join(root, generated, "upstream", "config", "crd", "bases"), err
}

// generate makes a module with the pinned versions, in which a changed copy replaces MetalLB.
func generate(ctx context.Context, root, dir string) error {
	if _, err := tools.Go(ctx, moduleDir, "mod", "download", upstream); err != nil {
		return err
	}
	source, err := tools.Go(ctx, moduleDir, "list", "-m", "-f", "{{.Dir}}", upstream)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "metallb-draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)

	err = errors.Join(
		os.CopyFS(draft, os.DirFS(filepath.Join(root, moduleDir))),
		os.CopyFS(filepath.Join(draft, "upstream"), os.DirFS(strings.TrimSpace(source))),
		replaceOnce(filepath.Join(draft, "upstream", "controller", "main.go"), probeAddress, noProbe),
		replaceOnce(filepath.Join(draft, "go.mod"), "\ntool ", "\nreplace "+upstream+" => ./upstream\n\ntool "),
	)
	if err != nil {
		return err
	}
	// Another process may have got there first.
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func replaceOnce(path, from, to string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if count := strings.Count(string(content), from); count != 1 {
		return fmt.Errorf("%s holds %q %d times, not once", path, from, count)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(content), from, to, 1)), 0o600)
}
