package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// site is one Service together with its cluster's region.
type site struct {
	model.Frontends
	reserver *reservation.Reserver
	from     dialect.Sources
	svc      *cluster.Live
	// rules are the Service's own.
	rules []model.Object
	// machines are those of the Nodes, if they can be listed.
	machines []model.ID
}

func (c controller) siteOf(ctx context.Context, from dialect.Sources, svc *cluster.Live) (s site, err error) {
	s = site{from: from, svc: svc}
	if s.reserver, err = c.cloud.Connect(ctx); errors.Is(err, ErrNotConfigured) {
		return site{}, &refusal.Error{
			Summary: "Google Cloud is not configured",
			Detail:  fmt.Sprintf("The provider has no gcp setting. It does not move Service %s without one, since a failed move loses the present address.", svc.Name),
			Cure:    configureCure + ` To write nothing, set mode = "verify".`, Argument: refusal.At("addresses"), Cause: err,
		}
	} else if err != nil {
		return site{}, err
	}
	// The Nodes come first, since the provider has one region and may have several clusters.
	nodes, err := from.Cluster.Nodes(ctx, snapshot.Shared)
	if err != nil && !apiserver.Forbidden(err) {
		return site{}, err
	}
	region := s.reserver.Client.Defaults
	if s.machines = model.MachinesOf(nodes); len(s.machines) > 0 {
		region = s.machines[0].Region
	}
	if !region.IsWhole() {
		return site{}, noRegion()
	}
	if s.Frontends, err = s.reserver.Client.Frontends(ctx, region, from.Freshness); err != nil {
		return site{}, err
	}
	s.rules = s.RulesOf(svc.Service)
	for _, name := range model.AddressNames(svc.Service) {
		c.names.Store(nameKey{svc.UID, name}, s.IPOf(name))
	}
	return s, nil
}

func noRegion() error {
	return &refusal.Error{
		Summary: "No Google Cloud project or region", Detail: "The provider does not know in which project and region to look for the address.",
		Cure: "Set project and region in the provider's gcp setting.", Argument: refusal.At("addresses"),
	}
}

func (s site) controller() model.Controller { return model.ControllerOf(s.svc.Service) }

func (s site) served() []netip.Addr {
	if s.svc == nil {
		return nil
	}
	return address.Common(address.Sorted(s.svc.Addresses), model.IPsOf(s.rules))
}

// subnet returns the subnetwork in which an internal Service gets its address.
func (s site) subnet(ctx context.Context) (model.ID, error) {
	var id model.ID
	if own := model.First(s.rules, func(rule *model.Object) bool { return rule.IsInternal() }); own != nil {
		id = own.Subnetwork
	} else if len(s.machines) > 0 {
		machine, err := s.reserver.Client.Get(ctx, s.machines[0], snapshot.Shared)
		if err != nil {
			return model.ID{}, fmt.Errorf("looking for the subnetwork of the Nodes: %w", err)
		}
		id = machine.Subnetwork
	}
	if id.IsZero() {
		return model.ID{}, &refusal.Error{
			Summary: "Cannot find the Service's subnetwork", Detail: fmt.Sprintf("Service %s has no forwarding rule, and the provider sees no Node of its cluster.", s.svc.Name),
			Unless: "Unless this run gives the cluster a Node first, the apply fails.",
			Cure:   "Check that the cluster has a Node, and that the provider may list Nodes.", Argument: refusal.At("addresses"), Live: true,
		}
	}
	if name := model.SubnetNameFor(s.svc.Service); name != "" {
		id.Name = name
	}
	return id, nil
}

// spotOf returns where the Service would have an IP.
func (s site) spotOf(ctx context.Context, ip netip.Addr) (model.Spot, error) {
	if model.SchemeFor(s.svc.Service) == model.External {
		return model.Spot{IP: ip}, nil
	}
	subnet, err := s.subnet(ctx)
	return model.Spot{IP: ip, Subnetwork: subnet}, err
}

// nameFor returns the name by which the Service asks for an IP, or nothing if it asks through spec.loadBalancerIP.
// The name may be that of an Address which Keep or Secure has yet to make.
func (s site) nameFor(spot model.Spot) string {
	if s.controller() != model.GKE {
		return ""
	}
	if reserved := s.LastingAt(spot); reserved != nil {
		return reserved.ID.Name
	}
	// Another tool's annotation would beat the field, and no field but an annotation passes through a Gateway.
	managers := s.svc.Managers(cluster.Annotation(model.AnnotationAddresses))
	heldByOthers := slices.ContainsFunc(managers, func(manager string) bool { return manager != apiserver.FieldManager })
	if spot.IP.Is6() || s.svc.ThroughGateway() || heldByOthers {
		return model.AddressName(spot)
	}
	return ""
}
