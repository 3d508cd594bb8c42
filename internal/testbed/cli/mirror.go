package cli

import (
	"os"
	"path/filepath"
	"runtime"
)

// Hosts lists the default registries of Terraform and OpenTofu. A mirror has a folder for each.
var Hosts = []string{"registry.terraform.io", "registry.opentofu.org"}

// Platform is this machine's, as the registries spell it.
const Platform = runtime.GOOS + "_" + runtime.GOARCH

// Mirror links a provider's binary into a filesystem mirror, where both CLIs find it.
func Mirror(dir, source, version, binary string) error {
	for _, host := range Hosts {
		target := filepath.Join(dir, host, source, version, Platform)
		if err := os.MkdirAll(target, 0o750); err != nil {
			return err
		}
		if err := os.Symlink(binary, filepath.Join(target, filepath.Base(binary))); err != nil {
			return err
		}
	}
	return nil
}
