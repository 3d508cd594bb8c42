// Command terraform-provider-lbfrontend serves the provider to Terraform or OpenTofu.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
)

// A release build sets these through the linker.
var (
	version   = "dev"
	namespace = "lbfrontend"
)

func main() {
	debug := flag.Bool("debug", false, "run under a debugger, and print the value for TF_REATTACH_PROVIDERS")
	flag.Parse()

	err := providerserver.Serve(context.Background(), provider.New(version), providerserver.ServeOpts{
		Address: "registry.terraform.io/" + namespace + "/lbfrontend",
		Debug:   *debug,
	})
	if err != nil {
		log.Fatal(err)
	}
}
