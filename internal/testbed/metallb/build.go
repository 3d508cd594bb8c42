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
	err = tools.Generate(filepath.Join(root, generated), func(draft string) error { return fill(ctx, root, draft) })
	if err != nil {
		return "", "", fmt.Errorf("preparing MetalLB's source: %w", err)
	}
	binary, err = tools.Build(ctx, "metallb-controller", generated, upstream+"/controller")
	return binary, filepath.Join(root, generated, "upstream", "config", "crd", "bases"), err
}

// fill makes a module with the pinned versions, in which a changed copy replaces MetalLB.
func fill(ctx context.Context, root, draft string) error {
	source, err := tools.Source(ctx, moduleDir, upstream)
	if err != nil {
		return err
	}
	return errors.Join(
		os.CopyFS(draft, os.DirFS(filepath.Join(root, moduleDir))),
		os.CopyFS(filepath.Join(draft, "upstream"), os.DirFS(source)),
		replaceOnce(filepath.Join(draft, "upstream", "controller", "main.go"), probeAddress, noProbe),
		replaceOnce(filepath.Join(draft, "go.mod"), "\ntool ", "\nreplace "+upstream+" => ./upstream\n\ntool "),
	)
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
