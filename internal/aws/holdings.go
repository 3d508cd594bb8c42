package aws

import (
	"context"
	"fmt"
	"net/netip"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Holdings is all that load balancing has in a VPC, whoever's it is, with the
// cluster's Services as they were just afterwards. Its methods are pure.
type Holdings struct {
	Scope ClusterInVPC
	// LoadBalancers are of every type. Only Classic ones and orphans have their listeners.
	LoadBalancers []LoadBalancer
	TargetGroups  []TargetGroup
	Census        workload.Census
	Proof         scope.Proof

	terms          scope.Terms
	securityGroups []securityGroup
	// interfaces are the load balancers', by their description.
	interfaces map[string][]Interface

	// The rest is read only for what may be an orphan.
	members   []Interface
	protected map[ARN]bool
	bound     map[string]workload.Name
	// stranded are the IDs of what belonged to an orphan that this run has deleted.
	stranded map[string]bool
}

// Holdings reads the scope, and proves what it can on the terms given. Its requests
// grow with the pages of each list, and by two for each orphaned load balancer.
func (s Scope) Holdings(ctx context.Context, witness workload.Witness, terms scope.Terms) (*Holdings, error) {
	h, err := s.readVPC(ctx)
	if err != nil {
		return nil, err
	}
	// The Services are listed after every read of what is judged by them.
	h.terms, h.Census = terms, witness.Census(ctx, snapshot.Fresh)
	h.Proof = terms.Prove(h.Census, func() scope.Evidence {
		return Evidence(ctx, s.client, witness, s.ClusterInVPC, h.LoadBalancers, h.Census)
	})
	return h, s.readClaims(ctx, witness, h)
}

func (s Scope) readVPC(ctx context.Context) (*Holdings, error) {
	h := &Holdings{Scope: s.ClusterInVPC, protected: map[ARN]bool{}, interfaces: map[string][]Interface{}}
	var classics []LoadBalancer
	var reads errgroup.Group
	reads.Go(func() (err error) {
		h.LoadBalancers, err = s.client.LoadBalancersIn(ctx, s.VPCID)
		return err
	})
	reads.Go(func() (err error) {
		classics, err = s.client.describeClassics(ctx, s.VPCID)
		return err
	})
	reads.Go(func() (err error) {
		h.TargetGroups, err = s.client.TargetGroupsIn(ctx, s.VPCID, GroupFilter{})
		return err
	})
	reads.Go(func() (err error) {
		h.securityGroups, err = s.client.describeSecurityGroups(ctx, s.VPCID)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	h.LoadBalancers = append(h.LoadBalancers, classics...)

	// Interfaces outlive their load balancer, so they are read after it.
	interfaces, err := s.client.InterfacesIn(ctx, s.VPCID, "description", interfacePrefix+"*")
	for _, nic := range interfaces {
		h.interfaces[nic.Description] = append(h.interfaces[nic.Description], nic)
	}
	return h, err
}

// readClaims reads what else could need the things whose workload is gone. It drops a load balancer that has vanished.
func (s Scope) readClaims(ctx context.Context, witness workload.Witness, h *Holdings) error {
	gone := h.abandoned()
	if len(gone) == 0 {
		return nil
	}
	var remaining []LoadBalancer
	for _, lb := range h.LoadBalancers {
		var err error
		if gone[lb.ID()] && lb.Type != typeClassic {
			if lb.Listeners, err = s.client.describeListeners(ctx, lb.ARN); err == nil {
				h.protected[lb.ARN], err = s.client.isProtected(ctx, lb.ARN)
			}
		}
		if err == nil {
			remaining = append(remaining, lb)
		} else if !isGone(err) {
			return err
		}
	}
	h.LoadBalancers = remaining

	var groupIDs []string
	for _, group := range h.securityGroups {
		if gone[group.id] {
			groupIDs = append(groupIDs, group.id)
		}
	}
	var err error
	h.members, err = s.client.InterfacesIn(ctx, s.VPCID, "group-id", groupIDs...)
	readBindings(ctx, witness, h)
	return err
}

// readBindings asks which target groups living Services are bound to. A dead
// Service's may be: that is how its load balancer is handed on.
func readBindings(ctx context.Context, witness workload.Witness, h *Holdings) {
	if !h.Proof.Holds() || h.Proof.ClusterDeleted() || len(h.TargetGroups) == 0 {
		return
	}
	var err error
	if h.bound, err = witness.BoundServices(ctx); err != nil {
		h.Proof = scope.Unproved(fmt.Errorf("a living Service may be bound to what a dead one left: %w", err))
	}
}

// Addresses returns those that the load balancer answers on, whether fixed or chosen by AWS.
func (h *Holdings) Addresses(lb LoadBalancer) []netip.Addr {
	addresses := lb.Zones.Addresses()
	for _, nic := range h.interfaces[lb.interfaceDescription()] {
		if _, mapped := lb.Zones[nic.SubnetID]; mapped {
			addresses = append(addresses, nic.served(lb.Scheme).Addresses()...)
		}
	}
	return address.Sorted(addresses)
}

// Entry describes the load balancer itself, with the verdict of the built-in rules.
// A loan that has no listener yet is still Terraform's.
func (h *Holdings) Entry(lb LoadBalancer) ownership.Entry {
	entry := lb.Entries(h.Census)[0]
	entry.Addresses = h.Addresses(lb)
	return entry
}
