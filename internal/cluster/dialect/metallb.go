package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Since 0.14.9 MetalLB reads both prefixes, and the new one wins. Before, it knew only the old.
const (
	metalLBNew = "metallb.io/"
	metalLBOld = "metallb.universe.tf/"

	metalLBAddresses = "loadBalancerIPs"
	metalLBSharing   = "allow-shared-ip"
	metalLBPool      = "address-pool"
	metalLBReceipt   = "ip-allocated-from-pool"
)

var metalLBPools = cluster.Resource{Group: "metallb.io", Version: "v1beta1", Resource: "ipaddresspools"}

func metalLBKeys(name string) []string { return []string{metalLBNew + name, metalLBOld + name} }

type metalLB struct{ bareMetal }

func (metalLB) Traits() Traits {
	return Traits{
		Name:        "metallb",
		ClassWords:  []string{"metallb"},
		Receipts:    metalLBKeys(metalLBReceipt),
		Prefixes:    []string{metalLBNew, metalLBOld},
		RequestKeys: metalLBKeys(metalLBAddresses),
		SharingKeys: metalLBKeys(metalLBSharing),
		GivesUp:     true,
		Cure: "MetalLB serves an address only if an IPAddressPool that is open to the Service covers it and no other Service holds it. " +
			"Check both, and that MetalLB's controller is running.",
	}
}

// Asked is empty when both the annotation and spec.loadBalancerIP are set, even to the same address:
// MetalLB then stops reconciling the Service.
func (metalLB) Asked(svc *cluster.Live) []netip.Addr {
	annotation := svc.Annotations[metalLBKey(svc, metalLBAddresses, servedByOldMetalLB(svc))]
	switch {
	case annotation == "":
		return inSpec(svc)
	case svc.LoadBalancerIP == "":
		return Listed(annotation)
	}
	return nil
}

func (d metalLB) Translate(ctx context.Context, from Sources, svc *cluster.Live, request Request) (cluster.Fields, error) {
	old := servedByOldMetalLB(svc)
	if len(svc.Addresses) == 0 {
		others, err := from.Cluster.Visible(ctx, svc.Name.Namespace, from.Freshness)
		if err != nil {
			return nil, err
		}
		old = slices.ContainsFunc(others, servedByOldMetalLB)
	}
	addressKey := metalLBKey(svc, metalLBAddresses, old)
	fields := requestFields(request, addressKey, metalLBKey(svc, metalLBSharing, old))
	keepSpelling(fields, svc, addressKey)
	switch {
	case svc.LoadBalancerIP == "":
	case address.Same(d.Asked(svc), request.Addresses):
		delete(fields, cluster.Annotation(addressKey))
		fields[cluster.LoadBalancerIP] = svc.LoadBalancerIP
	default:
		fields[cluster.LoadBalancerIP] = ""
	}
	return fields, nil
}

func metalLBKey(svc *cluster.Live, name string, oldController bool) string {
	if oldController {
		return metalLBOld + name
	}
	return keyInUse(svc, metalLBKeys(name)...)
}

func servedByOldMetalLB(svc *cluster.Live) bool {
	return len(svc.Addresses) > 0 && keyInUse(svc, metalLBKeys(metalLBReceipt)...) == metalLBOld+metalLBReceipt
}

func (metalLB) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if len(request.Addresses) < len(svc.Families) {
		return &refusal.Error{
			Summary:  "A dual-stack Service needs two addresses",
			Detail:   fmt.Sprintf("Service %s is dual-stack, and MetalLB serves no address at all to one that asks for only one.", svc.Name),
			Cure:     "Give one IPv4 and one IPv6 address, from the same pool.",
			Argument: refusal.At("addresses"), Live: true,
		}
	}
	if request.AllowOutsidePool {
		return nil
	}
	objects, err := from.Cluster.CustomObjects(ctx, metalLBPools, from.Freshness)
	if err != nil {
		return unlessUnreadable(err)
	}
	pools, err := poolsOf(objects, func(spec ipAddressPool) pool { return spec.poolFor(svc) })
	if err != nil {
		return err
	}
	key := keyInUse(svc, metalLBKeys(metalLBPool)...)
	for i := range pools {
		if named := svc.Annotations[key]; named != "" && named != pools[i].name {
			pools[i].closed = fmt.Sprintf("is not the pool %q that the Service's annotation %s names", named, key)
		}
	}
	return checkPools(pools, svc, request.Addresses, "Choose an address in a pool, or add this one to an IPAddressPool. Both addresses of a dual-stack Service must be in the same one.")
}

type ipAddressPool struct {
	Addresses         []string `json:"addresses"`
	AvoidBuggyIPs     bool     `json:"avoidBuggyIPs"`
	ServiceAllocation struct {
		Namespaces         []string               `json:"namespaces"`
		NamespaceSelectors []metav1.LabelSelector `json:"namespaceSelectors"`
		ServiceSelectors   []metav1.LabelSelector `json:"serviceSelectors"`
	} `json:"serviceAllocation"`
}

// poolFor takes a namespace selector to match, because the namespace's labels are not read.
func (spec ipAddressPool) poolFor(svc *cluster.Live) pool {
	p, only := pool{ranges: spec.Addresses}, spec.ServiceAllocation
	if spec.AvoidBuggyIPs {
		p.skips = func(addr netip.Addr) bool { return addr.Is4() && (addr.As4()[3] == 0 || addr.As4()[3] == 255) }
	}
	selectsService := func(selector metav1.LabelSelector) bool { return selects(selector, svc.Labels) }
	switch {
	case len(only.Namespaces) > 0 && len(only.NamespaceSelectors) == 0 && !slices.Contains(only.Namespaces, svc.Name.Namespace):
		p.closed = "is for other namespaces"
	case len(only.ServiceSelectors) > 0 && !slices.ContainsFunc(only.ServiceSelectors, selectsService):
		p.closed = "selects other Services"
	}
	return p
}

func (d metalLB) Obstacle(svc *cluster.Live, sharingKey string, holder *cluster.Live) string {
	return keyObstacle(d.Traits(), svc, sharingKey, holder)
}

func (metalLB) Annotations(_ context.Context, _ Sources, request Request, hints Hints) (map[string]string, error) {
	prefix := metalLBNew
	if hints.LegacyKeys {
		prefix = metalLBOld
	}
	return requestFields(request, prefix+metalLBAddresses, prefix+metalLBSharing).Annotations(), nil
}
