package sweep

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Picture is all that a scope holds, with the cluster's Services as they were
// just afterwards. Its methods are pure.
type Picture struct {
	Scope *Scope
	// Views are the scope's load balancers by name.
	Views []*owners.View
	// PublicIPs are the group's, and those from elsewhere that a frontend uses.
	PublicIPs model.PublicIPs
	Census    workload.Census

	terms  scope.Terms
	around owners.Surroundings
	// unlisted says why the group's public IPs could not be listed. Only those on a frontend are known then.
	unlisted error
	// outsider is a sign of a second cluster among the group's machines, or the reason why they could not be listed.
	outsider error
}

// Picture reads the scope, and proves what it can on the terms given. Its requests grow only with the pages of each list.
func (s *Scope) Picture(ctx context.Context, witness workload.Witness, terms scope.Terms) (*Picture, error) {
	picture, err := s.readGroup(ctx)
	if err != nil {
		return nil, err
	}
	picture.terms, picture.Census = terms, witness.Census(ctx, snapshot.Fresh)
	if picture.Census.Gap() == nil {
		picture.around.Nodes, picture.around.NodesErr = witness.Nodes(ctx, snapshot.Fresh)
	}
	picture.Views = owners.NewViews(s.among(picture.around.Group), picture.PublicIPs, picture.Census)
	if picture.Census.Gap() == nil && picture.namesUnseenService() {
		picture.around = read.WithInterfaces(ctx, s.client, picture.around, s.Group, snapshot.Fresh)
		picture.outsider = picture.findOutsider(picture.around.Interfaces, picture.around.InterfacesErr)
	}
	for i, view := range picture.Views {
		picture.Views[i] = view.WithProof(picture.prove(view.LoadBalancer))
	}
	if !slices.ContainsFunc(picture.Views, hasAbandonedFrontend) {
		return picture, nil
	}
	outside, err := s.client.OutsideClaims(ctx, s.Group, snapshot.Shared)
	for i, view := range picture.Views {
		picture.Views[i] = view.Examined(outside, view.Proof)
	}
	return picture, err
}

// readGroup reads the load balancers and the public IPs. It leaves out a public IP that has vanished since its frontend was read.
func (s *Scope) readGroup(ctx context.Context) (*Picture, error) {
	lbs, err := s.loadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	listed, unlisted := s.client.GroupPublicIPs(ctx, s.Group, snapshot.Fresh)
	if unlisted != nil && !api.Forbidden(unlisted) {
		return nil, unlisted
	}
	others := slices.DeleteFunc(model.PublicIPIDs(lbs), func(id armid.ID) bool { return listed.Get(id) != nil })
	ips, err := s.client.PublicIPsByID(ctx, others, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	maps.Copy(ips, listed)
	return &Picture{Scope: s, PublicIPs: ips, around: owners.Surroundings{Group: lbs}, unlisted: unlisted}, nil
}

func (s *Scope) loadBalancers(ctx context.Context) ([]*model.LoadBalancer, error) {
	lbs, err := s.client.LoadBalancers(ctx, s.Group, snapshot.Fresh)
	if err != nil {
		return nil, api.Denied(err, refusal.At("azure"), "read", s.Group.ID(armid.LoadBalancerType, "*"))
	}
	// Pages that shift under a create or a delete can repeat an item.
	lbs = slices.SortedFunc(slices.Values(lbs), func(a, b *model.LoadBalancer) int { return strings.Compare(a.ID.Key(), b.ID.Key()) })
	return slices.CompactFunc(lbs, func(a, b *model.LoadBalancer) bool { return a.ID.Equal(b.ID) }), nil
}

// View returns the view of one of the scope's load balancers, or nil.
func (p *Picture) View(id armid.ID) *owners.View {
	return model.First(p.Views, func(view *owners.View) bool { return view.LoadBalancer.ID.Equal(id) })
}

// allocated returns, by name, the public IPs that the scope's controller made
// and would still delete. One that is retained has lost the tags for that.
func (p *Picture) allocated() []*model.PublicIP {
	return slices.DeleteFunc(p.madeByController(), func(ip *model.PublicIP) bool { return !ip.Managed() })
}

// madeByController returns, by name, the public IPs that the scope's controller made, with or without its tags.
func (p *Picture) madeByController() []*model.PublicIP {
	var ips []*model.PublicIP
	for _, key := range slices.Sorted(maps.Keys(p.PublicIPs)) {
		ip := p.PublicIPs[key]
		cluster, _, made := ip.MadeByController()
		if !made {
			continue
		}
		onOwnFrontend := p.View(ip.HeldBy().Parent()) != nil
		namedForScope := p.Scope.Cluster == "" || strings.EqualFold(cluster, p.Scope.Cluster)
		inGroup := ip.ID.Group.Equal(p.Scope.Group)
		if onOwnFrontend || inGroup && namedForScope {
			ips = append(ips, ip)
		}
	}
	return ips
}

// namesUnseenService reports whether anything is named after a Service that was not seen alive.
func (p *Picture) namesUnseenService() bool {
	return slices.ContainsFunc(p.Views, func(view *owners.View) bool { return owners.HasUnaccountedPart(view.LoadBalancer, p.Census) }) ||
		slices.ContainsFunc(p.allocated(), func(ip *model.PublicIP) bool { return !p.Census.Has(madeAddress(ip).Workload) })
}

func hasAbandonedFrontend(view *owners.View) bool {
	return slices.ContainsFunc(view.LoadBalancer.Parts(ownership.Frontend), view.Abandoned)
}
