package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Sweep removes orphans, each on a fresh proof: load balancers, target groups, then security groups with the rules that name them.
func (s Scope) Sweep(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	start, err := s.Holdings(ctx, witness, terms)
	if err != nil {
		return scope.Leftovers{}, err
	}
	if !start.Proof.Holds() {
		return start.Leftovers(), nil
	}
	run := &sweeping{client: s.client, witness: witness, start: start, stranded: map[string]bool{}, deleted: map[string]bool{}}
	var failures []error
	for _, orphan := range start.Leftovers().Orphans {
		if ctx.Err() == nil || errors.Join(failures...) == nil {
			failures = append(failures, run.remove(ctx, orphan))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return scope.Leftovers{}, err
	}
	return s.Leftovers(ctx, witness, terms)
}

// sweeping is the state of one Sweep. Which cluster answers was proved at its start.
type sweeping struct {
	client  *Client
	witness workload.Witness
	start   *Holdings
	// deleted are the IDs of the load balancers that it has deleted, and stranded those of what they used.
	deleted, stranded map[string]bool
	// unsettled holds a load balancer whose deletion got no clear answer, until a read shows it gone.
	unsettled *Holdings
}

func (run *sweeping) remove(ctx context.Context, orphan scope.Made) error {
	run.unsettled = nil
	return run.client.converge(ctx, orphan.String()+" to be removed", func(ctx context.Context) (*write, error) {
		h, err := run.reread(ctx, orphan)
		if isGone(err) || errors.Is(err, ErrNotFound) {
			if run.unsettled != nil {
				run.noteDeleted(run.unsettled)
			}
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		verdict, key := h.judge(), orphan.Entry().Key
		if !verdict.Removes(orphan.ID) {
			return nil, nil
		}
		next := &write{what: "remove " + orphan.String(), before: verdict.Entries, intent: verdict.Intent}
		next.after = slices.DeleteFunc(slices.Clone(verdict.Entries), func(e ownership.Entry) bool { return e.Key == key })
		if slices.ContainsFunc(next.after, func(e ownership.Entry) bool { return slices.Contains(e.Uses, key) }) {
			return nil, nil // What uses it had its turn, and could not be removed.
		}
		run.aim(next, h, orphan)
		return next, nil
	})
}

// reread reads one orphan and all that could claim it, and the cluster last.
func (run *sweeping) reread(ctx context.Context, orphan scope.Made) (*Holdings, error) {
	start := run.start
	h := &Holdings{Scope: start.Scope, terms: start.terms, interfaces: start.interfaces, protected: map[ARN]bool{}, stranded: run.stranded}
	var err error
	switch orphan.Kind {
	case ownership.LoadBalancer:
		err = run.rereadLoadBalancer(ctx, h, orphan.ID)
	case ownership.TargetGroup:
		err = run.rereadTargetGroup(ctx, h, orphan.ID)
	default:
		err = run.rereadSecurityGroups(ctx, h, orphan)
	}
	if err != nil {
		return nil, err
	}
	h.Census = run.witness.Census(ctx, snapshot.Fresh)
	h.Proof = start.Proof.Renew(h.Census)
	readBindings(ctx, run.witness, h)
	return h, nil
}

func (run *sweeping) rereadLoadBalancer(ctx context.Context, h *Holdings, id string) (err error) {
	c, arn := run.client, ARN(id)
	if arn.Name() == "" {
		h.LoadBalancers, err = c.describeClassics(ctx, h.Scope.VPCID, id)
		return err
	}
	lb, err := c.readParts(ctx, arn)
	if err != nil {
		return err
	}
	h.LoadBalancers = []LoadBalancer{lb}
	if h.protected[arn], err = c.isProtected(ctx, arn); err != nil {
		return err
	}
	h.TargetGroups, err = c.TargetGroupsIn(ctx, h.Scope.VPCID, GroupFilter{LoadBalancer: arn})
	return err
}

func (run *sweeping) rereadTargetGroup(ctx context.Context, h *Holdings, id string) (err error) {
	if h.TargetGroups, err = run.client.TargetGroupsIn(ctx, h.Scope.VPCID, GroupFilter{Group: ARN(id)}); err != nil {
		return err
	}
	for _, group := range h.TargetGroups {
		if slices.ContainsFunc(group.LoadBalancers, func(arn ARN) bool { return run.deleted[string(arn)] }) {
			return wait.Again(errors.New("AWS still shows it on the deleted load balancer"))
		}
	}
	return nil
}

// rereadSecurityGroups waits for the interfaces of deleted load balancers to let
// go of the group that the orphan is or names. Any other interface claims it.
func (run *sweeping) rereadSecurityGroups(ctx context.Context, h *Holdings, orphan scope.Made) (err error) {
	if h.securityGroups, err = run.client.describeSecurityGroups(ctx, h.Scope.VPCID); err != nil {
		return err
	}
	groupID := orphan.ID
	if _, reference, found := h.reference(orphan.ID); found {
		groupID = reference.source
	} else if orphan.Kind == ownership.Rule {
		return ErrNotFound
	}
	if used, err := run.usedByLoadBalancer(ctx, groupID); err != nil || used {
		return cmp.Or(err, ErrNotFound) // It is no orphan any longer, which the last look explains.
	}
	if h.members, err = run.client.InterfacesIn(ctx, h.Scope.VPCID, "group-id", groupID); err != nil || len(h.members) == 0 {
		return err
	}
	if !slices.ContainsFunc(h.members, func(nic Interface) bool { return !strings.HasPrefix(nic.Description, interfacePrefix) }) {
		return wait.Again(fmt.Errorf("AWS is still removing %s", h.members[0]))
	}
	return nil
}

// usedByLoadBalancer asks the load balancers themselves, since a new one has no interfaces yet.
func (run *sweeping) usedByLoadBalancer(ctx context.Context, groupID string) (bool, error) {
	all, err := run.client.AllLoadBalancers(ctx)
	if err != nil {
		return false, err
	}
	classics, err := run.client.describeClassics(ctx, run.start.Scope.VPCID)
	return slices.ContainsFunc(slices.Concat(all, classics), func(lb LoadBalancer) bool {
		return slices.Contains(lb.SecurityGroups, groupID) && !run.deleted[lb.ID()]
	}), err
}

func (h *Holdings) reference(id string) (securityGroup, resolvedReference, bool) {
	for holder, reference := range h.references() {
		if reference.id(holder) == id {
			return holder, reference, true
		}
	}
	return securityGroup{}, resolvedReference{}, false
}

// aim gives the write its request.
func (run *sweeping) aim(next *write, h *Holdings, orphan scope.Made) {
	switch orphan.Kind {
	case ownership.LoadBalancer:
		next.send = run.loadBalancerDeletion(h)
	case ownership.TargetGroup:
		next.lagCodes = []string{"ResourceInUse"}
		next.send = func(ctx context.Context, w Writers) error { return w.DeleteTargetGroup(ctx, ARN(orphan.ID)) }
	case ownership.Rule:
		holder, reference, _ := h.reference(orphan.ID)
		next.lagCodes = []string{"InvalidPermission.NotFound", "InvalidGroup.NotFound"}
		next.send = func(ctx context.Context, w Writers) error {
			return w.RevokeRule(ctx, holder.id, reference.groupReference)
		}
	default:
		next.lagCodes = []string{"DependencyViolation", "InvalidGroup.NotFound"}
		next.send = func(ctx context.Context, w Writers) error { return w.DeleteSecurityGroup(ctx, orphan.ID) }
	}
}

func (run *sweeping) loadBalancerDeletion(h *Holdings) func(context.Context, Writers) error {
	lb := h.LoadBalancers[0]
	return func(ctx context.Context, w Writers) error {
		err := w.DeleteLoadBalancer(ctx, lb)
		if err == nil {
			run.noteDeleted(h)
		} else if isTransient(err) {
			run.unsettled = h
		}
		return err
	}
}

// noteDeleted notes what the load balancer used, which nothing shows once it is gone.
func (run *sweeping) noteDeleted(h *Holdings) {
	lb := h.LoadBalancers[0]
	run.deleted[lb.ID()] = true
	for _, id := range lb.SecurityGroups {
		run.stranded[id] = true
	}
	for _, group := range h.TargetGroups {
		run.stranded[string(group.ARN)] = true
	}
}
