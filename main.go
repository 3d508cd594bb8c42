// Command terraform-provider-lbfrontend serves the provider to Terraform or OpenTofu.
package main

import (
	_ "embed"
	"flag"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/protocol"
)

// A release build sets this through the linker.
var version = "dev"

//go:embed registry-namespace
var namespace string

func main() {
	debug := flag.Bool("debug", false, "run under a debugger, and print the value for TF_REATTACH_PROVIDERS")
	flag.Parse()
	if !*debug && !logRequested(os.Environ()) {
		// Left alone, the SDK writes several trace lines for each attribute, which the CLI parses and drops.
		_ = os.Setenv("TF_LOG_SDK", "error") // It fails only for an invalid name.
	}

	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	address := "registry.terraform.io/" + strings.TrimSpace(namespace) + "/lbfrontend"
	server := func() tfprotov6.ProviderServer { return protocol.Serve(provider.New(version)()) }
	if err := tf6server.Serve(address, server, options...); err != nil {
		log.Fatal(err)
	}
}

// logRequested reports whether TF_LOG, or a variable for a part of the log, names a level.
func logRequested(environment []string) bool {
	return slices.ContainsFunc(environment, func(variable string) bool {
		name, level, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasPrefix(name, "TF_LOG") && !strings.HasPrefix(name, "TF_LOG_PATH") && level != "" && level != "OFF"
	})
}
