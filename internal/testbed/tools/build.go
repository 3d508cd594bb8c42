package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Provider builds the provider and returns the binary's path.
func Provider(ctx context.Context) (string, error) {
	return Build(ctx, "terraform-provider-lbfrontend", ".", ".")
}

// Controller builds the module internal/testbed/controllers/<name> and returns the path of the binary,
// which is called <name>-controller.
func Controller(ctx context.Context, name string) (string, error) {
	return Build(ctx, name+"-controller", filepath.Join("internal", "testbed", "controllers", name), ".")
}

// Build builds a main package, as seen from moduleDir (relative to [Root]), into .tools/bin/<binary>.
// flags are for go build. It asks Go once per process, and concurrent processes take turns.
func Build(ctx context.Context, binary, moduleDir, mainPackage string, flags ...string) (string, error) {
	return once(binary, func() (string, error) {
		box, err := checkoutToolbox()
		if err != nil {
			return "", err
		}
		defer box.announce("Building " + binary + "; the first build takes several minutes")()

		unlock, err := box.lock(ctx, binary)
		if err != nil {
			return "", err
		}
		defer unlock()

		path := filepath.Join(box.dir, "bin", binary)
		// Leaving out debug information halves the time to link.
		args := slices.Concat([]string{"build", "-ldflags=-s -w", "-o", path}, flags, []string{mainPackage})
		_, err = box.runGo(ctx, filepath.Join(root, moduleDir), nil, args...)
		return path, err
	})
}

// Go runs the go command in moduleDir (relative to [Root]) with the caller's own environment, which a test
// no longer has, and returns its output.
func Go(ctx context.Context, moduleDir string, args ...string) (string, error) {
	box, err := checkoutToolbox()
	if err != nil {
		return "", err
	}
	return box.runGo(ctx, filepath.Join(root, moduleDir), nil, args...)
}

func (b toolbox) runGo(ctx context.Context, dir string, extraEnv []string, args ...string) (string, error) {
	found := b.onPath("go")
	if len(found) == 0 {
		return "", errors.New("go is not on PATH")
	}
	return b.run(ctx, dir, extraEnv, found[0], args...)
}

// ProviderSource returns the provider's source address, without a host.
func ProviderSource() (string, error) {
	if errNoCheckout != nil {
		return "", errNoCheckout
	}
	namespace, err := os.ReadFile(filepath.Join(root, "registry-namespace"))
	return strings.TrimSpace(string(namespace)) + "/lbfrontend", err
}
