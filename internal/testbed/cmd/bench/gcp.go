package main

import (
	"context"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// gcpAddresses has each provider reserve the addresses of Services of its own. The controller is stopped once it has served them.
func gcpAddresses(ctx context.Context, b *testbed) ([]comparison, error) {
	theirs, own, err := rivals(ctx, tools.GoogleProvider)
	if err != nil {
		return nil, err
	}
	home, err := gcpcluster.Prepare(ctx, b.gcp, b.cluster, "bench")
	if err != nil {
		return nil, err
	}
	controller, err := home.Start(ctx, b.dir, gcpcluster.SelfManaged)
	if err != nil {
		return nil, err
	}
	defer controller.Kill()
	inputs := [2]map[string]string{{}, {}}
	for i := range 2 * frontendCount {
		name := fmt.Sprint("web-", i)
		if _, err := b.cluster.CreateService(ctx, kube.LoadBalancer("bench/"+name, nil)); err != nil {
			return nil, err
		}
		served, err := b.cluster.WaitServed(ctx, "bench/"+name)
		if err != nil {
			return nil, err
		}
		inputs[i%2][name] = served[0]
	}
	f := field{bed: b, err: kube.Eventually(ctx, "the controller to release its reservations", func(context.Context) error {
		if left := len(b.gcp.All(gcpapi.Addresses)); left > 0 {
			return fmt.Errorf("%d are left", left)
		}
		return nil
	})}
	controller.Kill()

	f.enter(ctx, theirs, "google", inputs[0])
	if f.err == nil {
		f.err = f.contenders[0].folder.Write("provider.tf", b.gcp.PeerProvider(journal.Peer))
	}
	f.enter(ctx, own, "gcp_frontends", inputs[1])
	applies, plans, err := f.compare(ctx, frontendCount)
	return []comparison{{fmt.Sprintf("Plan %d retained addresses on Google Cloud", frontendCount), plans}, {"Reserve them", applies}}, err
}
