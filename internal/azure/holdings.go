package azure

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Holdings is all that a scope holds, with the cluster's Services as they were
// just afterwards. Its methods are pure.
type Holdings struct {
	Scope *Scope
	// Views are the scope's load balancers by name.
	Views []*View
	// PublicIPs are the group's, and those from elsewhere that a frontend uses.
	PublicIPs PublicIPs
	Census    workload.Census

	terms  scope.Terms
	around Surroundings
	// unlisted says why the group's public IPs could not be listed. Only those on a frontend are known then.
	unlisted error
	// outsider is a sign of a second cluster among the group's machines, or the reason why they could not be listed.
	outsider error
}

// Holdings reads the scope, and proves what it can on the terms given. Its requests grow only with the pages of each list.
func (s *Scope) Holdings(ctx context.Context, witness workload.Witness, terms scope.Terms) (*Holdings, error) {
	h, err := s.readGroup(ctx)
	if err != nil {
		return nil, err
	}
	h.terms, h.Census = terms, witness.Census(ctx, snapshot.Fresh)
	if h.Census.Gap() == nil {
		h.around.Nodes, h.around.NodesErr = witness.Nodes(ctx, snapshot.Fresh)
	}
	h.Views = NewViews(s.among(h.around.Group), h.PublicIPs, h.Census)
	if h.Census.Gap() == nil && h.hasUnaccounted() {
		h.outsider = h.findOutsider(s.client.Interfaces(ctx, s.Group))
	}
	for i, view := range h.Views {
		h.Views[i] = view.WithProof(h.prove(view.LoadBalancer))
	}
	if !slices.ContainsFunc(h.Views, hasAbandonedFrontend) {
		return h, nil
	}
	outside, err := s.client.OutsideClaims(ctx, s.Group, snapshot.Shared)
	for i, view := range h.Views {
		h.Views[i] = view.Examined(outside, view.Proof)
	}
	return h, err
}

// readGroup reads the load balancers and the public IPs. It leaves out a public IP that has vanished since its frontend was read.
func (s *Scope) readGroup(ctx context.Context) (*Holdings, error) {
	lbs, err := s.loadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	listed, unlisted := s.client.GroupPublicIPs(ctx, s.Group, snapshot.Fresh)
	if unlisted != nil && !Forbidden(unlisted) {
		return nil, unlisted
	}
	others := slices.DeleteFunc(PublicIPIDs(lbs), func(id ID) bool { return listed.Get(id) != nil })
	ips, err := s.client.publicIPsByID(ctx, others, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	maps.Copy(ips, listed)
	return &Holdings{Scope: s, PublicIPs: ips, around: Surroundings{Group: lbs}, unlisted: unlisted}, nil
}

func (s *Scope) loadBalancers(ctx context.Context) ([]*LoadBalancer, error) {
	lbs, err := s.client.LoadBalancers(ctx, s.Group, snapshot.Fresh)
	if err != nil {
		return nil, denied(err, refusal.At("azure"), "read", s.Group.ID(LoadBalancerType, "*"))
	}
	// Pages that shift under a create or a delete can repeat an item.
	lbs = slices.SortedFunc(slices.Values(lbs), func(a, b *LoadBalancer) int { return strings.Compare(a.ID.Key(), b.ID.Key()) })
	return slices.CompactFunc(lbs, func(a, b *LoadBalancer) bool { return a.ID.Equal(b.ID) }), nil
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
		onOwnFrontend := h.View(ip.HeldBy().Parent()) != nil
		namedForScope := h.Scope.Cluster == "" || strings.EqualFold(cluster, h.Scope.Cluster)
		inGroup := ip.ID.Group.Equal(h.Scope.Group)
		if onOwnFrontend || inGroup && namedForScope {
			ips = append(ips, ip)
		}
	}
	return ips
}

// hasUnaccounted reports whether anything is named after a Service that was not seen alive.
func (h *Holdings) hasUnaccounted() bool {
	return slices.ContainsFunc(h.Views, func(v *View) bool { return hasUnaccountedPart(v.LoadBalancer, h.Census) }) ||
		slices.ContainsFunc(h.allocated(), func(ip *PublicIP) bool { return !h.Census.Has(madeAddress(ip).Workload) })
}

func hasAbandonedFrontend(v *View) bool {
	return slices.ContainsFunc(v.LoadBalancer.Parts(ownership.Frontend), v.Abandoned)
}
