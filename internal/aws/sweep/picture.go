package sweep

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/evidence"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Picture is all that load balancing has in a VPC, whoever's it is, with the
// cluster's workloads as they were just afterwards. Its methods are pure.
type Picture struct {
	Scope model.ClusterInVPC
	// LoadBalancers are of every type. Only Classic ones and orphans have their listeners.
	LoadBalancers []model.LoadBalancer
	TargetGroups  []model.TargetGroup
	Census        workload.Census
	Proof         scope.Proof

	terms          scope.Terms
	securityGroups []model.SecurityGroup
	// interfaces are the load balancers', by their description.
	interfaces map[string][]model.Interface

	// The rest is read only for what may be an orphan.
	members   []model.Interface
	protected map[model.ARN]bool
	bound     map[string]workload.Name
	// forwarders are the target groups that forward to an Application Load Balancer, by its ARN.
	forwarders map[string][]model.TargetGroup
	// bindings are read only for a target group that is about to be deleted.
	bindings groupBindings
	// ofDeleted are the IDs of what belonged to an orphan that this run has deleted.
	ofDeleted map[string]bool
}

// Picture reads the scope, and proves what it can on the terms given. Its requests
// grow with the pages of each list, and by two for each orphaned load balancer.
func (s Scope) Picture(ctx context.Context, witness workload.Witness, terms scope.Terms) (*Picture, error) {
	picture, err := s.readVPC(ctx)
	if err != nil {
		return nil, err
	}
	// The workloads are listed after every read of what is judged by them.
	picture.terms = terms
	picture.Census = witness.Census(ctx, snapshot.Fresh, picture.otherKinds()...)
	picture.Proof = terms.Prove(picture.Census, func() scope.Evidence {
		return evidence.Of(ctx, s.client, witness, s.ClusterInVPC, picture.LoadBalancers, picture.Census)
	})
	return picture, s.readClaims(ctx, witness, picture)
}

func (s Scope) readVPC(ctx context.Context) (*Picture, error) {
	picture := &Picture{Scope: s.ClusterInVPC, protected: map[model.ARN]bool{}, interfaces: map[string][]model.Interface{}}
	var classics []model.LoadBalancer
	var reads errgroup.Group
	reads.Go(func() (err error) {
		picture.LoadBalancers, err = s.client.LoadBalancersIn(ctx, s.VPCID)
		return err
	})
	reads.Go(func() (err error) {
		classics, err = s.client.DescribeClassics(ctx, s.VPCID)
		return err
	})
	reads.Go(func() (err error) {
		picture.TargetGroups, err = s.client.TargetGroupsIn(ctx, s.VPCID, api.GroupFilter{})
		return err
	})
	reads.Go(func() (err error) {
		picture.securityGroups, err = s.client.DescribeSecurityGroups(ctx, s.VPCID)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	picture.LoadBalancers = append(picture.LoadBalancers, classics...)

	// Interfaces outlive their load balancer, so they are read after it.
	interfaces, err := s.client.InterfacesIn(ctx, s.VPCID, "description", model.InterfacePrefix+"*")
	for _, nic := range interfaces {
		picture.interfaces[nic.Description] = append(picture.interfaces[nic.Description], nic)
	}
	return picture, err
}

// readClaims reads what else could need the things whose workload is gone. It drops a load balancer that has vanished.
func (s Scope) readClaims(ctx context.Context, witness workload.Witness, picture *Picture) error {
	gone := picture.abandoned()
	if len(gone) == 0 {
		return nil
	}
	var remaining []model.LoadBalancer
	for _, lb := range picture.LoadBalancers {
		var err error
		if gone[lb.ID()] && lb.Type != model.TypeClassic {
			if lb.Listeners, err = s.client.DescribeListeners(ctx, lb.ARN); err == nil {
				picture.protected[lb.ARN], err = s.client.IsProtected(ctx, lb.ARN)
			}
		}
		if err == nil {
			remaining = append(remaining, lb)
		} else if !api.IsGone(err) {
			return err
		}
	}
	picture.LoadBalancers = remaining

	if slices.ContainsFunc(remaining, func(lb model.LoadBalancer) bool { return gone[lb.ID()] && lb.IsApplication() }) {
		if err := picture.readForwarders(ctx, s.client, picture.TargetGroups); err != nil {
			return err
		}
	}

	var groupIDs []string
	for _, group := range picture.securityGroups {
		if gone[group.ID] {
			groupIDs = append(groupIDs, group.ID)
		}
	}
	var err error
	picture.members, err = s.client.InterfacesIn(ctx, s.VPCID, "group-id", groupIDs...)
	readBindings(ctx, witness, picture)
	return err
}

// readBindings asks which target groups living Services are bound to. That may be a deleted
// Service's target group: this is how its load balancer passes to another Service.
func readBindings(ctx context.Context, witness workload.Witness, picture *Picture) {
	if !picture.Proof.Holds() || picture.Proof.ClusterDeleted() || len(picture.TargetGroups) == 0 {
		return
	}
	var err error
	if picture.bound, err = witness.BoundServices(ctx); err != nil {
		picture.Proof = scope.Unproved(fmt.Errorf("the TargetGroupBindings could not be listed, and a Service may be bound to any target group: %w", err))
	}
}

// Addresses returns those that the load balancer answers on, whether fixed or chosen by AWS.
func (p *Picture) Addresses(lb model.LoadBalancer) []netip.Addr {
	addresses := lb.Zones.Addresses()
	for _, nic := range p.interfaces[lb.InterfaceDescription()] {
		if _, mapped := lb.Zones[nic.SubnetID]; mapped {
			addresses = append(addresses, nic.Served(lb.Scheme).Addresses()...)
		}
	}
	return address.Sorted(addresses)
}

// Entry describes the load balancer itself, with the verdict of the built-in rules.
// A loan that has no listener yet is still Terraform's.
func (p *Picture) Entry(lb model.LoadBalancer) ownership.Entry {
	entry := owners.Entries(lb, p.Census)[0]
	entry.Addresses = p.Addresses(lb)
	return entry
}
