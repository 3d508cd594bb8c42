// Package frontend follows the forwarding rule of a Service, and retains its address.
package frontend

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Finder reads one cluster and its project.
type Finder struct {
	Client  *api.Client
	Witness workload.Witness
}

// Query names the frontend of a Service.
type Query struct {
	Region model.Region
	// Workload is the Service, or the Gateway for which it is generated.
	Workload workload.Ref
	// Family is empty for IPv4, or for IPv6 if the Service has only that.
	Family address.Family
	// Last is the rule that was seen last, if one was. It tells Services of one name apart while the cluster does not answer.
	Last model.ID
}

func (q Query) argument() refusal.Path { return refusal.At(q.Workload.Kind.Argument()) }

// Position is where a Service is at one moment.
type Position struct {
	Frontends model.Frontends
	Service   workload.Service
	Presence  workload.Presence
	// Doubt says why the presence is unknown.
	Doubt error
	// Rule is nil if the Service has none.
	Rule *model.Object
}

// Reserved returns the lasting Address of the rule's IP, or nil.
func (p Position) Reserved() *model.Object {
	if p.Rule == nil {
		return nil
	}
	return p.Frontends.LastingAt(p.Rule.Spot())
}

// Region completes a region from the provider's settings, and then from the cluster's Nodes.
func (f Finder) Region(ctx context.Context, given model.Region) (model.Region, error) {
	region := given.Or(f.Client.Defaults)
	if !region.IsWhole() {
		region = region.Or(f.regionOfNodes(ctx))
	}
	if region.IsWhole() {
		return region, nil
	}
	missing := "region"
	if region.Project == "" {
		missing = "project"
	}
	return region, &refusal.Error{
		Summary: "No Google Cloud " + missing, Detail: fmt.Sprintf("Neither this resource nor the provider names a %s, and the cluster's Nodes show none.", missing),
		Cure: fmt.Sprintf("Set %s here, or in the provider's gcp setting.", missing), Argument: refusal.At(missing),
	}
}

// regionOfNodes is zero if the Nodes cannot be listed, or are not on Google Cloud.
func (f Finder) regionOfNodes(ctx context.Context) model.Region {
	nodes, _ := f.Witness.Nodes(ctx, snapshot.Shared)
	if machines := model.MachinesOf(nodes); len(machines) > 0 {
		return machines[0].Region
	}
	return model.Region{}
}

// Look reads the position. It is no error if the Service or its rule is missing.
func (f Finder) Look(ctx context.Context, q Query, freshness snapshot.Freshness) (p Position, err error) {
	// A Service shows an address only after its rule exists, so it is read first.
	p.Service, p.Presence, p.Doubt = f.Witness.ServiceOf(ctx, q.Workload, freshness)
	if p.Frontends, err = f.Client.Frontends(ctx, q.Region, freshness); err != nil {
		return Position{}, err
	}
	switch p.Presence {
	case workload.Present:
		p.Rule = q.choose(p.Frontends.RulesOf(p.Service), p.Service.Families)
	case workload.Unknown:
		p.Rule, err = q.byDescription(p)
	}
	return p, err
}

// choose takes the first rule. A Service with both protocols has two on one IP.
func (q Query) choose(rules []model.Object, families []address.Family) *model.Object {
	family := q.Family
	if family == "" {
		family = address.IPv4
		hasIPv4 := slices.Contains(families, address.IPv4) || slices.ContainsFunc(model.IPsOf(rules), netip.Addr.Is4)
		if !hasIPv4 {
			family = address.IPv6
		}
	}
	return model.First(rules, func(rule *model.Object) bool { return address.FamilyOf(rule.IP) == family })
}

// byDescription finds the rule without the cluster. Only with no cluster configured does it take one that it has not seen before.
func (q Query) byDescription(p Position) (*model.Object, error) {
	last := model.First(p.Frontends.Rules, func(rule *model.Object) bool { return rule.ID == q.Last })
	if last != nil || !errors.Is(p.Doubt, workload.ErrNoCluster) || q.Workload.Kind != workload.KindService {
		return last, nil
	}
	rules := model.Where(p.Frontends.Rules, func(rule *model.Object) bool { return rule.Origin.Workload.Service() == q.Workload.Name })
	chosen := q.choose(rules, nil)
	rivals := slices.DeleteFunc(model.IPsOf(rules), func(ip netip.Addr) bool { return chosen == nil || ip.Is4() != chosen.IP.Is4() })
	if len(rivals) <= 1 {
		return chosen, nil
	}
	if !q.Last.IsZero() {
		return nil, nil
	}
	return nil, &refusal.Error{
		Summary: "Several frontends have this Service's name",
		Detail: fmt.Sprintf("In %s, the rules on %s were all made for a Service %s. They may be of several clusters, or of a Service that is gone.",
			q.Region, address.Phrase(rivals), q.Workload.Name),
		Cure: "Give the provider a connection to the cluster. It then goes by the Service's UID.", Argument: q.argument(),
	}
}

// Await waits until the Service has a rule, and its status shows that rule's address.
func (f Finder) Await(ctx context.Context, q Query) (p Position, err error) {
	var reason error
	err = wait.Until(ctx, "the forwarding rule of "+q.Workload.String(), func(ctx context.Context) error {
		if p, err = f.Look(ctx, q, snapshot.Fresh); err != nil {
			return err
		}
		var mayPass bool
		mayPass, reason = f.missing(ctx, q, p)
		if refused, ok := errors.AsType[*refusal.Error](reason); ok && mayPass {
			return wait.Again(errors.New(strings.TrimSuffix(refused.Detail, ".")))
		}
		return reason
	})
	if _, ended := errors.AsType[*wait.EndedError](err); ended && reason != nil && errors.Is(err, context.DeadlineExceeded) {
		return p, refusal.Map(f.withWarning(ctx, p, reason), func(refused *refusal.Error) { refused.Detail += " The wait timed out." })
	}
	return p, err
}

// missing says why the position has no frontend, if it has none, and whether a wait may end that.
func (f Finder) missing(ctx context.Context, q Query, p Position) (mayPass bool, reason error) {
	refused := &refusal.Error{Summary: "The Service has no frontend", Argument: q.argument()}
	switch svc := p.Service; {
	case p.Presence == workload.Unknown && p.Rule != nil:
		return false, nil
	case p.Presence == workload.Unknown && (!errors.Is(p.Doubt, workload.ErrNoCluster) || q.Workload.Kind != workload.KindService):
		return false, unread(q, p.Doubt)
	case p.Presence == workload.Unknown:
		refused.Detail = fmt.Sprintf("No forwarding rule in %s was made for %s.", q.Region, q.Workload)
		refused.Cure = "Check the name, the project and the region. With a connection to the cluster, the provider can say more."
	case p.Presence == workload.Absent || svc.Terminating:
		refused.Summary, refused.Detail = "Service not found", fmt.Sprintf("The cluster has no Service for %s, or is deleting it.", q.Workload.ID())
		refused.Cure = "Check the name and the cluster. If another tool has not created it yet, increase the timeout in the timeouts block."
	case svc.Type != workload.LoadBalancer:
		refused.Detail = fmt.Sprintf("Service %s has the type %s. Only a Service of type LoadBalancer gets a frontend.", svc.Name, svc.Type)
		refused.Cure = "Change its type where the Service is defined. If this configuration does that, add depends_on."
		return false, refused
	case p.Rule != nil && slices.Contains(svc.Addresses, p.Rule.IP):
		return false, nil
	default:
		return f.notServed(ctx, q, p, refused)
	}
	return true, refused
}

func unread(q Query, doubt error) error {
	if _, refused := errors.AsType[*refusal.Error](doubt); refused {
		return doubt
	}
	return &refusal.Error{
		Summary: "Cannot read the Service", Detail: fmt.Sprintf("The provider could not read %s: %v.", q.Workload, doubt),
		Cure: "Check the provider's connection to the cluster, and that it may get Services.", Argument: q.argument(), Cause: doubt,
	}
}

func (f Finder) notServed(ctx context.Context, q Query, p Position, refused *refusal.Error) (mayPass bool, reason error) {
	svc := p.Service
	refused.Detail = fmt.Sprintf("Service %s has no forwarding rule in %s that its status shows.", svc.Name, q.Region)
	refused.Cure = "Read the warning events of the Service, and check that its controller runs."
	if actual := f.regionOfNodes(ctx); actual.IsWhole() && actual != q.Region {
		refused.Summary, refused.Argument = "The cluster is in another region", refusal.At("region")
		refused.Detail += fmt.Sprintf(" The cluster's Nodes are in %s.", actual)
		refused.Cure = "Set project and region to those of the cluster."
		return false, refused
	}
	if q.Family != "" && !slices.Contains(svc.Families, q.Family) {
		refused.Detail, refused.Argument = fmt.Sprintf("Service %s does not have the IP family %s.", svc.Name, q.Family), refusal.At("ip_family")
		refused.Cure = "Change ip_family, or add the family to the Service's spec.ipFamilies."
		return false, refused
	}
	return true, refused
}

func (f Finder) withWarning(ctx context.Context, p Position, reason error) error {
	if reason == nil || p.Presence != workload.Present {
		return reason
	}
	warning := f.Witness.LatestWarning(ctx, p.Service.Name)
	return refusal.Map(reason, func(refused *refusal.Error) {
		if warning != "" {
			refused.Detail += fmt.Sprintf(" Its latest warning event is %q.", warning)
		}
	})
}

// Find is for an import or a data source. It waits only for a Service that exists and has no rule yet.
func (f Finder) Find(ctx context.Context, q Query, freshness snapshot.Freshness) (Position, error) {
	p, err := f.Look(ctx, q, freshness)
	if err != nil {
		return p, err
	}
	_, err = f.missing(ctx, q, p)
	if err != nil && p.Presence == workload.Present && freshness == snapshot.Fresh {
		return f.Await(ctx, q)
	}
	return p, f.withWarning(ctx, p, err)
}
