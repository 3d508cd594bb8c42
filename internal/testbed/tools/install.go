package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// installer installs a tool into dir, which does not exist yet, and returns the program's path.
type installer func(ctx context.Context, box toolbox, tool Tool, dir string) (string, error)

func fromConda(ctx context.Context, box toolbox, tool Tool, dir string) (string, error) {
	found := slices.Concat(box.onPath("micromamba"), box.onPath("mamba"), box.onPath("conda"))
	if len(found) == 0 {
		return "", errors.New("none of micromamba, mamba and conda is on PATH")
	}
	defer box.announce(fmt.Sprintf("Installing %s from conda-forge", tool))()
	_, err := box.run(ctx, "", nil, found[0], "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", tool.condaPackage+"=="+tool.Version)
	if err != nil {
		return "", err
	}
	return locate(tool, dir)
}

// locate finds the program below dir. A provider's file name goes on with its version.
func locate(tool Tool, dir string) (string, error) {
	var found string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Name() != tool.Name && !strings.HasPrefix(entry.Name(), tool.Name+"_v") {
			return nil
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&0o100 != 0 {
			found = path
			return fs.SkipAll
		}
		return nil
	})
	if err == nil && found == "" {
		err = fmt.Errorf("the installer left no %s in %s", tool.Name, dir)
	}
	return found, err
}

func fromHashiCorp(ctx context.Context, box toolbox, tool Tool, dir string) (string, error) {
	defer box.announce(fmt.Sprintf("Downloading %s from HashiCorp", tool))()
	binary := tool.Name
	if strings.HasPrefix(tool.Name, providerPrefix) {
		binary = fmt.Sprintf("%s_v%s_x5", tool.Name, tool.Version)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	release := releases.ExactVersion{
		Product:    product.Product{Name: tool.Name, BinaryName: func() string { return binary }},
		Version:    version.Must(version.NewVersion(tool.Version)),
		InstallDir: dir,
		Timeout:    15 * time.Minute,
	}
	return release.Install(ctx)
}

// fromEnvtest takes envtest's newest bundle for the pinned minor version of Kubernetes, with the etcd in it.
// envtest downloads only as a part of starting a control plane.
func fromEnvtest(_ context.Context, box toolbox, tool Tool, dir string) (string, error) {
	defer box.announce(fmt.Sprintf("Downloading %s with envtest", tool.Name))()
	environment := envtest.Environment{
		UseExistingCluster:          new(false),
		DownloadBinaryAssets:        true,
		DownloadBinaryAssetsVersion: kubernetesMinor,
		BinaryAssetsDirectory:       dir,
		ControlPlaneStartTimeout:    2 * time.Minute,
	}
	if _, err := environment.Start(); err != nil {
		return "", err
	}
	if err := environment.Stop(); err != nil {
		return "", err
	}
	return locate(tool, dir)
}

func fromGoModule(importPath string) installer {
	return func(ctx context.Context, box toolbox, tool Tool, dir string) (string, error) {
		defer box.announce(fmt.Sprintf("Building %s with go install", tool))()
		if _, err := box.runGo(ctx, "", []string{"GOBIN=" + dir}, "install", importPath+"@v"+tool.Version); err != nil {
			return "", err
		}
		return locate(tool, dir)
	}
}
