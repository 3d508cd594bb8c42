package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Sweep removes orphans, each on a fresh proof: load balancers, target groups, then security groups with the rules that name them.
func (s Scope) Sweep(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	start, err := s.Picture(ctx, witness, terms)
	if err != nil {
		return scope.Leftovers{}, err
	}
	if !start.Proof.Holds() {
		return start.Leftovers(), nil
	}
	run := &sweeping{client: s.client, witness: witness, start: start, ofDeleted: map[string]bool{}, deleted: map[string]bool{}}
	var failures []error
	for _, orphan := range start.Leftovers().Orphans {
		if ctx.Err() == nil || errors.Join(failures...) == nil {
			failures = append(failures, run.remove(ctx, orphan))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return scope.Leftovers{}, err
	}
	left, err := s.Leftovers(ctx, witness, terms)
	left.ManualSteps = slices.CompactFunc(run.manualSteps, func(a, b refusal.Warning) bool { return a.Detail == b.Detail })
	return left, err
}

// sweeping is the state of one Sweep. Which cluster answers was proved at its start.
type sweeping struct {
	client  *api.Client
	witness workload.Witness
	start   *Picture
	// deleted are the IDs of the load balancers that it has deleted, and ofDeleted those of what they used.
	deleted, ofDeleted map[string]bool
	// maybeDeleted holds a load balancer whose deletion got no clear answer, until a read shows it gone.
	maybeDeleted *Picture
	manualSteps  []refusal.Warning
}

func (run *sweeping) remove(ctx context.Context, orphan scope.Made) error {
	run.maybeDeleted = nil
	return run.client.Converge(ctx, orphan.String()+" to be removed", func(ctx context.Context) (*model.Write, error) {
		picture, err := run.reread(ctx, orphan)
		if api.IsGone(err) || errors.Is(err, api.ErrNotFound) {
			if run.maybeDeleted != nil {
				run.noteDeleted(run.maybeDeleted)
			}
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		verdict, key := picture.judge(), orphan.Entry().Key
		if !verdict.Removes(orphan.ID) {
			return nil, nil
		}
		next := &model.Write{What: "remove " + orphan.String(), Before: verdict.Entries, Intent: verdict.Intent}
		next.After = slices.DeleteFunc(slices.Clone(verdict.Entries), func(e ownership.Entry) bool { return e.Key == key })
		if slices.ContainsFunc(next.After, func(e ownership.Entry) bool { return slices.Contains(e.Uses, key) }) {
			return nil, nil // The sweep already tried to remove what uses it, and could not.
		}
		run.setRequest(next, picture, orphan)
		return next, nil
	})
}

// reread reads one orphan and all that could claim it, and the cluster last.
func (run *sweeping) reread(ctx context.Context, orphan scope.Made) (*Picture, error) {
	start := run.start
	picture := &Picture{Scope: start.Scope, terms: start.terms, interfaces: start.interfaces, protected: map[model.ARN]bool{}, ofDeleted: run.ofDeleted}
	var err error
	switch orphan.Kind {
	case ownership.LoadBalancer:
		err = run.rereadLoadBalancer(ctx, picture, orphan.ID)
	case ownership.TargetGroup:
		err = run.rereadTargetGroup(ctx, picture, orphan.ID)
	default:
		err = run.rereadSecurityGroups(ctx, picture, orphan)
	}
	if err != nil {
		return nil, err
	}
	picture.Census = run.witness.Census(ctx, snapshot.Fresh, picture.otherKinds()...)
	picture.Proof = start.Proof.Renew(picture.Census)
	readBindings(ctx, run.witness, picture)
	return picture, nil
}

func (run *sweeping) rereadLoadBalancer(ctx context.Context, picture *Picture, id string) (err error) {
	client, arn := run.client, model.ARN(id)
	if arn.Name() == "" {
		picture.LoadBalancers, err = client.DescribeClassics(ctx, picture.Scope.VPCID, id)
		return err
	}
	lb, err := client.ReadParts(ctx, arn)
	if err != nil {
		return err
	}
	picture.LoadBalancers = []model.LoadBalancer{lb}
	if picture.protected[arn], err = client.IsProtected(ctx, arn); err != nil {
		return err
	}
	picture.TargetGroups, err = client.TargetGroupsIn(ctx, picture.Scope.VPCID, api.GroupFilter{LoadBalancer: arn})
	if err != nil || !lb.IsApplication() {
		return err
	}
	all, err := client.TargetGroupsIn(ctx, picture.Scope.VPCID, api.GroupFilter{})
	if err != nil {
		return err
	}
	return picture.readForwarders(ctx, client, all)
}

func (run *sweeping) rereadTargetGroup(ctx context.Context, picture *Picture, id string) (err error) {
	if picture.TargetGroups, err = run.client.TargetGroupsIn(ctx, picture.Scope.VPCID, api.GroupFilter{Group: model.ARN(id)}); err != nil {
		return err
	}
	for _, group := range picture.TargetGroups {
		if slices.ContainsFunc(group.LoadBalancers, func(arn model.ARN) bool { return run.deleted[string(arn)] }) {
			return wait.Again(errors.New("AWS still shows the target group on the deleted load balancer"))
		}
	}
	picture.bindings = run.readBindingsOf(ctx, id)
	return nil
}

// rereadSecurityGroups waits for the interfaces of deleted load balancers to leave
// the group that the orphan is or names. Any other interface claims it.
func (run *sweeping) rereadSecurityGroups(ctx context.Context, picture *Picture, orphan scope.Made) (err error) {
	if picture.securityGroups, err = run.client.DescribeSecurityGroups(ctx, picture.Scope.VPCID); err != nil {
		return err
	}
	if _, _, found := picture.nodeRule(orphan.ID); found {
		standing, err := run.client.LoadBalancersIn(ctx, picture.Scope.VPCID)
		picture.LoadBalancers = slices.DeleteFunc(standing, func(lb model.LoadBalancer) bool { return run.deleted[lb.ID()] })
		return err
	}
	groupID := orphan.ID
	if _, reference, found := picture.reference(orphan.ID); found {
		groupID = reference.Source
	} else if orphan.Kind == ownership.Rule {
		return api.ErrNotFound
	}
	if used, err := run.usedByLoadBalancer(ctx, groupID); err != nil || used {
		return cmp.Or(err, api.ErrNotFound) // It is no orphan any longer, which the last look explains.
	}
	if picture.members, err = run.client.InterfacesIn(ctx, picture.Scope.VPCID, "group-id", groupID); err != nil || len(picture.members) == 0 {
		return err
	}
	if !slices.ContainsFunc(picture.members, func(nic model.Interface) bool { return !strings.HasPrefix(nic.Description, model.InterfacePrefix) }) {
		return wait.Again(fmt.Errorf("AWS is still removing %s", picture.members[0]))
	}
	return nil
}

// usedByLoadBalancer asks the load balancers themselves, since a new one has no interfaces yet.
func (run *sweeping) usedByLoadBalancer(ctx context.Context, groupID string) (bool, error) {
	all, err := run.client.AllLoadBalancers(ctx)
	if err != nil {
		return false, err
	}
	classics, err := run.client.DescribeClassics(ctx, run.start.Scope.VPCID)
	return slices.ContainsFunc(slices.Concat(all, classics), func(lb model.LoadBalancer) bool {
		return slices.Contains(lb.SecurityGroups, groupID) && !run.deleted[lb.ID()]
	}), err
}

func (p *Picture) reference(id string) (model.SecurityGroup, resolvedReference, bool) {
	for holder, reference := range p.references() {
		if reference.ID(holder) == id {
			return holder, reference, true
		}
	}
	return model.SecurityGroup{}, resolvedReference{}, false
}

// setRequest gives the write its request.
func (run *sweeping) setRequest(next *model.Write, picture *Picture, orphan scope.Made) {
	switch orphan.Kind {
	case ownership.LoadBalancer:
		next.Send = run.loadBalancerDeletion(picture)
	case ownership.TargetGroup:
		next.LagCodes = []string{"ResourceInUse"}
		going := picture.addBindings(next, orphan.Workload)
		next.Send = func(ctx context.Context, w model.Writers) error {
			run.deleteBindings(ctx, orphan, going)
			return w.DeleteTargetGroup(ctx, model.ARN(orphan.ID))
		}
	case ownership.Rule:
		holder, rule, found := picture.nodeRule(orphan.ID)
		if !found {
			var reference resolvedReference
			holder, reference, _ = picture.reference(orphan.ID)
			rule = reference.GroupReference
		}
		next.LagCodes = []string{"InvalidPermission.NotFound", "InvalidGroup.NotFound"}
		next.Send = func(ctx context.Context, w model.Writers) error { return w.RevokeRule(ctx, holder.ID, rule) }
	default:
		next.LagCodes = []string{"DependencyViolation", "InvalidGroup.NotFound"}
		next.Send = func(ctx context.Context, w model.Writers) error { return w.DeleteSecurityGroup(ctx, orphan.ID) }
	}
}

func (run *sweeping) loadBalancerDeletion(picture *Picture) func(context.Context, model.Writers) error {
	lb := picture.LoadBalancers[0]
	return func(ctx context.Context, w model.Writers) error {
		err := w.DeleteLoadBalancer(ctx, lb)
		if err == nil {
			run.noteDeleted(picture)
		} else if api.Transient(err) {
			run.maybeDeleted = picture
		}
		return err
	}
}

// noteDeleted notes what the load balancer used, which nothing shows once it is gone.
func (run *sweeping) noteDeleted(picture *Picture) {
	lb := picture.LoadBalancers[0]
	run.deleted[lb.ID()] = true
	for _, id := range lb.SecurityGroups {
		run.ofDeleted[id] = true
	}
	for _, group := range picture.TargetGroups {
		run.ofDeleted[string(group.ARN)] = true
	}
}
