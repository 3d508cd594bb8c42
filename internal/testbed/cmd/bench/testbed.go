package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// testbed is the clouds and a cluster. No cloud controller runs, so every request in the journal is a contender's.
type testbed struct {
	dir     string
	runs    int
	journal *journal.Journal
	arm     *arm.Server
	aws     *awsapi.Server
	gcp     *gcpapi.Server
	cluster *kube.Cluster
}

func startTestbed(ctx context.Context, runs int) (_ *testbed, err error) {
	b := &testbed{runs: runs, journal: journal.New()}
	b.arm, b.gcp = arm.StartOn(b.journal), gcpapi.Start(b.journal)
	if b.dir, err = os.MkdirTemp("", "lbfrontend-bench-"); err == nil {
		b.aws, err = awsapi.Start(b.journal)
	}
	if err == nil {
		b.cluster, err = kube.Start(ctx)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *testbed) close() {
	if b.cluster != nil {
		b.cluster.Stop()
	}
	if b.aws != nil {
		b.aws.Close()
	}
	b.arm.Close()
	b.gcp.Close()
	_ = os.RemoveAll(b.dir)
}

// environment points ours and the peers alike at the testbed. It turns off what would reach past it: managed
// identity, the Azure CLI, instance metadata and azurerm's look-up of regions. The proxy refuses all else.
func (b *testbed) environment() []string {
	variables := map[string]string{
		"KUBE_CONFIG_PATH": b.cluster.Provider.Kubeconfig,
		"ARM_USE_MSI":      "false", "ARM_USE_OIDC": "false",
		"ARM_PROVIDER_ENHANCED_VALIDATION": "false", "ARM_RESOURCE_PROVIDER_REGISTRATIONS": "none",
		"GO_AZURE_SDK_SKIP_POLLING_DELAY": "true",
	}
	maps.Copy(variables, b.arm.Environment(b.arm.Provider))
	maps.Copy(variables, b.aws.Environment(journal.Provider))
	maps.Copy(variables, b.gcp.Environment(journal.Provider))
	var env []string
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}

// A program is a provider's binary. Without one it stands for the CLI alone.
type program struct {
	title, source, binary string
}

func (p program) as(variant string) program {
	p.title += ", " + variant
	return p
}

func ours(ctx context.Context) (program, error) {
	source, errSource := tools.ProviderSource()
	binary, err := tools.Provider(ctx)
	return program{"lbfrontend", source, binary}, errors.Join(errSource, err)
}

func peer(ctx context.Context, tool tools.Tool) (program, error) {
	binary, err := tools.Find(ctx, tool)
	return program{tool.ProviderType() + " " + tool.Version, "hashicorp/" + tool.ProviderType(), binary}, err
}

// contender returns an initialised folder with that configuration.
func (b *testbed) contender(ctx context.Context, p program, config string) (*contender, error) {
	dir, err := os.MkdirTemp(b.dir, "workspace-")
	if err != nil {
		return nil, err
	}
	folder, err := cli.NewBareFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	// The tests tune the garbage collector, and users do not.
	folder.Env = slices.DeleteFunc(folder.Env, func(variable string) bool { return strings.HasPrefix(variable, "GOGC=") })
	folder.Env = append(folder.Env, b.environment()...)
	c := &contender{title: p.title, bed: b, folder: folder}

	mirror := filepath.Join(folder.Home(), "mirror")
	err = errors.Join(
		os.Mkdir(mirror, 0o700),
		folder.UseInstallation(fmt.Sprintf("  filesystem_mirror { path = %q }\n", mirror)),
		folder.Write("main.tf", config),
	)
	if err == nil && p.binary != "" {
		err = c.install(ctx, mirror, p)
	}
	if err == nil {
		_, err = folder.Text(ctx, "init")
	}
	return c, err
}

// install puts the provider in the mirror behind a script that has its usage noted. The binary is part of the
// package, so the CLI hashes it before each command, as it does for users.
func (c *contender) install(ctx context.Context, mirror string, p program) error {
	usage, err := tools.Build(ctx, "usage", ".", "./internal/testbed/cmd/usage")
	if err != nil {
		return err
	}
	c.usageFile = filepath.Join(c.folder.Home(), "usage")
	name := filepath.Base(p.source)
	script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s \"$@\"\n", process.Quote(usage), process.Quote(c.usageFile), process.Quote(p.binary))
	for _, host := range cli.Hosts {
		dir := filepath.Join(mirror, host, p.source, "1.0.0", cli.Platform)
		err = errors.Join(err,
			os.MkdirAll(dir, 0o700),
			os.WriteFile(filepath.Join(dir, "terraform-provider-"+name), []byte(script), 0o700),
			os.Symlink(p.binary, filepath.Join(dir, "binary")))
	}
	return errors.Join(err, c.folder.Write("versions.tf", fmt.Sprintf("terraform {\n  required_providers {\n    %s = { source = %q }\n  }\n}\n", name, p.source)))
}

// floor is as many resources with no provider behind them: what the CLI costs by itself.
func (b *testbed) floor(ctx context.Context, resources int) (*contender, error) {
	return b.contender(ctx, program{title: "the CLI alone"}, fmt.Sprintf("resource \"terraform_data\" \"floor\" {\n  count = %d\n  input = count.index\n}\n", resources))
}
