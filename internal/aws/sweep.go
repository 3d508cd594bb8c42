package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Sweep removes those of the things that the sweep covers which are still orphans,
// each on a fresh proof: load balancers, target groups, then security groups with
// the rules that name them. It returns what is left of them.
func (c *Client) Sweep(ctx context.Context, scope Scope, sweep ownership.Sweep, cluster Cluster) (ownership.Leftovers, error) {
	start, err := c.Holdings(ctx, scope, sweep, cluster)
	if err != nil || start.Doubt != nil {
		return leftoversOf(start, err)
	}
	run := &sweeping{client: c, cluster: cluster, start: start, bereft: map[string]bool{}, deleted: map[string]bool{}}
	var failures []error
	for _, orphan := range start.Leftovers().Orphans {
		if ctx.Err() == nil || errors.Join(failures...) == nil {
			failures = append(failures, run.remove(ctx, orphan))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return ownership.Leftovers{}, err
	}
	return leftoversOf(c.Holdings(ctx, scope, sweep, cluster))
}

func leftoversOf(h *Holdings, err error) (ownership.Leftovers, error) {
	if err != nil {
		return ownership.Leftovers{}, err
	}
	return h.Leftovers(), nil
}

// sweeping is the state of one Sweep. Which cluster answers was proved at its start.
type sweeping struct {
	client  *Client
	cluster Cluster
	start   *Holdings
	// deleted are the IDs of the load balancers that it has deleted, and bereft those of what they used.
	deleted, bereft map[string]bool
	// unsettled holds a load balancer whose deletion got no clear answer, until a read shows it gone.
	unsettled *Holdings
}

func (run *sweeping) remove(ctx context.Context, orphan ownership.Made) error {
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
		judged := h.judgeSweep()
		if !slices.ContainsFunc(judged.Orphans, func(m ownership.Made) bool { return m.ID == orphan.ID }) {
			return nil, nil
		}
		next := &write{what: "remove " + orphan.String(), before: judged.entries, intent: judged.intent}
		next.after = slices.DeleteFunc(slices.Clone(judged.entries), func(e ownership.Entry) bool { return e.Key.ID == orphan.ID })
		key := ownership.Key{Kind: orphan.Kind, ID: orphan.ID}
		if slices.ContainsFunc(next.after, func(e ownership.Entry) bool { return slices.Contains(e.Uses, key) }) {
			return nil, nil // What uses it had its turn, and could not be removed.
		}
		run.aim(next, h, orphan)
		return next, nil
	})
}

// reread reads one orphan and all that could claim it, and the cluster last.
func (run *sweeping) reread(ctx context.Context, orphan ownership.Made) (*Holdings, error) {
	start := run.start
	h := &Holdings{Scope: start.Scope, sweep: start.sweep, interfaces: start.interfaces, protected: map[ARN]bool{}, bereft: run.bereft}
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
	if h.hear(ctx, run.cluster); start.assumed && !h.assumed {
		h.Doubt = errors.New("the cluster answers after all")
	}
	h.hearBindings(ctx, run.cluster)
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
	return c.readTargetGroups(ctx, h, &elb.DescribeTargetGroupsInput{LoadBalancerArn: &id})
}

func (run *sweeping) rereadTargetGroup(ctx context.Context, h *Holdings, id string) error {
	if err := run.client.readTargetGroups(ctx, h, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{id}}); err != nil {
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
func (run *sweeping) rereadSecurityGroups(ctx context.Context, h *Holdings, orphan ownership.Made) (err error) {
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
	if h.members, err = run.client.describeAttached(ctx, h.Scope.VPCID, "group-id", groupID); err != nil || len(h.members) == 0 {
		return err
	}
	if !slices.ContainsFunc(h.members, func(nic attachedInterface) bool { return !strings.HasPrefix(nic.Description, interfacePrefix) }) {
		return wait.Again(fmt.Errorf("AWS is still removing %s", h.members[0].Interface))
	}
	return nil
}

// usedByLoadBalancer asks the load balancers themselves, since a new one has no interfaces yet.
func (run *sweeping) usedByLoadBalancer(ctx context.Context, groupID string) (bool, error) {
	all, err := run.client.describeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{PageSize: sdk.Int32(pageSize)})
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
func (run *sweeping) aim(next *write, h *Holdings, orphan ownership.Made) {
	switch orphan.Kind {
	case ownership.LoadBalancer:
		next.send = run.loadBalancerDeletion(h)
	case ownership.TargetGroup:
		next.lagCodes = []string{"ResourceInUse"}
		next.send = func(ctx context.Context, w writers) error {
			_, err := w.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: &orphan.ID})
			return err
		}
	case ownership.Rule:
		holder, reference, _ := h.reference(orphan.ID)
		next.lagCodes = []string{"InvalidPermission.NotFound", "InvalidGroup.NotFound"}
		next.send = func(ctx context.Context, w writers) error {
			_, err := w.ec2.RevokeSecurityGroupIngress(ctx,
				&ec2.RevokeSecurityGroupIngressInput{GroupId: &holder.id, IpPermissions: []ec2types.IpPermission{reference.permission}})
			return err
		}
	default:
		next.lagCodes = []string{"DependencyViolation", "InvalidGroup.NotFound"}
		next.send = func(ctx context.Context, w writers) error {
			_, err := w.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &orphan.ID})
			return err
		}
	}
}

func (run *sweeping) loadBalancerDeletion(h *Holdings) func(context.Context, writers) error {
	lb := h.LoadBalancers[0]
	return func(ctx context.Context, w writers) (err error) {
		if lb.Type == typeClassic {
			_, err = w.classic.DeleteLoadBalancer(ctx, &classic.DeleteLoadBalancerInput{LoadBalancerName: &lb.Name})
		} else {
			err = deleteLoadBalancer(lb, verdict{}).send(ctx, w)
		}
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
		run.bereft[id] = true
	}
	for _, group := range h.TargetGroups {
		run.bereft[string(group.ARN)] = true
	}
}
