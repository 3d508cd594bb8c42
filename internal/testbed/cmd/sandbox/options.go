package main

import (
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
)

const usage = `Usage: sandbox [OPTIONS] [CONTROLLER]

Starts a Kubernetes API server, a real controller, and stand-ins for the clouds, all on this machine.
It prints how to use them, and runs until Ctrl-C.

CONTROLLER is one of these:
  azure           cloud-provider-azure on a self-managed cluster (the default)
  aks             cloud-provider-azure with the resource group and load balancer of AKS
  aks-own-egress  the same, with no load balancer
  aws             cloud-provider-aws and the AWS Load Balancer Controller
  gcp             cloud-provider-gcp on a self-managed cluster
  gke             ingress-gce beside it, as on GKE
  metallb         MetalLB's controller

Options:
`

type options struct {
	controller stage.Controller
	link       string
	stage.Options
}

// parseOptions reads the command line. If it returns an error, it has already written that and the usage to out.
func parseOptions(args []string, out io.Writer) (options, error) {
	chosen := options{controller: stage.Azure}
	flags := flag.NewFlagSet("sandbox", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.StringVar(&chosen.link, "link", "", "make `FILE` a link to the script that sets the shell's variables")
	flags.BoolVar(&chosen.Green, "green", false, "add a second cluster, called green")
	flags.BoolVar(&chosen.Gateways, "gateways", false, "add the Gateway API and the real Envoy Gateway")
	flags.Usage = func() {
		fmt.Fprint(out, usage)
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		return chosen, err
	}
	chosen.controller = stage.Controller(flags.Arg(0))
	if flags.NArg() > 1 || !slices.Contains(stage.Controllers, chosen.controller) {
		err := fmt.Errorf("%q is not one controller", flags.Args())
		fmt.Fprintln(out, err)
		flags.Usage()
		return chosen, err
	}
	return chosen, nil
}
