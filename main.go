// Command terraform-provider-lbfrontend serves the provider to Terraform or OpenTofu.
package main

import (
	"context"
	_ "embed"
	"flag"
	"log"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
)

// A release build sets this through the linker.
var version = "dev"

//go:embed registry-namespace
var namespace string

func main() {
	debug := flag.Bool("debug", false, "run under a debugger, and print the value for TF_REATTACH_PROVIDERS")
	flag.Parse()

	err := providerserver.Serve(context.Background(), provider.New(version), providerserver.ServeOpts{
		Address: "registry.terraform.io/" + strings.TrimSpace(namespace) + "/lbfrontend",
		Debug:   *debug,
	})
	if err != nil {
		log.Fatal(err)
	}
}
