// Package tools finds, installs and builds the programs that the tests, the demo and the checks run.
// Whatever it installs or builds goes into the checkout's ignored .tools folder.
package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Tool is a program at a pinned version.
type Tool struct {
	Name    string
	Version string

	condaPackage string
	// versionArg makes the program print its version. Providers have none: theirs is in the file name.
	versionArg string
	// fromMaker installs the program into a folder without conda. It is nil if its makers offer no way.
	fromMaker installer
	homepage  string
}

// The pinned programs.
var (
	Terraform = Tool{
		Name: "terraform", Version: "1.15.5", condaPackage: "terraform", versionArg: "version",
		fromMaker: fromHashiCorp, homepage: "https://developer.hashicorp.com/terraform/install",
	}
	Tofu = Tool{
		Name: "tofu", Version: "1.11.5", condaPackage: "opentofu", versionArg: "version",
		homepage: "https://opentofu.org/docs/intro/install/",
	}
	Etcd = Tool{
		Name: "etcd", Version: "3.4.16", condaPackage: "etcd", versionArg: "--version",
		fromMaker: fromEnvtest, homepage: "https://etcd.io/docs/v3.4/install/",
	}
	KubeAPIServer = Tool{
		Name: "kube-apiserver", Version: kubernetesMinor + ".3", condaPackage: "kubernetes-server", versionArg: "--version",
		fromMaker: fromEnvtest, homepage: "https://kubernetes.io/releases/download/",
	}
	Kubectl = Tool{
		Name: "kubectl", Version: kubernetesMinor + ".3", condaPackage: "kubernetes-client", versionArg: "version --client",
		fromMaker: fromEnvtest, homepage: "https://kubernetes.io/releases/download/",
	}
	GolangciLint = goTool("golangci-lint", "2.12.2", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint")
	Actionlint   = goTool("actionlint", "1.7.12", "github.com/rhysd/actionlint/cmd/actionlint")
	GoReleaser   = goTool("goreleaser", "2.11.2", "github.com/goreleaser/goreleaser/v2")

	AzureRMProvider    = peer("azurerm", "4.74.0")
	AWSProvider        = peer("aws", "6.46.0")
	GoogleProvider     = peer("google", "7.33.0")
	KubernetesProvider = peer("kubernetes", "3.1.0")
)

const (
	kubernetesMinor = "1.34"
	providerPrefix  = "terraform-provider-"
)

// All lists the pinned programs.
func All() []Tool {
	return []Tool{
		Terraform, Tofu, Etcd, KubeAPIServer, Kubectl, GolangciLint, Actionlint, GoReleaser,
		AzureRMProvider, AWSProvider, GoogleProvider, KubernetesProvider,
	}
}

func goTool(name, version, importPath string) Tool {
	return Tool{
		Name: name, Version: version, condaPackage: name, versionArg: "--version",
		fromMaker: fromGoModule(importPath), homepage: "https://pkg.go.dev/" + importPath,
	}
}

func peer(providerType, version string) Tool {
	name := providerPrefix + providerType
	return Tool{
		Name: name, Version: version, condaPackage: name,
		fromMaker: fromHashiCorp, homepage: "https://github.com/hashicorp/" + name,
	}
}

// String returns the name and version.
func (t Tool) String() string { return t.Name + " " + t.Version }

// Find returns the path of the tool: from PATH if that is the pinned version, else installed from
// conda-forge, else by its makers' installer. Concurrent processes install it once between them.
func Find(ctx context.Context, tool Tool) (string, error) {
	return once(tool.String(), func() (string, error) {
		box, err := checkoutToolbox()
		if err != nil {
			return "", err
		}
		return box.find(ctx, tool)
	})
}

func (b toolbox) find(ctx context.Context, tool Tool) (string, error) {
	for _, path := range b.onPath(tool.Name) {
		if b.isPinned(ctx, tool, path) {
			return path, nil
		}
	}

	folder := tool.Name + "-" + tool.Version
	unlock, err := b.lock(ctx, folder)
	if err != nil {
		return "", err
	}
	defer unlock()

	// The link is made last, so an interrupted install is never taken for a finished one.
	dir := filepath.Join(b.dir, folder)
	link := filepath.Join(dir, "installed")
	if path, err := filepath.EvalSymlinks(link); err == nil {
		return path, nil
	}
	path, err := b.install(ctx, tool, dir)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(dir, path)
	if err != nil {
		return "", err
	}
	return path, os.Symlink(relative, link)
}

func (b toolbox) install(ctx context.Context, tool Tool, dir string) (string, error) {
	var failures []error
	for _, install := range []installer{fromConda, tool.fromMaker} {
		if install == nil {
			continue
		}
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
		path, err := install(ctx, b, tool, dir)
		if err == nil {
			return path, nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("%s is not on PATH and could not be installed. Put that version on PATH (%s), "+
		"or install micromamba, which fetches it from conda-forge.\n%w", tool, tool.homepage, errors.Join(failures...))
}

// onPath returns every executable of that name on the caller's PATH, in order.
func (b toolbox) onPath(name string) []string {
	var found []string
	for _, dir := range filepath.SplitList(b.getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			found = append(found, path)
		}
	}
	return found
}

func (b toolbox) isPinned(ctx context.Context, tool Tool, path string) bool {
	// Some conda-forge builds call themselves "devel"; their environment's records know better.
	record := filepath.Join(filepath.Dir(path), "..", "conda-meta", tool.condaPackage+"-"+tool.Version+"-*.json")
	if records, _ := filepath.Glob(record); len(records) > 0 {
		return true
	}
	if tool.versionArg == "" {
		return false
	}
	output, err := b.run(ctx, "", []string{"CHECKPOINT_DISABLE=1"}, path, strings.Fields(tool.versionArg)...)
	return err == nil && regexp.MustCompile(`(?m)(^|[\sv])`+regexp.QuoteMeta(tool.Version)+`(\s|$)`).MatchString(output)
}

// ProviderType returns "azurerm" for terraform-provider-azurerm.
func (t Tool) ProviderType() string { return strings.TrimPrefix(t.Name, providerPrefix) }
