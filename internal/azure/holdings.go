package azure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Scope is a resource group, or one cluster's share of it.
type Scope struct {
	Group Group
	// Cluster is the controller's --cluster-name. Empty stands for every cluster in the group.
	Cluster string
}

func (s Scope) String() string { return fmt.Sprintf("resource group %q", s.Group.Name) }

func (s Scope) hasLoadBalancer(lb *LoadBalancer) bool {
	return s.Cluster == "" || strings.EqualFold(s.Cluster, lb.ClusterName()) ||
		lb.Part(ownership.FoldedKey(ownership.Pool, s.Cluster)) != nil
}

// Holdings is all that a scope holds, with the cluster's Services as they were
// just afterwards. Its methods are pure.
type Holdings struct {
	Scope Scope
	// Views are the scope's load balancers by name, each examined.
	Views []*View
	// PublicIPs are the group's, and those from elsewhere that a frontend uses.
	PublicIPs PublicIPs
	Census    service.Census

	sweep ownership.Sweep
	// assumed says that Census rests on the word that the cluster is deleted.
	assumed bool
	// group has the load balancers of every cluster in the resource group.
	group []*LoadBalancer
	nodes []service.Node
	// surroundings is a view of no load balancer, which the others are made from.
	surroundings *View
}

// Holdings reads the scope, and judges it on the sweep's terms. Its requests
// grow only with the pages of each list.
func (c *Client) Holdings(ctx context.Context, scope Scope, sweep ownership.Sweep) (*Holdings, error) {
	lbs, ips, err := c.readGroup(ctx, scope.Group)
	if err != nil {
		return nil, err
	}
	h := newHoldings(scope, sweep, lbs, ips, c.cluster.FreshCensus(ctx))
	if h.Census.Gap() == nil && !h.assumed {
		h.nodes, _ = c.cluster.Nodes(ctx) // They may be forbidden, and then add no proof.
	}
	h.judge()
	if !slices.ContainsFunc(h.Views, (*View).hasAbandonedFrontend) {
		return h, nil
	}
	outside, err := c.snapshots.outsideClaims.get(ctx, scope.Group, snapshot.Shared)
	for _, view := range h.Views {
		view.outside = outside
	}
	return h, err
}

// readGroup leaves out a public IP that has vanished since its frontend was read.
func (c *Client) readGroup(ctx context.Context, group Group) ([]*LoadBalancer, PublicIPs, error) {
	lbs, err := c.LoadBalancers(ctx, group, snapshot.Fresh)
	if err != nil {
		return nil, nil, denied(err, refusal.At("azure"), "read", group.ID(LoadBalancerType, "*"))
	}
	// Pages that shift under a create or a delete can repeat an item.
	lbs = slices.SortedFunc(slices.Values(lbs), func(a, b *LoadBalancer) int { return strings.Compare(a.ID.Key(), b.ID.Key()) })
	lbs = slices.CompactFunc(lbs, func(a, b *LoadBalancer) bool { return a.ID.Equal(b.ID) })

	listed, err := c.GroupPublicIPs(ctx, group, snapshot.Fresh)
	if unreadable(err) != nil {
		return nil, nil, err
	}
	var others []ID
	for _, lb := range lbs {
		for _, frontend := range lb.Parts(ownership.Frontend) {
			if id := frontend.Address.PublicIP; !id.IsZero() && listed.Get(id) == nil {
				others = append(others, id)
			}
		}
	}
	ips, err := c.publicIPsByID(ctx, others, snapshot.Fresh)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(ips, listed)
	return lbs, ips, nil
}

func newHoldings(scope Scope, sweep ownership.Sweep, lbs []*LoadBalancer, ips PublicIPs, read service.Census) *Holdings {
	h := &Holdings{Scope: scope, PublicIPs: ips, Census: sweep.Census(read), sweep: sweep, assumed: sweep.Assumes(read)}
	h.group = append([]*LoadBalancer{}, lbs...) // To View.doubt, nil is a group that could not be read.
	h.surroundings = NewView(nil, ips, h.Census)
	for _, lb := range lbs {
		if scope.hasLoadBalancer(lb) {
			h.Views = append(h.Views, h.surroundings.of(lb))
		}
	}
	return h
}

// judge settles each view's Doubt, with the proof that a destroy uses.
func (h *Holdings) judge() {
	var rivals error
	if h.assumed {
		rivals = h.rivals()
	}
	for _, view := range h.Views {
		if view.Doubt = rivals; !h.assumed {
			view.Doubt = view.doubt(h.group, h.nodes)
		}
	}
}

// rivals refuses to guess which of several clusters is the deleted one.
func (h *Holdings) rivals() error {
	clusters := map[string]bool{}
	for _, view := range h.Views {
		if view.LoadBalancer.UsedByController() {
			clusters[view.LoadBalancer.ClusterName()] = true
		}
	}
	for _, ip := range h.allocated() {
		if cluster, _, _ := ip.MadeByController(); ip.Holder == "" {
			clusters[strings.ToLower(cluster)] = true
		}
	}
	if len(clusters) < 2 || h.Scope.Cluster != "" {
		return nil
	}
	return fmt.Errorf("the resource group is used by the clusters %q, and no cluster_name says which one was deleted", slices.Sorted(maps.Keys(clusters)))
}

// Doubt returns why the census may be of another cluster than the scope's, or nil.
func (h *Holdings) Doubt() error {
	if slices.ContainsFunc(h.Views, func(v *View) bool { return v.Doubt == nil }) {
		return nil
	}
	return h.clusterDoubt(cmp.Or(h.Scope.Cluster, defaultClusterName))
}

// clusterDoubt is View.Doubt for a cluster that may have no load balancer left.
func (h *Holdings) clusterDoubt(cluster string) error {
	if h.assumed {
		return h.rivals()
	}
	id := h.Scope.Group.ID(LoadBalancerType, cluster)
	if view := h.View(id); view != nil {
		return view.Doubt
	}
	return h.surroundings.of(&LoadBalancer{ID: id}).doubt(h.group, h.nodes)
}

// View returns the view of one of the scope's load balancers, or nil.
func (h *Holdings) View(id ID) *View {
	return first(h.Views, func(v *View) bool { return v.LoadBalancer.ID.Equal(id) })
}

// allocated returns, by name, the public IPs that the scope's controller made
// and would still delete. One that is retained has lost the tags for that.
func (h *Holdings) allocated() []*PublicIP {
	var ips []*PublicIP
	for _, key := range slices.Sorted(maps.Keys(h.PublicIPs)) {
		ip := h.PublicIPs[key]
		cluster, _, made := ip.MadeByController()
		if !made || !ip.Managed() {
			continue
		}
		if h.View(ip.HeldBy().Parent()) != nil || ip.ID.Group.Equal(h.Scope.Group) && (h.Scope.Cluster == "" || strings.EqualFold(cluster, h.Scope.Cluster)) {
			ips = append(ips, ip)
		}
	}
	return ips
}

func (v *View) hasAbandonedFrontend() bool {
	return slices.ContainsFunc(v.LoadBalancer.Parts(ownership.Frontend), v.Abandoned)
}

// PartID returns the ARM ID of a part of the load balancer.
func (lb *LoadBalancer) PartID(part *Part) ID {
	id := lb.ID
	for _, collection := range collections {
		if collection.kind == part.Key.Kind {
			id.ChildType, id.ChildName = collection.name, part.Name
		}
	}
	return id
}

// madePart describes a frontend, rule or probe that is named after a Service.
func (v *View) madePart(part *Part, tagged map[string]service.Name) ownership.Made {
	entry := v.Entry(part)
	name := cmp.Or(entry.Builtin.Service, tagged[part.CloudName])
	return ownership.Made{
		Kind: part.Key.Kind, Name: part.Name, ID: v.LoadBalancer.PartID(part).String(), Parent: v.LoadBalancer.ID.Name,
		Addresses: entry.Addresses, Service: name, For: ownership.ServicePhrase(name, part.CloudName),
	}
}

// taggedServices gives, by cloud name, the Services that only a public IP's tags still name.
func (ips PublicIPs) taggedServices() map[string]service.Name {
	names := map[string]service.Name{}
	for _, ip := range ips {
		if _, cloudName, made := ip.MadeByController(); made && len(ip.TaggedServices()) == 1 {
			names[cloudName] = ip.TaggedServices()[0]
		}
	}
	return names
}

// made describes an address that the controller allocated.
func (p *PublicIP) made() ownership.Made {
	_, cloudName, _ := p.MadeByController()
	made := ownership.Made{Kind: ownership.PublicIP, Name: p.ID.Name, ID: p.ID.String()}
	if p.IP.IsValid() {
		made.Addresses = []netip.Addr{p.IP}
	}
	if tagged := p.TaggedServices(); len(tagged) == 1 {
		made.Service = tagged[0]
	}
	made.For = ownership.ServicePhrase(made.Service, cloudName)
	return made
}

// wholeEntry describes a top-level resource as one entry.
func wholeEntry(made ownership.Made) ownership.Entry {
	return ownership.Entry{
		Key: ownership.FoldedKey(made.Kind, made.Name), Name: made.Name, Addresses: made.Addresses,
		Builtin: ownership.Attribution{Owner: ownership.Controller, Service: made.Service, Reason: "made for " + made.For},
	}
}

func (lb *LoadBalancer) made() ownership.Made {
	return ownership.Made{Kind: ownership.LoadBalancer, Name: lb.ID.Name, ID: lb.ID.String(), For: "the cluster's Services", Incidental: true}
}

// shields returns the entries by whose ignore rules a part is left alone: its
// own, its frontend's, which would otherwise be kept only to be gutted, and its
// load balancer's.
func (v *View) shields(part *Part) []ownership.Entry {
	entries := []ownership.Entry{v.Entry(part), wholeEntry(v.LoadBalancer.made())}
	if i, found := v.index[part.Used(ownership.Frontend)]; found {
		entries = append(entries, v.entries[i])
	}
	return entries
}
