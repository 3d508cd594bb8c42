package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// lastLookTimeout bounds the look at the cluster after a wait has run out.
const lastLookTimeout = 10 * time.Second

// ErrNoFrontend is the cause of the refusal of a Query that nothing matches.
var ErrNoFrontend = errors.New("no frontend matches")

// Query finds one frontend: by its ID, or by its address or its Service in a
// load balancer or a resource group.
type Query struct {
	Frontend armid.ID

	LoadBalancer armid.ID
	Group        armid.Group

	Address model.Address
	IP      netip.Addr
	// Workload is a Service, or a Gateway that stands for its Service.
	Workload workload.Ref
	Family   address.Family // picks one half of a dual-stack Service

	Argument refusal.Path
}

// ParseImportID reads a frontend's ARM ID, <resource group>/<address> or
// <resource group>/<namespace>/<service>[/<IPv4 or IPv6>], with gateway/ before the namespace for a Gateway. The Group has no subscription yet.
func ParseImportID(text string) (Query, error) {
	trimmed := strings.Trim(strings.TrimSpace(text), "/")
	if lower := strings.ToLower(trimmed); strings.HasPrefix(lower, "https://") || strings.HasPrefix(lower, "subscriptions/") && strings.Contains(lower, "/resourcegroups/") {
		id, err := armid.FrontendType.ParseID(text)
		return Query{Frontend: id}, err
	}
	group, rest, found := strings.Cut(trimmed, "/")
	if !found {
		return Query{}, fmt.Errorf("%q is not an import ID. Use a frontend's ARM ID, <resource group>/<address> or <resource group>/<namespace>/<service>", text)
	}
	var q Query
	var err error
	if q.Group.Name, err = armid.ParseGroupName(group); err != nil {
		return Query{}, err
	}
	namesGateway := strings.HasPrefix(strings.TrimSpace(rest), workload.KindGateway.Argument()+"/")
	if q.IP, err = address.Parse(rest); err == nil || strings.ContainsAny(rest, ".:") && !namesGateway {
		return q, err
	}
	for _, family := range []address.Family{address.IPv4, address.IPv6} {
		if cut := strings.LastIndex(rest, "/"); strings.Count(rest, "/") >= 2 && strings.EqualFold(strings.TrimSpace(rest[cut+1:]), string(family)) {
			rest, q.Family = rest[:cut], family
		}
	}
	q.Workload, err = workload.ParseRef(rest, workload.KindGateway)
	return q, err
}

// Frontend returns the one frontend that matches.
func Frontend(ctx context.Context, reader *read.Reader, q Query, freshness snapshot.Freshness) (owners.Found, error) {
	views, unread := ViewsIn(ctx, reader, q, freshness)
	found, err := subjectOf(ctx, reader, q, freshness).choose(views)
	if err != nil {
		return owners.Found{}, cmp.Or(unread, err)
	}
	return found, nil
}

func subjectOf(ctx context.Context, reader *read.Reader, q Query, freshness snapshot.Freshness) subject {
	s := subject{Query: q}
	if !q.Workload.IsZero() {
		s.service, s.presence, s.gap = reader.Witness.ServiceOf(ctx, q.Workload, freshness)
	}
	return s
}

// Await is Frontend, waiting for the controller to make the frontend.
func Await(ctx context.Context, reader *read.Reader, q Query) (owners.Found, error) {
	var found owners.Found
	var missing *refusal.Error
	err := wait.Until(ctx, "the frontend of "+q.String(), func(ctx context.Context) (err error) {
		found, err = Frontend(ctx, reader, q, snapshot.Fresh)
		if errors.Is(err, ErrNoFrontend) && !errors.Is(err, workload.ErrNoCluster) {
			// An attempt that the deadline cut short knows less than the one before.
			if missing == nil || ctx.Err() == nil {
				missing, _ = errors.AsType[*refusal.Error](err)
			}
			return wait.Again(errors.New(missing.Detail))
		}
		if err == nil && found.View.LoadBalancer.State.Busy() {
			return wait.Again(errors.New("it is still being written"))
		}
		return api.Retry(err)
	})
	if !errors.Is(err, context.DeadlineExceeded) || missing == nil {
		return found, err
	}
	missing.Summary = "Timed out waiting for the frontend"
	if event := latestWarning(ctx, reader, q); event != "" {
		missing.Detail += "\n\nThe Service's latest warning: " + event
	}
	return owners.Found{}, missing
}

func latestWarning(ctx context.Context, reader *read.Reader, q Query) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookTimeout)
	defer cancel()
	name := q.Workload.Service()
	if q.Workload.Kind == workload.KindGateway {
		name = subjectOf(ctx, reader, q, snapshot.Shared).service.Name
	}
	if name.IsZero() {
		return ""
	}
	return reader.Witness.LatestWarning(ctx, name)
}

// ViewsIn takes a missing load balancer or group for one with no frontend: the
// controller may yet make it. Views that come with an error are not all there
// are: they can show where a frontend is, and never that there is none.
func ViewsIn(ctx context.Context, reader *read.Reader, q Query, freshness snapshot.Freshness) ([]*owners.View, error) {
	if id := cmp.Or(q.Frontend.Parent(), q.LoadBalancer); !id.IsZero() {
		view, err := reader.View(ctx, id, freshness)
		if err != nil {
			return nil, api.Denied(api.UnlessNotFound(err), q.Argument, "read", id)
		}
		return []*owners.View{view}, nil
	}
	views, err := reader.GroupViews(ctx, q.Group, freshness)
	if api.Forbidden(err) {
		for _, name := range []string{model.DefaultClusterName, model.DefaultClusterName + model.InternalSuffix} {
			if view, err := reader.View(ctx, q.Group.ID(armid.LoadBalancerType, name), freshness); err == nil {
				views = append(views, view)
			}
		}
	}
	return views, api.Denied(api.UnlessNotFound(err), q.Argument, "read", q.Group.ID(armid.LoadBalancerType, "*"))
}

func (q Query) String() string {
	switch {
	case !q.Frontend.IsZero():
		return q.Frontend.String()
	case !q.Workload.IsZero():
		return strings.TrimSpace(q.Workload.String() + " " + string(q.Family))
	case q.IP.IsValid():
		return "address " + q.IP.String()
	default:
		return q.Address.String()
	}
}

// subject is a Query with what the cluster said of its Service.
type subject struct {
	Query
	service  workload.Service
	presence workload.Presence
	gap      error
}

func (s subject) choose(views []*owners.View) (owners.Found, error) {
	var matches []owners.Found
	for _, view := range views {
		for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
			if s.matches(view, frontend) && (s.Family == "" || s.Family == address.FamilyOf(view.IP(frontend.Address))) {
				matches = append(matches, owners.Found{View: view, Frontend: frontend})
			}
		}
	}
	switch len(matches) {
	case 0:
		return owners.Found{}, s.missing()
	case 1:
		return matches[0], nil
	default:
		return owners.Found{}, s.ambiguous(matches)
	}
}

func (s subject) matches(view *owners.View, frontend *model.Part) bool {
	switch {
	case !s.Frontend.IsZero():
		return strings.EqualFold(frontend.Name, s.Frontend.ChildName)
	case s.IP.IsValid():
		return view.IP(frontend.Address) == s.IP
	case s.Workload.IsZero():
		return frontend.Address.Same(s.Address)
	}

	// A frontend keeps its first Service's name, and a pinned one outlives it, so only rules tell whom it serves.
	users := view.Users(frontend)
	if s.presence == workload.Present {
		cloudName := s.service.CloudName()
		return slices.ContainsFunc(users, func(p *model.Part) bool { return p.CloudName == cloudName }) ||
			frontend.CloudName == cloudName && slices.Contains(s.service.Addresses, view.IP(frontend.Address))
	}
	return s.presence == workload.Unknown && slices.ContainsFunc(users, func(p *model.Part) bool { return p.CloudName != "" }) &&
		slices.Contains(view.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices(), s.Workload.Service())
}

func (s subject) missing() error {
	refused := &refusal.Error{
		Summary: "No such frontend", Detail: fmt.Sprintf("No frontend in resource group %q matches %s.", s.Group.Name, s.Query),
		Argument: s.Argument, Cause: ErrNoFrontend,
		Cure: "Check the names. On AKS, the load balancers are in the node resource group.",
	}
	if !s.LoadBalancer.IsZero() {
		refused.Detail = fmt.Sprintf("No frontend of load balancer %s matches %s.", s.LoadBalancer, s.Query)
	}
	switch {
	case !s.Frontend.IsZero():
		refused.Detail, refused.Cure = fmt.Sprintf("The frontend %s does not exist.", s.Frontend), "Check the ID."
	case s.Workload.IsZero():
	case s.Workload.Kind == workload.KindGateway && s.presence == workload.Absent:
		refused.Detail += " The cluster has no such Gateway, or no Service for it."
	case s.Workload.Kind == workload.KindGateway && s.presence == workload.Unknown:
		refused.Detail += fmt.Sprintf(" Only the cluster knows a Gateway's Service, and the provider could not ask it: %v.", s.gap)
		refused.Cure, refused.Cause = "Check the provider's kubernetes setting. It needs the rights to get Gateways and to list Services.", errors.Join(ErrNoFrontend, s.gap)
	case s.presence == workload.Absent:
		refused.Detail += " The cluster has no such Service."
	case s.presence == workload.Unknown:
		refused.Detail += fmt.Sprintf(" The provider could not ask the cluster: %v. "+
			"Without the cluster, it finds a Service only by the controller's tags on a public IP.", s.gap)
	case !model.Handles(s.service):
		refused.Detail += fmt.Sprintf(" The Service has type %s and class %q. The controller serves only type LoadBalancer with no class.", s.service.Type, s.service.Class)
	}
	return refused
}

func (s subject) ambiguous(matches []owners.Found) error {
	frontendIDs := make([]string, len(matches))
	for i, match := range matches {
		frontendIDs[i] = fmt.Sprintf("  %s (%s)", match.ID(), match.View.IP(match.Frontend.Address))
	}
	return &refusal.Error{
		Summary:  "More than one frontend matches",
		Detail:   fmt.Sprintf("These frontends match %s:\n\n%s", s.Query, strings.Join(frontendIDs, "\n")),
		Cure:     "For a dual-stack Service, set ip_family, or end the import ID with /IPv4 or /IPv6. Otherwise use the ID of the frontend.",
		Argument: s.Argument,
	}
}
