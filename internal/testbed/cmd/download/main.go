// Command download fetches a program with its makers' installer, for machines without conda. It is a process of
// its own because those libraries read the environment, and a test's environment reaches nothing but loopback.
//
//	download hashicorp|envtest NAME VERSION DIR
package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

func main() {
	process.Main(func(ctx context.Context) error {
		switch args := os.Args[1:]; {
		case len(args) == 4 && args[0] == "hashicorp":
			return fromHashiCorp(ctx, args[1], args[2], args[3])
		case len(args) == 4 && args[0] == "envtest":
			return fromEnvtest(args[2], args[3])
		}
		return errors.New("usage: download hashicorp|envtest NAME VERSION DIR")
	})
}

func fromHashiCorp(ctx context.Context, name, pinned, dir string) error {
	exact, err := version.NewVersion(pinned)
	if err != nil {
		return err
	}
	binary := name
	if strings.HasPrefix(name, "terraform-provider-") {
		binary += "_v" + pinned + "_x5"
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	release := releases.ExactVersion{
		Product: product.Product{Name: name, BinaryName: func() string { return binary }},
		Version: exact, InstallDir: dir, Timeout: 15 * time.Minute,
	}
	_, err = release.Install(ctx)
	return err
}

// fromEnvtest takes envtest's newest bundle for a minor version of Kubernetes, which has an etcd in it too.
// envtest downloads only as a part of starting a control plane.
func fromEnvtest(kubernetesMinor, dir string) error {
	environment := envtest.Environment{
		UseExistingCluster:          new(false),
		DownloadBinaryAssets:        true,
		DownloadBinaryAssetsVersion: kubernetesMinor,
		BinaryAssetsDirectory:       dir,
		ControlPlaneStartTimeout:    2 * time.Minute,
	}
	if _, err := environment.Start(); err != nil {
		return err
	}
	return environment.Stop()
}
