package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

const (
	azurePrefix   = "service.beta.kubernetes.io/azure-"
	azureIPv4     = azurePrefix + "load-balancer-ipv4"
	azureIPv6     = azurePrefix + "load-balancer-ipv6"
	azureInternal = azurePrefix + "load-balancer-internal"
	azureSubnet   = azurePrefix + "load-balancer-internal-subnet"
	azureGroup    = azurePrefix + "load-balancer-resource-group" // of the public IP
	azureIPName   = azurePrefix + "pip-name"
	azureIPPrefix = azurePrefix + "pip-prefix-id"
	azureExtraIPs = azurePrefix + "additional-public-ips" // in status, with no frontend
)

// sharedAddressSpace is not public, and is common in virtual networks.
var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

// Azure is what the dialect asks of the cloud. Each method may answer ErrNoCloudAccess.
type Azure interface {
	// PublicIP finds the public IP resource that has an address. Its name is empty if there is none.
	PublicIP(ctx context.Context, addr netip.Addr, freshness snapshot.Freshness) (name, resourceGroup string, err error)
	// CheckMove refuses addresses that are in use elsewhere, and a move that would drag or jam a pin.
	CheckMove(ctx context.Context, svc service.Service, addresses []netip.Addr, freshness snapshot.Freshness) error
	// DeadAddresses returns those in the Service's status that Azure is seen not to serve for it.
	DeadAddresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error)
}

type azure struct{}

func (azure) Traits() Traits {
	return Traits{
		Name:        "azure",
		Prefixes:    []string{azurePrefix},
		NodeScheme:  "azure",
		RequestKeys: []string{azureIPv4, azureIPv6, azureInternal, azureGroup},
		Cure: "The cloud controller retries by itself, and its event has Azure's answer. A public IP outside the cluster's resource group " +
			"needs a role for the cluster's identity; a private address must be free, and in the nodes' subnet or the one that the Service names.",
	}
}

// Asked ignores spec.loadBalancerIP once either annotation is set, as the controller's ownership does.
func (azure) Asked(svc *cluster.Live) []netip.Addr {
	if svc.Annotations[azureIPv4]+svc.Annotations[azureIPv6] == "" {
		return inSpec(svc)
	}
	return slices.Concat(Listed(svc.Annotations[azureIPv4]), Listed(svc.Annotations[azureIPv6]))
}

// azureTarget is where an address lives.
type azureTarget struct {
	addr        netip.Addr
	private     bool
	name, group string // of the public IP, if Azure could be read
}

// azureTargets takes an address that no public IP has for a private one, if it looks like one or
// internal is set: a virtual network may use any range.
func azureTargets(ctx context.Context, from Sources, addresses []netip.Addr, internal bool) ([]azureTarget, error) {
	var targets []azureTarget
	for _, addr := range addresses {
		target := azureTarget{addr: addr, private: addr.IsPrivate() || sharedAddressSpace.Contains(addr)}
		if !target.private {
			var err error
			target.name, target.group, err = from.Azure.PublicIP(ctx, addr, from.Freshness)
			if err != nil && !errors.Is(err, ErrNoCloudAccess) {
				return nil, err
			}
			if target.private = internal && target.name == ""; err == nil && target.name == "" && !internal {
				return nil, &refusal.Error{
					Summary:  "Public IP not found",
					Detail:   fmt.Sprintf("No public IP that the provider can read in the subscription has the address %s.", addr),
					Cure:     "Azure cannot allocate a chosen public address. Create a static Standard public IP and use its address, or let the provider's identity read the one that has it.",
					Argument: refusal.At("addresses"), Live: true,
				}
			}
		}
		if len(targets) > 0 && (target.private != targets[0].private || !strings.EqualFold(target.group, targets[0].group)) {
			return nil, &refusal.Error{
				Summary: "Addresses do not go together", Argument: refusal.At("addresses"),
				Detail: fmt.Sprintf("%s and %s must both be private, or both be public IPs in one resource group.", targets[0].addr, addr),
			}
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (t azureTarget) fields() cluster.Fields {
	key := azureIPv4
	if t.addr.Is6() {
		key = azureIPv6
	}
	fields := cluster.Fields{cluster.Annotation(key): t.addr.String()}
	if t.private {
		fields[cluster.Annotation(azureInternal)] = "true"
	} else if t.group != "" {
		fields[cluster.Annotation(azureGroup)] = t.group
	}
	return fields
}

// rivals are the annotations that choose a public IP ahead of the address.
func (t azureTarget) rivals(svc *cluster.Live) []string {
	var keys []string
	if t.addr.Is6() {
		keys = append(keys, azureIPName+"-ipv6", azureIPPrefix+"-ipv6")
	}
	if t.addr.Is4() || len(svc.Families) == 1 {
		keys = append(keys, azureIPName, azureIPPrefix)
	}
	return keys
}

// Translate leaves spec.loadBalancerIP alone, since the annotations beat it.
func (azure) Translate(ctx context.Context, from Sources, svc *cluster.Live, request Request) (cluster.Fields, error) {
	internal := svc.Annotations[azureInternal] == "true"
	targets, err := azureTargets(ctx, from, request.Addresses, internal)
	if err != nil {
		return nil, err
	}
	fields, group := cluster.Fields{}, cluster.Annotation(azureGroup)
	if held, ok := svc.Applied()[group]; ok {
		fields[group] = held // a run that cannot read Azure must not drop it
	}
	for _, target := range targets {
		maps.Copy(fields, target.fields())
		if target.private {
			continue
		}
		if internal {
			fields[cluster.Annotation(azureInternal)] = "false"
		}
		if present := svc.Annotations[azureGroup]; present != "" && strings.EqualFold(present, target.group) {
			fields[group] = present
		}
		for _, key := range target.rivals(svc) {
			if value := svc.Annotations[key]; value != "" && value != target.name && !slices.Contains(svc.Addresses, target.addr) {
				fields[cluster.Annotation(key)] = ""
			}
		}
	}
	return fields, nil
}

func (azure) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if err := from.Azure.CheckMove(ctx, svc.Service, request.Addresses, from.Freshness); !errors.Is(err, ErrNoCloudAccess) {
		return err
	}
	return nil
}

// Obstacle is none: Services that ask for one address share its frontend.
func (azure) Obstacle(*cluster.Live, string, *cluster.Live) string { return "" }

func (azure) Served(ctx context.Context, from Sources, svc *cluster.Live, wanted []netip.Addr) ([]netip.Addr, error) {
	extra := Listed(svc.Annotations[azureExtraIPs])
	served := slices.DeleteFunc(inFamiliesOf(wanted, svc.Addresses), func(addr netip.Addr) bool { return slices.Contains(extra, addr) })
	if len(served) == 0 {
		return nil, nil
	}
	dead, err := from.Azure.DeadAddresses(ctx, svc.Service, from.Freshness)
	if err != nil && !errors.Is(err, ErrNoCloudAccess) {
		return nil, err
	}
	return slices.DeleteFunc(served, func(addr netip.Addr) bool { return slices.Contains(dead, addr) }), nil
}

func (azure) Annotations(ctx context.Context, from Sources, request Request, hints Hints) (map[string]string, error) {
	targets, err := azureTargets(ctx, from, request.Addresses, len(hints.SubnetIDs) > 0)
	if err != nil {
		return nil, err
	}
	fields := cluster.Fields{}
	for _, target := range targets {
		maps.Copy(fields, target.fields())
	}
	switch {
	case len(hints.SubnetIDs) == 0:
	case len(hints.SubnetIDs) == 1 && targets[0].private:
		fields[cluster.Annotation(azureSubnet)] = path.Base(hints.SubnetIDs[0])
	default:
		return nil, &refusal.Error{
			Summary: "Invalid subnets", Argument: refusal.At("subnet_ids"),
			Detail: "On Azure, private addresses take at most one subnet, and public addresses none.",
		}
	}
	return fields.Annotations(), nil
}
