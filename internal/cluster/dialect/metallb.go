package dialect

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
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

var metalLBPools = apiserver.Resource{Group: "metallb.io", Version: "v1beta1", Resource: "ipaddresspools"}

func metalLBKeys(name string) []string { return []string{metalLBNew + name, metalLBOld + name} }

type metalLB struct{ bareMetal }

func (metalLB) Traits() Traits {
	return Traits{
		Name:          "metallb",
		ClassWords:    []string{"metallb"},
		Receipts:      metalLBKeys(metalLBReceipt),
		Prefixes:      []string{metalLBNew, metalLBOld},
		RequestKeys:   metalLBKeys(metalLBAddresses),
		SharingKeys:   metalLBKeys(metalLBSharing),
		GivesUp:       true,
		OnlyFromPools: true,
		EveryFamily:   true,
		Cure: "Check that the address is in an IPAddressPool that the Service may use, and that no other Service has it. " +
			"Also check that MetalLB's controller runs.",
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

func (d metalLB) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if err := checkGround(ctx, from, d, svc, request); err != nil {
		return err
	}
	if err := d.Traits().CheckFamilies(svc, request.Addresses); err != nil || request.AllowOutsidePool {
		return err
	}
	pools, err := d.pools(ctx, from, svc)
	if err != nil {
		return from.skipPools(err, "list", metalLBPools.GroupResource().String())
	}
	if err := closeToOtherNamespaces(ctx, from, pools, svc, request.Addresses); err != nil {
		return err
	}
	return checkPools(pools, svc, request.Addresses, "Choose an address in a pool, or add this one to an IPAddressPool. Both addresses of a dual-stack Service must be in the same pool.")
}

func (d metalLB) Pools(ctx context.Context, from Sources, svc *cluster.Live) (Pools, error) {
	return unlessUnreadable(d.pools(ctx, from, svc))
}

func (metalLB) pools(ctx context.Context, from Sources, svc *cluster.Live) ([]pool, error) {
	objects, err := from.Cluster.CustomObjects(ctx, metalLBPools, from.Freshness)
	if err != nil {
		return nil, err
	}
	pools, err := poolsOf(objects, func(spec ipAddressPool, _ poolStatus) pool { return spec.poolFor(svc) })
	key := keyInUse(svc, metalLBKeys(metalLBPool)...)
	for i := range pools {
		switch named := svc.Annotations[key]; named {
		case "":
		case pools[i].name:
			pools[i].onRequestOnly = false
		default:
			pools[i].closed = fmt.Sprintf("is not the pool %q that the Service's annotation %s names", named, key)
		}
	}
	return pools, err
}

type ipAddressPool struct {
	AutoAssign        *bool    `json:"autoAssign"`
	Addresses         []string `json:"addresses"`
	AvoidBuggyIPs     bool     `json:"avoidBuggyIPs"`
	ServiceAllocation struct {
		Namespaces         []string               `json:"namespaces"`
		NamespaceSelectors []metav1.LabelSelector `json:"namespaceSelectors"`
		ServiceSelectors   []metav1.LabelSelector `json:"serviceSelectors"`
	} `json:"serviceAllocation"`
}

// poolFor leaves namespace selectors to closeToOtherNamespaces, since they take another read.
func (spec ipAddressPool) poolFor(svc *cluster.Live) pool {
	p, only := pool{ranges: spec.Addresses, onRequestOnly: spec.AutoAssign != nil && !*spec.AutoAssign}, spec.ServiceAllocation
	if spec.AvoidBuggyIPs {
		p.gaps = "the addresses that end in .0 or .255 (avoidBuggyIPs)"
		p.skips = func(addr netip.Addr) bool { return addr.Is4() && (addr.As4()[3] == 0 || addr.As4()[3] == 255) }
	}
	if !slices.Contains(only.Namespaces, svc.Name.Namespace) {
		p.namespaces = namespaceLimit{listed: len(only.Namespaces) > 0, selectors: only.NamespaceSelectors}
	}
	selectsService := func(selector metav1.LabelSelector) bool { return selects(selector, svc.Labels) }
	switch {
	case p.namespaces.listed && len(p.namespaces.selectors) == 0:
		p.closed = otherNamespaces
	case len(only.ServiceSelectors) > 0 && !slices.ContainsFunc(only.ServiceSelectors, selectsService):
		p.closed = "selects other Services"
	}
	return p
}

const otherNamespaces = "is for other namespaces"

// namespaceLimit is what may keep a namespace that a pool does not list out of it.
type namespaceLimit struct {
	listed    bool // the pool lists other namespaces
	selectors []metav1.LabelSelector
}

// admits follows MetalLB, which opens a pool to all if it lists no namespace and selects none that exists.
func (l namespaceLimit) admits(namespace string, labelsOf map[string]map[string]string) bool {
	selected := func(labels map[string]string) bool {
		return slices.ContainsFunc(l.selectors, func(selector metav1.LabelSelector) bool { return selects(selector, labels) })
	}
	return selected(labelsOf[namespace]) || !l.listed && !slices.ContainsFunc(slices.Collect(maps.Values(labelsOf)), selected)
}

// closeToOtherNamespaces reads the namespaces only for a pool that would give out one of the addresses.
func closeToOtherNamespaces(ctx context.Context, from Sources, pools []pool, svc *cluster.Live, addresses []netip.Addr) error {
	for i, p := range pools {
		if len(p.namespaces.selectors) == 0 || !slices.ContainsFunc(addresses, p.covers) {
			continue
		}
		labelsOf, err := from.Cluster.NamespaceLabels(ctx, from.Freshness)
		if err != nil {
			return from.Notes.SkipIfForbidden(err, fmt.Sprintf("Whether pool %s selects the Service's namespace", p.name), "list on namespaces")
		}
		if !p.namespaces.admits(svc.Name.Namespace, labelsOf) {
			pools[i].closed = otherNamespaces
		}
	}
	return nil
}

// Obstacle compares only the selectors of Local Services, so one that has none counts as a Cluster Service.
func (d metalLB) Obstacle(svc *cluster.Live, sharingKey string, holder *cluster.Live) string {
	backends := func(of *cluster.Live) map[string]string {
		if of.LocalTraffic {
			return of.Selector
		}
		return nil
	}
	switch obstacle := keyObstacle(d.Traits(), sharingKey, holder); {
	case obstacle != "" || maps.Equal(backends(svc), backends(holder)):
		return obstacle
	case svc.LocalTraffic != holder.LocalTraffic:
		return otherPolicy
	}
	return otherSelector
}

func (metalLB) Annotations(_ context.Context, _ Sources, request Request, hints Hints) (map[string]string, error) {
	prefix := metalLBNew
	if hints.LegacyKeys {
		prefix = metalLBOld
	}
	return requestFields(request, prefix+metalLBAddresses, prefix+metalLBSharing).Annotations(), nil
}
