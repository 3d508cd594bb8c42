package dialect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
)

// Each key has an older alias, which Cilium reads where the key is absent.
var (
	ciliumAddresses      = []string{"lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips"}
	ciliumSharing        = []string{"lbipam.cilium.io/sharing-key", "io.cilium/lb-ipam-sharing-key"}
	ciliumCrossNamespace = []string{"lbipam.cilium.io/sharing-cross-namespace", "io.cilium/lb-ipam-sharing-cross-namespace"}
)

var ciliumPools = apiserver.Resource{Group: "cilium.io", Version: "v2", Resource: "ciliumloadbalancerippools"}

type cilium struct{ bareMetal }

func (cilium) Traits() Traits {
	return Traits{
		Name:          "cilium",
		ClassWords:    []string{"cilium"},
		Managers:      []string{"cilium-operator-lb-ipam"},
		Prefixes:      []string{"lbipam.cilium.io/", "io.cilium/lb-ipam-", "cilium.io/IPAM"},
		RequestKeys:   ciliumAddresses,
		SharingKeys:   ciliumSharing,
		Unlimited:     true,
		OnlyFromPools: true,
		Cure: "Check that the address is in an enabled CiliumLoadBalancerIPPool that selects the Service, and that no other Service has it. " +
			"Also check that the Cilium operator runs.",
	}
}

// Asked adds spec.loadBalancerIP to the annotation, as Cilium does.
func (cilium) Asked(svc *cluster.Live) []netip.Addr {
	return address.Sorted(slices.Concat(Listed(svc.Annotations[keyInUse(svc, ciliumAddresses...)]), inSpec(svc)))
}

func (cilium) Translate(_ context.Context, _ Sources, svc *cluster.Live, request Request) (cluster.Fields, error) {
	addressKey := keyInUse(svc, ciliumAddresses...)
	fields := requestFields(request, addressKey, keyInUse(svc, ciliumSharing...))
	keepSpelling(fields, svc, addressKey)
	if svc.LoadBalancerIP != "" && !specIsAmong(svc, request.Addresses) {
		fields[cluster.LoadBalancerIP] = ""
	}
	return fields, nil
}

func (d cilium) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if err := checkGround(ctx, from, d, svc, request); err != nil || request.AllowOutsidePool {
		return err
	}
	pools, err := d.pools(ctx, from, svc)
	if err != nil {
		return from.skipPools(err, "list", ciliumPools.GroupResource().String())
	}
	return checkEach(pools, svc, request.Addresses, "Choose an address in a pool, or add this one to a CiliumLoadBalancerIPPool.")
}

func (d cilium) Pools(ctx context.Context, from Sources, svc *cluster.Live) (Pools, error) {
	return unlessUnreadable(d.pools(ctx, from, svc))
}

func (cilium) pools(ctx context.Context, from Sources, svc *cluster.Live) ([]pool, error) {
	objects, err := from.Cluster.CustomObjects(ctx, ciliumPools, from.Freshness)
	if apiserver.NotFound(err) {
		objects, err = from.Cluster.CustomObjects(ctx, ciliumPools.GroupResource().WithVersion("v2alpha1"), from.Freshness)
	}
	if err != nil {
		return nil, err
	}
	return poolsOf(objects, func(spec ciliumPool, status poolStatus) pool { return spec.poolFor(svc, status) })
}

type ciliumPool struct {
	Blocks            []ciliumBlock         `json:"blocks"`
	CIDRs             []ciliumBlock         `json:"cidrs"` // the earlier name of blocks
	AllowFirstLastIPs string                `json:"allowFirstLastIPs"`
	Disabled          bool                  `json:"disabled"`
	ServiceSelector   *metav1.LabelSelector `json:"serviceSelector"`
}

type ciliumBlock struct {
	CIDR  string `json:"cidr"`
	Start string `json:"start"`
	Stop  string `json:"stop"`
}

func (spec ciliumPool) poolFor(svc *cluster.Live, status poolStatus) pool {
	var p pool
	blocks := slices.Concat(spec.Blocks, spec.CIDRs)
	for _, block := range blocks {
		p.ranges = append(p.ranges, cmp.Or(block.CIDR, block.Start+"-"+cmp.Or(block.Stop, block.Start)))
	}
	if spec.AllowFirstLastIPs == "No" {
		p.gaps = "the first and last address of each block (allowFirstLastIPs)"
		p.skips = func(addr netip.Addr) bool {
			return slices.ContainsFunc(blocks, func(block ciliumBlock) bool { return block.hasAtEdge(addr) })
		}
	}
	labels := map[string]string{}
	maps.Copy(labels, svc.Labels)
	labels["io.kubernetes.service.namespace"], labels["io.kubernetes.service.name"] = svc.Name.Namespace, svc.Name.Name
	switch {
	case spec.Disabled:
		p.closed = "is disabled"
	case meta.IsStatusConditionTrue(status.Conditions, "cilium.io/PoolConflict"):
		p.closed = "overlaps another pool, so Cilium has turned all of it off"
	case spec.ServiceSelector != nil && !selects(*spec.ServiceSelector, labels):
		p.closed = "selects other Services"
	}
	return p
}

// hasAtEdge reports whether addr is the first or last of a CIDR that has more than two addresses.
func (b ciliumBlock) hasAtEdge(addr netip.Addr) bool {
	prefix, err := address.ParseRange(b.CIDR)
	return err == nil && prefix.Contains(addr) && prefix.Contains(addr.Prev()) != prefix.Contains(addr.Next()) && prefix.Bits() < addr.BitLen()-1
}

func (d cilium) Obstacle(svc *cluster.Live, sharingKey string, holder *cluster.Live) string {
	admits := func(host, guest *cluster.Live) bool {
		namespaces := strings.Split(host.Annotations[keyInUse(host, ciliumCrossNamespace...)], ",")
		return host.Name.Namespace == guest.Name.Namespace || slices.Contains(namespaces, "*") || slices.Contains(namespaces, guest.Name.Namespace)
	}
	switch obstacle := keyObstacle(d.Traits(), sharingKey, holder); {
	case obstacle != "":
		return obstacle
	case svc.LocalTraffic != holder.LocalTraffic:
		return otherPolicy
	case svc.LocalTraffic && !maps.Equal(svc.Selector, holder.Selector):
		return otherSelector
	case svc.LocalTraffic && len(svc.Selector) == 0:
		return "With externalTrafficPolicy Local, Cilium does not let Services with no selector share an address."
	case !admits(svc, holder) || !admits(holder, svc):
		return fmt.Sprintf("To share across namespaces, each Service needs the other's namespace in its annotation %s.", ciliumCrossNamespace[0])
	}
	return ""
}

func (cilium) Annotations(_ context.Context, _ Sources, request Request, hints Hints) (map[string]string, error) {
	if hints.LegacyKeys {
		return requestFields(request, ciliumAddresses[1], ciliumSharing[1]).Annotations(), nil
	}
	return requestFields(request, ciliumAddresses[0], ciliumSharing[0]).Annotations(), nil
}
