// Package dialect is how cloud-provider-azure is asked for an address, and what Azure shows of the outcome.
package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// subnetName finds the name in a subnet's ID or portal URL, or takes a bare one.
var subnetName = regexp.MustCompile(`(?i)/virtualNetworks/[^/]+/subnets/([\w.-]+)(?:[/?#]|$)|^([\w.-]+)$`)

// Cloud is what the dialect asks of Azure. Each method may answer ErrNoCloudAccess.
type Cloud interface {
	// PublicIP finds the public IP resource that has an address. Its name is empty if there is none.
	PublicIP(ctx context.Context, from dialect.Sources, addr netip.Addr) (name, resourceGroup string, err error)
	// CheckMove refuses addresses that are in use elsewhere, and a move that would take a pin with it or get stuck on one.
	CheckMove(ctx context.Context, from dialect.Sources, svc workload.Service, addresses []netip.Addr) error
	// DeadAddresses returns those in the Service's status that Azure is seen not to serve for it.
	DeadAddresses(ctx context.Context, from dialect.Sources, svc workload.Service) ([]netip.Addr, error)
	// PerishableAddresses returns those in its status that the controller deletes once the Service leaves them.
	PerishableAddresses(ctx context.Context, from dialect.Sources, svc workload.Service) ([]netip.Addr, error)
}

type controller struct{ cloud Cloud }

// New returns the dialect.
func New(live Live) dialect.Dialect {
	return custodian{controller: controller{cloud: live}, live: live}
}

var _ dialect.Warner = controller{}

func (controller) Traits() dialect.Traits {
	return dialect.Traits{
		Name:        "azure",
		Prefixes:    []string{model.AnnotationPrefix},
		NodeScheme:  "azure",
		RequestKeys: []string{model.AnnotationIPv4, model.AnnotationIPv6, model.AnnotationInternal, model.AnnotationResourceGroup},
		PerFamily:   true,
		Slow:        true,
		Cure: "Read the warning event of the Service, which has Azure's answer. The controller keeps trying. " +
			"For a public IP outside the cluster's resource group, the cluster's identity needs a role there. " +
			"A private address must be free. It must be in the subnet of the Nodes, or in the subnet that the Service names.",
	}
}

func (controller) Asked(svc *cluster.Live) []netip.Addr { return model.RequestedAddresses(svc.Service) }

// Translate leaves spec.loadBalancerIP alone, since the annotations beat it.
func (d controller) Translate(ctx context.Context, from dialect.Sources, svc *cluster.Live, request dialect.Request) (cluster.Fields, error) {
	targets, err := d.targets(ctx, from, request.Addresses, model.WantsInternal(svc.Service))
	if err != nil {
		return nil, err
	}
	// The provider may be unable to read a public IP that serves the Service well.
	var served []netip.Addr
	if slices.ContainsFunc(targets, func(t target) bool { return t.notFound }) {
		if served, err = d.Served(ctx, from, svc); err != nil {
			return nil, err
		}
	}
	if err := checkTargets(targets, served); err != nil {
		return nil, err
	}
	fields, group := cluster.Fields{}, cluster.Annotation(model.AnnotationResourceGroup)
	if held, ok := svc.Applied()[group]; ok {
		fields[group] = held // a run that cannot read Azure must not drop it
	}
	for _, target := range targets {
		maps.Copy(fields, target.fieldsOn(svc))
	}
	return fields, nil
}

func (d controller) Check(ctx context.Context, from dialect.Sources, svc *cluster.Live, request dialect.Request) error {
	if err := checkNoChoice(svc.Service); err != nil {
		return err
	}
	if err := d.checkOtherFamily(ctx, from, svc, request.Addresses); err != nil {
		return err
	}
	return goOnWithout(from.Notes, d.cloud.CheckMove(ctx, from, svc.Service, request.Addresses))
}

// checkOtherFamily guards the address of a dual-stack Service that a request for one family leaves
// out. Both families follow the annotations that choose the side and the resource group.
func (d controller) checkOtherFamily(ctx context.Context, from dialect.Sources, svc *cluster.Live, addresses []netip.Addr) error {
	kept := slices.DeleteFunc(withFrontends(svc), func(addr netip.Addr) bool { return address.HasFamilyOf(addresses, addr) })
	if len(kept) == 0 {
		return nil
	}
	targets, err := d.targets(ctx, from, []netip.Addr{addresses[0], kept[0]}, model.WantsInternal(svc.Service))
	if err != nil || targets[0].goesWith(targets[1]) {
		return err
	}
	return &refusal.Error{
		Summary:  "The Service would lose its other address",
		Detail:   fmt.Sprintf("Service %s is also served at %s. It cannot keep that address together with %s. %s", svc.Name, kept[0], addresses[0], pairing),
		Unless:   "Unless this run makes the Service single-stack first, the apply fails.",
		Cure:     "Give both an IPv4 and an IPv6 address.",
		Argument: refusal.At("addresses"), Live: true,
	}
}

func (d controller) Warnings(ctx context.Context, from dialect.Sources, svc *cluster.Live, wanted, leaving []netip.Addr) []refusal.Warning {
	if len(svc.Addresses) == 0 {
		return nil
	}
	perishable, err := d.cloud.PerishableAddresses(ctx, from, svc.Service)
	if len(leaving) > 0 {
		if err := goOnWithout(from.Notes, err); err != nil {
			warnUnchecked(from.Notes, "The provider did not check what the Service loses when it moves. The controller may delete its present public IP.", err)
		}
	}
	var warnings []refusal.Warning
	if lost := address.Common(perishable, leaving); len(lost) > 0 {
		warnings = append(warnings, refusal.Warning{
			Summary:  "The Service's present public IP will be deleted",
			Detail:   fmt.Sprintf("The controller created %s for Service %s. It deletes that public IP when the Service moves, and you cannot get the address back.", address.Phrase(lost), svc.Name),
			Cure:     `To keep it, first apply an lbfrontend_azure_service_frontend with retain = "address" for the Service.`,
			Argument: refusal.At("addresses"),
		})
	}
	if unprotected := address.Common(perishable, wanted); len(unprotected) > 0 {
		warnings = append(warnings, refusal.Warning{
			Summary: "This resource does not protect the public IP",
			Detail: fmt.Sprintf("The controller created %s for %s. It deletes that public IP with the Service, even if the Service asks for the address. "+
				"A Service that is created again cannot get it back.", address.Phrase(unprotected), svc.Title()),
			Cure:     `Add an lbfrontend_azure_service_frontend with retain = "address". If this run applies one, there is nothing to do.`,
			Argument: refusal.At("addresses"),
		})
	}
	return warnings
}

// Obstacle is none: Services that ask for one address share its frontend.
func (controller) Obstacle(*cluster.Live, string, *cluster.Live) string { return "" }

// withFrontends returns the addresses in status for which the controller makes a frontend.
func withFrontends(svc *cluster.Live) []netip.Addr {
	extra := dialect.Listed(svc.Annotations[model.AnnotationAdditional])
	return slices.DeleteFunc(address.Sorted(svc.Addresses), func(addr netip.Addr) bool { return slices.Contains(extra, addr) })
}

func (d controller) Served(ctx context.Context, from dialect.Sources, svc *cluster.Live) ([]netip.Addr, error) {
	served := withFrontends(svc)
	if len(served) == 0 {
		return nil, nil
	}
	dead, err := d.cloud.DeadAddresses(ctx, from, svc.Service)
	// One who has set up no Azure at all is told with each change, and not by each refresh.
	if from.Freshness == snapshot.Shared && errors.Is(err, api.ErrNoSubscription) {
		return served, nil
	}
	if err := goOnWithout(from.Notes, err); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(served, func(addr netip.Addr) bool { return slices.Contains(dead, addr) }), nil
}

func (d controller) Annotations(ctx context.Context, from dialect.Sources, request dialect.Request, hints dialect.Hints) (map[string]string, error) {
	targets, err := d.targets(ctx, from, request.Addresses, len(hints.SubnetIDs) > 0)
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
	refused := &refusal.Error{
		Summary: "Invalid subnets", Cure: "Give one subnet for private addresses, by its ID or its name. Give no subnet for public addresses.",
		Argument: refusal.At("subnet_ids"),
	}
	switch match := subnetName.FindStringSubmatch(hints.SubnetIDs[0]); {
	case len(hints.SubnetIDs) > 1 || !targets[0].private:
		refused.Detail = "On Azure, private addresses have at most one subnet. Public addresses have no subnet."
	case match == nil:
		refused.Detail = fmt.Sprintf("%q is neither the ID nor the name of a subnet.", hints.SubnetIDs[0])
	default:
		fields[cluster.Annotation(model.AnnotationSubnet)] = match[1] + match[2]
		return fields.Annotations(), nil
	}
	return nil, refused
}
