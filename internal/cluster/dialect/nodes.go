package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrOnNodes is the cause of a refusal for a Service whose controller serves the Nodes' own
// addresses, and so takes no request.
var ErrOnNodes = errors.New("the Service is served at the addresses of its Nodes")

const (
	ciliumNodeClass = "io.cilium/node"
	k3sScheme       = "k3s"
)

// checkOnNodes refuses a Service that is served at the addresses of Nodes, unless a controller that
// takes requests has put it there.
func (s Set) checkOnNodes(svc *cluster.Live, nodes []workload.Node) error {
	refuse := func(detail, cure string) error {
		return &refusal.Error{
			Summary: "The Service's controller cannot be asked for an address",
			Detail:  detail + " That controller uses the addresses of the Nodes. You cannot ask it for another address.",
			Unless:  "Unless this run gives the Service to another controller first, the apply fails.",
			Cure:    cure, Argument: refusal.At("service"), Live: true, Cause: ErrOnNodes,
		}
	}
	if svc.Class == ciliumNodeClass {
		return refuse(fmt.Sprintf("Cilium's Node IPAM serves Service %s.", svc.Name), "To use Cilium's LB IPAM, re-create the Service without the loadBalancerClass "+ciliumNodeClass+".")
	}
	elsewhere := func(addr netip.Addr) bool { return nodeAt(nodes, addr) == "" }
	if len(svc.Addresses) == 0 || slices.ContainsFunc(svc.Addresses, elsewhere) || len(s.matching(svc, surelyServes)) > 0 {
		return nil
	}
	// An annotation that a controller wrote may be left from before ServiceLB took over, with its finalizer.
	onK3s, hasReceipt := svc.Class == "" && runsOn(k3sScheme, nodes), len(s.matching(svc, wasServedBy)) > 0
	switch {
	case onK3s && (!hasReceipt || slices.Contains(svc.Finalizers, cloudFinalizer)):
		return refuse(fmt.Sprintf("k3s's ServiceLB serves Service %s.", svc.Name), "Start the k3s servers with --disable=servicelb, and install kube-vip, MetalLB or Cilium.")
	case hasReceipt:
		return nil
	}
	return refuse(fmt.Sprintf("A controller such as k3s's ServiceLB or Cilium's Node IPAM serves Service %s.", svc.Name),
		"Let kube-vip, MetalLB or Cilium's LB IPAM serve the Service instead.")
}

// nodeAt returns the name of the Node that has the address, or nothing.
func nodeAt(nodes []workload.Node, addr netip.Addr) string {
	for _, node := range nodes {
		if slices.Contains(node.Addresses, addr) {
			return node.Name
		}
	}
	return ""
}

// checkGround makes the checks that come before those of the pools: that the controller is the
// Service's, and that no machine has the addresses.
func checkGround(ctx context.Context, from Sources, d Dialect, svc *cluster.Live, request Request) error {
	traits := d.Traits()
	if reason := traits.Ignores(svc); reason != "" {
		return &refusal.Error{
			Summary: "The controller ignores the Service", Detail: reason,
			Unless:   "Unless this run removes that setting first, the apply fails.",
			Cure:     "Remove that setting where the Service is defined. Or set controller to the one that serves the Service.",
			Argument: refusal.At("service"), Live: true,
		}
	}
	nodes, err := from.Cluster.Nodes(ctx, from.Freshness)
	if err := from.Notes.SkipIfForbidden(err, "Whether a Node has the address, or serves the Service itself", "list on nodes"); err != nil {
		return err
	}
	if err := (Set{d}).checkOnNodes(svc, nodes); err != nil {
		return err
	}
	joined := address.Without(request.Addresses, svc.Addresses)
	if server := from.Cluster.ServerAddress(); slices.Contains(joined, server) {
		from.Notes.Warn(refusal.Warning{
			Summary:  "The control plane uses this address",
			Detail:   fmt.Sprintf("The provider reaches the API server at %s. If two nodes announce that address, the cluster can become unreachable.", server),
			Cure:     "Choose another address. If the Service should share this one, there is nothing to do.",
			Argument: refusal.At("addresses"),
		})
	}
	return checkNodeAddresses(traits, nodes, svc, request)
}

func checkNodeAddresses(traits Traits, nodes []workload.Node, svc *cluster.Live, request Request) error {
	cure := "Choose another address. If the Service should use the address of the Node, set allow_node_address = true."
	if traits.TakesInterface {
		cure = fmt.Sprintf("Choose another address. %s would replace this one on the Node's interface, and cut the Node off its network.", traits.Name)
	}
	allowed := request.AllowNodeAddress && !traits.TakesInterface
	for _, addr := range address.Without(request.Addresses, svc.Addresses) {
		if node := nodeAt(nodes, addr); node != "" && !allowed {
			return &refusal.Error{
				Summary: "Address is taken", Detail: fmt.Sprintf("Node %s has %s, so Service %s cannot have it.", node, addr, svc.Name),
				Unless: "Unless this run removes the Node, or changes its address, first, the apply fails.",
				Cure:   cure, Argument: refusal.At("addresses"), Live: true,
			}
		}
	}
	for _, addr := range address.Without(svc.Addresses, request.Addresses) {
		if node := nodeAt(nodes, addr); node != "" && traits.TakesInterface {
			return &refusal.Error{
				Summary:  "The move would cut a Node off",
				Detail:   fmt.Sprintf("Service %s is served at a Node's own address. If it moves, %s would take %s from Node %s.", svc.Name, traits.Name, addr, node),
				Unless:   "Unless this run removes the Node first, the apply fails.",
				Cure:     "First open a console on the Node. Then change the Service's address by hand, and restart the Node's network.",
				Argument: refusal.At("addresses"), Live: true,
			}
		}
	}
	return nil
}
