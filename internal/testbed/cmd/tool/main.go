// Command tool gets the pinned programs for the makefile.
//
//	tool path NAME...  installs what is missing and prints each program's path
//	tool prepare       installs and builds what the stories need, so that the wait is not a silent one
//	tool lend CMD...   runs a command, and lends API servers to all the tests that it starts
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

func main() {
	process.Main(func(ctx context.Context) error {
		switch args := os.Args[1:]; {
		case len(args) > 1 && args[0] == "path":
			return printPaths(ctx, args[1:])
		case len(args) == 1 && args[0] == "prepare":
			return prepare(ctx)
		case len(args) > 1 && args[0] == "lend":
			return lend(ctx, args[1:])
		}
		return errors.New("usage: tool path NAME... | tool prepare | tool lend COMMAND")
	})
}

func printPaths(ctx context.Context, names []string) error {
	known := tools.All()
	for _, name := range names {
		i := slices.IndexFunc(known, func(tool tools.Tool) bool { return tool.Name == name })
		if i < 0 {
			return fmt.Errorf("%q is none of %q", name, known)
		}
		path, err := tools.Find(ctx, known[i])
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func prepare(ctx context.Context) error {
	chosen, err := cli.Chosen()
	if err != nil {
		return err
	}
	for _, tool := range []tools.Tool{
		chosen, tools.Etcd, tools.KubeAPIServer, tools.Kubectl, tools.AzureRMProvider, tools.AWSProvider, tools.GoogleProvider, tools.KubernetesProvider,
	} {
		if _, err := tools.Find(ctx, tool); err != nil {
			return err
		}
	}
	for _, name := range []string{"azure", "aws", "gcp", "metallb"} {
		if _, err := tools.Controller(ctx, name); err != nil {
			return err
		}
	}
	for _, build := range []func(context.Context) (string, error){awslbc.Build, tools.Provider, envoy.Build} {
		if _, err := build(ctx); err != nil {
			return err
		}
	}
	return nil
}

func lend(ctx context.Context, command []string) error {
	var pool kube.Pool
	defer pool.Close()
	address, stop, err := pool.Lend(ctx)
	if err != nil {
		return err
	}
	defer stop()
	cmd := process.Command(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), kube.LenderVariable+"="+address)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
