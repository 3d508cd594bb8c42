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
	return download(ctx, box, tool, dir, "hashicorp", tool.Version)
}

func fromEnvtest(ctx context.Context, box toolbox, tool Tool, dir string) (string, error) {
	return download(ctx, box, tool, dir, "envtest", kubernetesMinor)
}

func download(ctx context.Context, box toolbox, tool Tool, dir, maker, version string) (string, error) {
	defer box.announce(fmt.Sprintf("Downloading %s from %s", tool.Name, maker))()
	if _, err := box.runGo(ctx, root, nil, "run", "./internal/testbed/cmd/download", maker, tool.Name, version, dir); err != nil {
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
