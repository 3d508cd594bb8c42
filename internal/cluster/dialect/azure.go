package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"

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

// azureSubnetName finds the name in a subnet's ID or portal URL, or takes a bare one.
var azureSubnetName = regexp.MustCompile(`(?i)/virtualNetworks/[^/]+/subnets/([\w.-]+)(?:[/?#]|$)|^([\w.-]+)$`)

// Azure is what the dialect asks of the cloud. Each method may answer ErrNoCloudAccess.
type Azure interface {
	// PublicIP finds the public IP resource that has an address. Its name is empty if there is none.
	PublicIP(ctx context.Context, addr netip.Addr, freshness snapshot.Freshness) (name, resourceGroup string, err error)
	// CheckMove refuses addresses that are in use elsewhere, and a move that would drag or jam a pin.
	CheckMove(ctx context.Context, svc service.Service, addresses []netip.Addr, freshness snapshot.Freshness) error
	// DeadAddresses returns those in the Service's status that Azure is seen not to serve for it.
	DeadAddresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error)
	// PerishableAddresses returns those in its status that the controller deletes once the Service leaves them.
	PerishableAddresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error)
}

type azure struct{}

var _ Cautioner = azure{}

func (azure) Traits() Traits {
	return Traits{
		Name:        "azure",
		Prefixes:    []string{azurePrefix},
		NodeScheme:  "azure",
		RequestKeys: []string{azureIPv4, azureIPv6, azureInternal, azureGroup},
		PerFamily:   true,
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

// Translate leaves spec.loadBalancerIP alone, since the annotations beat it.
func (d azure) Translate(ctx context.Context, from Sources, svc *cluster.Live, request Request) (cluster.Fields, error) {
	targets, err := azureTargets(ctx, from, request.Addresses, isInternal(svc))
	if err != nil {
		return nil, err
	}
	// The provider may be unable to read a public IP that serves the Service well.
	var served []netip.Addr
	if slices.ContainsFunc(targets, func(t azureTarget) bool { return t.notFound }) {
		if served, err = d.Served(ctx, from, svc); err != nil {
			return nil, err
		}
	}
	if err := checkTargets(targets, served); err != nil {
		return nil, err
	}
	fields, group := cluster.Fields{}, cluster.Annotation(azureGroup)
	if held, ok := svc.Applied()[group]; ok {
		fields[group] = held // a run that cannot read Azure must not drop it
	}
	for _, target := range targets {
		maps.Copy(fields, target.fieldsOn(svc))
	}
	return fields, nil
}

func isInternal(svc *cluster.Live) bool { return svc.Annotations[azureInternal] == "true" }

func (azure) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if err := checkOtherFamily(ctx, from, svc, request.Addresses); err != nil {
		return err
	}
	if err := from.Azure.CheckMove(ctx, svc.Service, request.Addresses, from.Freshness); !errors.Is(err, ErrNoCloudAccess) {
		return err
	}
	return nil
}

// checkOtherFamily guards the address of a dual-stack Service that a request for one family leaves
// out. Both families follow the annotations that choose the side and the resource group.
func checkOtherFamily(ctx context.Context, from Sources, svc *cluster.Live, addresses []netip.Addr) error {
	kept := slices.DeleteFunc(withFrontends(svc), func(addr netip.Addr) bool { return hasFamilyOf(addresses, addr) })
	if len(kept) == 0 {
		return nil
	}
	targets, err := azureTargets(ctx, from, []netip.Addr{addresses[0], kept[0]}, isInternal(svc))
	if err != nil || targets[0].goesWith(targets[1]) {
		return err
	}
	return &refusal.Error{
		Summary:  "The Service would lose its other address",
		Detail:   fmt.Sprintf("Service %s is also served at %s, and could not keep that beside %s. %s", svc.Name, kept[0], addresses[0], azurePairing),
		Cure:     "Give both an IPv4 and an IPv6 address.",
		Argument: refusal.At("addresses"), Live: true,
	}
}

func (azure) Cautions(ctx context.Context, from Sources, svc *cluster.Live, leaving []netip.Addr) []refusal.Warning {
	// Check reports a cloud that cannot be read.
	perishable, _ := from.Azure.PerishableAddresses(ctx, svc.Service, from.Freshness)
	lost := slices.DeleteFunc(perishable, func(addr netip.Addr) bool { return !slices.Contains(leaving, addr) })
	if len(lost) == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The Service's present public IP will be deleted",
		Detail:   fmt.Sprintf("The controller allocated %s for Service %s, and gives that back to Azure for good when the Service moves to another address.", Phrase(lost), svc.Name),
		Cure:     `To keep it, first apply an lbfrontend_azure_service_frontend with retain = "address" for the Service.`,
		Argument: refusal.At("addresses"),
	}}
}

// Obstacle is none: Services that ask for one address share its frontend.
func (azure) Obstacle(*cluster.Live, string, *cluster.Live) string { return "" }

// withFrontends returns the addresses in status for which the controller makes a frontend.
func withFrontends(svc *cluster.Live) []netip.Addr {
	extra := Listed(svc.Annotations[azureExtraIPs])
	return slices.DeleteFunc(Sorted(svc.Addresses), func(addr netip.Addr) bool { return slices.Contains(extra, addr) })
}

func (azure) Served(ctx context.Context, from Sources, svc *cluster.Live) ([]netip.Addr, error) {
	served := withFrontends(svc)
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
	if err == nil {
		err = checkTargets(targets, nil)
	}
	if err != nil {
		return nil, err
	}
	fields := cluster.Fields{}
	for _, target := range targets {
		maps.Copy(fields, target.fields())
	}
	if len(hints.SubnetIDs) == 0 {
		return fields.Annotations(), nil
	}
	refused := &refusal.Error{Summary: "Invalid subnets", Argument: refusal.At("subnet_ids")}
	switch match := azureSubnetName.FindStringSubmatch(hints.SubnetIDs[0]); {
	case len(hints.SubnetIDs) > 1 || !targets[0].private:
		refused.Detail = "On Azure, private addresses take at most one subnet, and public addresses none."
	case match == nil:
		refused.Detail = fmt.Sprintf("%q is neither the ID nor the name of a subnet.", hints.SubnetIDs[0])
	default:
		fields[cluster.Annotation(azureSubnet)] = match[1] + match[2]
		return fields.Annotations(), nil
	}
	return nil, refused
}
