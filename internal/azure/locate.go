package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrNoFrontend is the cause of the refusal of a Query that nothing matches.
var ErrNoFrontend = errors.New("no frontend matches")

// Query finds one frontend: by its ID, or by its address or its Service in a
// load balancer or a resource group.
type Query struct {
	Frontend ID

	LoadBalancer ID
	Group        Group

	Address Address
	IP      netip.Addr
	Service workload.Name
	Family  address.Family // picks one half of a dual-stack Service

	Argument refusal.Path
}

// Found is a frontend and the view that it is in.
type Found struct {
	View     *View
	Frontend *Part
}

// IP returns the frontend's address, which is invalid for a prefix and for a public IP that could not be read.
func (f Found) IP() netip.Addr { return f.View.IP(f.Frontend.Address) }

// ID returns the frontend's ARM ID.
func (f Found) ID() ID { return f.View.LoadBalancer.FrontendID(f.Frontend) }

// ParseImportID reads a frontend's ARM ID, <resource group>/<address> or
// <resource group>/<namespace>/<service>[/<IPv4 or IPv6>]. The Group has no subscription yet.
func ParseImportID(text string) (Query, error) {
	trimmed := strings.Trim(strings.TrimSpace(text), "/")
	if lower := strings.ToLower(trimmed); strings.HasPrefix(lower, "https://") || strings.HasPrefix(lower, "subscriptions/") && strings.Contains(lower, "/resourcegroups/") {
		id, err := FrontendType.ParseID(text)
		return Query{Frontend: id}, err
	}
	group, rest, found := strings.Cut(trimmed, "/")
	if !found {
		return Query{}, fmt.Errorf("%q is not a frontend's ARM ID, <resource group>/<address> or <resource group>/<namespace>/<service>", text)
	}
	var q Query
	var err error
	if q.Group.Name, err = ParseGroupName(group); err != nil {
		return Query{}, err
	}
	if q.IP, err = address.Parse(rest); err == nil || strings.ContainsAny(rest, ".:") {
		return q, err
	}
	for _, family := range []address.Family{address.IPv4, address.IPv6} {
		if cut := strings.LastIndex(rest, "/"); strings.Count(rest, "/") == 2 && strings.EqualFold(strings.TrimSpace(rest[cut+1:]), string(family)) {
			rest, q.Family = rest[:cut], family
		}
	}
	q.Service, err = workload.ParseName(rest)
	return q, err
}

// Find returns the one frontend that matches.
func (c *Reader) Find(ctx context.Context, q Query, freshness snapshot.Freshness) (Found, error) {
	views, unread := c.viewsIn(ctx, q, freshness)
	found, err := c.subject(ctx, q, freshness).choose(views)
	if err != nil {
		return Found{}, cmp.Or(unread, err)
	}
	return found, nil
}

func (c *Reader) subject(ctx context.Context, q Query, freshness snapshot.Freshness) subject {
	s := subject{Query: q}
	if !q.Service.IsZero() {
		s.service, s.presence, s.gap = c.Witness.Service(ctx, q.Service, freshness)
	}
	return s
}

// Await is Find, waiting for the controller to make the frontend.
func (c *Reader) Await(ctx context.Context, q Query) (Found, error) {
	var found Found
	var missing *refusal.Error
	err := wait.Until(ctx, "the frontend of "+q.String(), func(ctx context.Context) (err error) {
		found, err = c.Find(ctx, q, snapshot.Fresh)
		if errors.Is(err, ErrNoFrontend) {
			// An attempt that the deadline cut short knows less than the one before.
			if missing == nil || ctx.Err() == nil {
				missing, _ = errors.AsType[*refusal.Error](err)
			}
			return wait.Again(errors.New(missing.Detail))
		}
		if err == nil && found.View.LoadBalancer.state.busy() {
			return wait.Again(errors.New("it is still being written"))
		}
		return retry(err)
	})
	if !errors.Is(err, context.DeadlineExceeded) || missing == nil {
		return found, err
	}
	missing.Summary = "Timed out waiting for the frontend"
	if q.Service.IsZero() {
		return Found{}, missing
	}
	if event := c.Witness.LatestWarning(ctx, q.Service); event != "" {
		missing.Detail += "\n\nThe Service's latest warning: " + event
	}
	return Found{}, missing
}

// viewsIn takes a missing load balancer or group for one with no frontend: the
// controller may yet make it. Views that come with an error are not all there
// are: they can show where a frontend is, and never that there is none.
func (c *Reader) viewsIn(ctx context.Context, q Query, freshness snapshot.Freshness) ([]*View, error) {
	if id := cmp.Or(q.Frontend.Parent(), q.LoadBalancer); !id.IsZero() {
		view, err := c.View(ctx, id, freshness)
		if err != nil {
			return nil, denied(unlessNotFound(err), q.Argument, "read", id)
		}
		return []*View{view}, nil
	}
	views, err := c.GroupViews(ctx, q.Group, freshness)
	if Forbidden(err) {
		for _, name := range []string{defaultClusterName, defaultClusterName + internalSuffix} {
			if view, err := c.View(ctx, q.Group.ID(LoadBalancerType, name), freshness); err == nil {
				views = append(views, view)
			}
		}
	}
	return views, denied(unlessNotFound(err), q.Argument, "read", q.Group.ID(LoadBalancerType, "*"))
}

func (q Query) String() string {
	switch {
	case !q.Frontend.IsZero():
		return q.Frontend.String()
	case !q.Service.IsZero():
		return strings.TrimSpace("Service " + q.Service.String() + " " + string(q.Family))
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

func (s subject) choose(views []*View) (Found, error) {
	var matches []Found
	for _, v := range views {
		for _, frontend := range v.LoadBalancer.Parts(ownership.Frontend) {
			if s.matches(v, frontend) && (s.Family == "" || s.Family == address.FamilyOf(v.IP(frontend.Address))) {
				matches = append(matches, Found{View: v, Frontend: frontend})
			}
		}
	}
	switch len(matches) {
	case 0:
		return Found{}, s.missing()
	case 1:
		return matches[0], nil
	default:
		return Found{}, s.ambiguous(matches)
	}
}

func (s subject) matches(v *View, frontend *Part) bool {
	switch {
	case !s.Frontend.IsZero():
		return strings.EqualFold(frontend.Name, s.Frontend.ChildName)
	case s.IP.IsValid():
		return v.IP(frontend.Address) == s.IP
	case s.Service.IsZero():
		return frontend.Address.Same(s.Address)
	}

	// A frontend keeps its first Service's name, and a pinned one outlives it, so only rules tell whom it serves.
	users := v.Users(frontend)
	if s.presence == workload.Present {
		cloudName := s.service.CloudName()
		return slices.ContainsFunc(users, func(p *Part) bool { return p.CloudName == cloudName }) ||
			frontend.CloudName == cloudName && slices.Contains(s.service.Addresses, v.IP(frontend.Address))
	}
	return s.presence == workload.Unknown && slices.ContainsFunc(users, func(p *Part) bool { return p.CloudName != "" }) &&
		slices.Contains(v.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices(), s.Service)
}

func (s subject) missing() error {
	scope := "resource group \"" + s.Group.Name + `"`
	if !s.LoadBalancer.IsZero() {
		scope = "load balancer " + s.LoadBalancer.String()
	}
	refused := &refusal.Error{
		Summary: "No such frontend", Detail: fmt.Sprintf("No frontend in %s matches %s.", scope, s.Query),
		Argument: s.Argument, Cause: ErrNoFrontend,
		Cure: "On AKS, the load balancers are in the node resource group.",
	}
	switch {
	case !s.Frontend.IsZero():
		refused.Detail, refused.Cure = fmt.Sprintf("The frontend %s does not exist.", s.Frontend), ""
	case s.Service.IsZero():
	case s.presence == workload.Absent:
		refused.Detail += " The cluster has no such Service."
	case s.presence == workload.Unknown:
		refused.Detail += fmt.Sprintf(" Without the cluster (%v), a Service is found only by the tags of a public IP that the controller manages.", s.gap)
	case !Handles(s.service):
		refused.Detail += fmt.Sprintf(" The Service has type %s and class %q, and the controller serves only type LoadBalancer with no class.", s.service.Type, s.service.Class)
	}
	return refused
}

func (s subject) ambiguous(matches []Found) error {
	lines := make([]string, len(matches))
	for i, match := range matches {
		lines[i] = fmt.Sprintf("  %s (%s)", match.ID(), match.View.IP(match.Frontend.Address))
	}
	return &refusal.Error{
		Summary: "More than one frontend matches",
		Detail:  fmt.Sprintf("These frontends match %s:\n\n%s", s.Query, strings.Join(lines, "\n")),
		Cure: "For a dual-stack Service, choose one with ip_family, or end an import ID in /IPv4 or /IPv6. " +
			"Otherwise name the frontend by its ID.",
		Argument: s.Argument,
	}
}
