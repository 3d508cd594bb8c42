package azure

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

var errNotExamined = errors.New("the cluster has not been compared with the load balancer")

// View is a load balancer together with all that decisions about it need. Its
// methods are pure.
type View struct {
	LoadBalancer *LoadBalancer
	PublicIPs    PublicIPs
	Census       service.Census

	// Doubt says why the census proves no Service of this load balancer gone, and
	// is nil if it does. Examine settles it.
	Doubt error

	outside  outsideClaims
	requests *requests

	once    sync.Once
	entries []ownership.Entry
	index   map[ownership.Key]int

	usersOnce sync.Once
	users     map[ownership.Key][]*Part
}

// requests indexes the Services by what they ask for or are served by.
type requests struct {
	byAddress      map[netip.Addr][]service.Service
	byPublicIPName map[string][]service.Service
	byPoolName     map[string]service.Name
}

// NewView joins what was read. It shows nothing as abandoned, and knows of no
// claim from outside the load balancer, until Examine has looked further.
func NewView(lb *LoadBalancer, ips PublicIPs, census service.Census) *View {
	return &View{LoadBalancer: lb, PublicIPs: ips, Census: census, Doubt: errNotExamined, requests: indexRequests(census)}
}

func indexRequests(census service.Census) *requests {
	index := &requests{
		byAddress:      map[netip.Addr][]service.Service{},
		byPublicIPName: map[string][]service.Service{},
		byPoolName:     map[string]service.Name{},
	}
	for _, svc := range census.Services() {
		if !Handles(svc) {
			continue
		}
		for _, addr := range slices.Concat(RequestedAddresses(svc), svc.Addresses) {
			index.byAddress[addr] = append(index.byAddress[addr], svc)
		}
		for _, name := range RequestedPublicIPNames(svc) {
			name = strings.ToLower(name)
			index.byPublicIPName[name] = append(index.byPublicIPName[name], svc)
		}
		index.byPoolName[svc.Name.Namespace+"-"+svc.Name.Name] = svc.Name
	}
	return index
}

// View reads a load balancer, then its public IPs, then the cluster. In that
// order, a Service that has anything on the load balancer is in a complete
// census unless it is gone.
func (c *Client) View(ctx context.Context, id ID, freshness snapshot.Freshness) (*View, error) {
	if freshness == snapshot.Shared {
		return c.snapshots.view.get(ctx, id, freshness)
	}
	defer c.snapshots.view.forget(id)
	return c.readView(ctx, id, freshness)
}

func (c *Client) readView(ctx context.Context, id ID, freshness snapshot.Freshness) (*View, error) {
	lb, err := c.snapshots.loadBalancer.get(ctx, id, freshness)
	if err != nil {
		return nil, err
	}
	views, err := c.views(ctx, freshness, lb)
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

// GroupViews is View for every load balancer of a resource group.
func (c *Client) GroupViews(ctx context.Context, group Group, freshness snapshot.Freshness) ([]*View, error) {
	lbs, err := c.LoadBalancers(ctx, group, freshness)
	if err != nil {
		return nil, err
	}
	return c.views(ctx, freshness, lbs...)
}

func (c *Client) views(ctx context.Context, freshness snapshot.Freshness, lbs ...*LoadBalancer) ([]*View, error) {
	var ids []ID
	for _, lb := range lbs {
		for _, frontend := range lb.Parts(ownership.Frontend) {
			if id := frontend.Address.PublicIP; !id.IsZero() {
				ids = append(ids, id)
			}
		}
	}
	ips, err := c.publicIPsByID(ctx, ids, freshness)
	if err != nil {
		return nil, err
	}
	shared := NewView(nil, ips, c.census(ctx, freshness))
	views := make([]*View, len(lbs))
	for i, lb := range lbs {
		views[i] = shared.of(lb)
	}
	return views, nil
}

func (c *Client) census(ctx context.Context, freshness snapshot.Freshness) service.Census {
	if freshness == snapshot.Fresh {
		return c.cluster.FreshCensus(ctx)
	}
	return c.cluster.Census(ctx)
}

// of returns the view of another document in the same surroundings.
func (v *View) of(lb *LoadBalancer) *View {
	return &View{LoadBalancer: lb, PublicIPs: v.PublicIPs, Census: v.Census, Doubt: v.Doubt, outside: v.outside, requests: v.requests}
}

// knowing returns the view with further public IPs, such as those that are about to be attached.
func (v *View) knowing(ips PublicIPs) *View {
	wider := v.of(v.LoadBalancer)
	wider.PublicIPs = make(PublicIPs, len(v.PublicIPs)+len(ips))
	maps.Copy(wider.PublicIPs, v.PublicIPs)
	maps.Copy(wider.PublicIPs, ips)
	return wider
}

// IP returns the address's value, which is invalid for a prefix and for a public IP that could not be read.
func (v *View) IP(at Address) netip.Addr {
	if ip := v.PublicIPs.Get(at.PublicIP); ip != nil {
		return ip.IP
	}
	return at.Private
}

// Users returns the rules of every kind that refer to the part. Callers must not modify them.
func (v *View) Users(part *Part) []*Part {
	v.usersOnce.Do(func() {
		v.users = map[ownership.Key][]*Part{}
		for _, user := range v.LoadBalancer.AllParts() {
			for _, key := range slices.Compact(slices.Clone(user.Uses)) {
				v.users[key] = append(v.users[key], user)
			}
		}
	})
	return v.users[part.Key]
}

// Services returns the Services seen alive that the frontend or a rule on it is
// named after, or that ask for its address or are served by it.
func (v *View) Services(frontend *Part) []service.Service {
	services := slices.Clone(v.requests.byAddress[v.IP(frontend.Address)])
	if ip := frontend.Address.PublicIP; !ip.IsZero() {
		services = append(services, v.requests.byPublicIPName[strings.ToLower(ip.Name)]...)
	}
	for _, part := range append([]*Part{frontend}, v.Users(frontend)...) {
		if svc, presence := v.Census.LookupCloudName(part.CloudName); presence == service.Present && Handles(svc) {
			services = append(services, svc)
		}
	}
	slices.SortFunc(services, func(a, b service.Service) int { return a.Name.Compare(b.Name) })
	return slices.CompactFunc(services, func(a, b service.Service) bool { return a.Name == b.Name })
}

// ServiceNames names the frontend's Services, from the public IP's tags where the cluster cannot say.
func (v *View) ServiceNames(frontend *Part) []service.Name {
	var names []service.Name
	for _, svc := range v.Services(frontend) {
		names = append(names, svc.Name)
	}
	if v.Census.Gap() != nil {
		names = append(names, v.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices()...)
	}
	slices.SortFunc(names, service.Name.Compare)
	return slices.Compact(names)
}

// Abandoned reports whether the controller made the part for a Service that is proved gone.
func (v *View) Abandoned(part *Part) bool {
	_, presence := v.Census.LookupCloudName(part.CloudName)
	return part.CloudName != "" && presence == service.Absent && v.Doubt == nil
}
