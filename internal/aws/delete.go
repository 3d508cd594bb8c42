package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Removal is a request to destroy. Only its Prior is declared.
type Removal struct {
	Request
	// Force is force_destroy.
	Force bool
}

// verdict is what a destroy makes of a load balancer.
type verdict struct {
	tenant tenancy
	whole  ownership.Entry
	intent ownership.Intent
	// doubt is why a workload that was not seen does not count as gone.
	doubt error
}

// kept says why the load balancer stays, if it does.
func (v verdict) kept() (ownership.Kept, bool) {
	return ownership.Decide([]ownership.Entry{v.whole}, v.intent).Keeps(selfKey)
}

// judge describes the load balancer for the one rule on deleting a whole object. Bound are the live Services by target group.
func (r Removal) judge(lb LoadBalancer, census workload.Census, proof scope.Proof, bound map[string]workload.Name) verdict {
	v := verdict{tenant: newTenancy(lb, census, r.Prior.keys()), intent: r.intent()}
	v.intent.Orphans, v.intent.Forced = ownership.SetOf(selfKey), r.Force && proof.Holds()
	// On a load balancer that no controller holds, nothing names the workload behind a listener.
	gone := v.intent.Forced
	if v.tenant.held {
		gone = proof.Gone(lb.Workload())
	}
	v.whole = v.tenant.whole(lb, gone, bound)
	if unseen := v.tenant.held && v.tenant.presence != workload.Present; unseen && !gone || r.Force {
		v.doubt = proof.Doubt()
	}
	if v.tenant.held && v.tenant.presence == workload.Unknown && !gone {
		v.doubt = cmp.Or(v.doubt, census.GapOf(lb.Workload().Kind))
	}
	// The controller may take twenty minutes to see a loan, so its Service may wait without a sign in AWS.
	if loan, lent := lb.Loan(); lent && proof.MayHide(census) {
		v.whole.Claims = []ownership.Claim{{Holder: fmt.Sprintf("Service %s, if it exists (the cluster could not be asked: %v)", loan.Service, census.Gap())}}
	}
	return v
}

// examine reads the cluster after the cloud, so that a workload which made what was read cannot be missing from the census.
func examine(ctx context.Context, client *Client, lb LoadBalancer, removal Removal, freshness snapshot.Freshness) (verdict, error) {
	lb, err := client.withBoundServices(ctx, lb, freshness)
	if err != nil {
		return verdict{}, err
	}
	var census workload.Census
	if removal.Force || !lb.Origin().IsZero() {
		census = censusFor(ctx, removal.Witness, lb.Workload(), freshness)
	}
	var proved scope.Proof
	switch {
	case removal.Force:
		proved = scope.Forced(census)
	case !lb.Origin().IsZero() && !census.Has(lb.Workload()):
		proved = ProveFor(ctx, client, removal.Witness, lb, census)
	}
	var bound map[string]workload.Name
	if len(lb.Listeners) > 0 && proved.Holds() && !proved.ClusterDeleted() {
		if bound, err = boundServices(ctx, removal.Witness, lb, census); err != nil {
			proved = scope.Unproved(fmt.Errorf("another Service may be bound to its target groups: %w", err))
		}
	}
	return removal.judge(lb, census, proved, bound), nil
}

// boundServices returns the live Services by target group. A binding's is known by its tag too, in case its TargetGroupBinding is missing.
func boundServices(ctx context.Context, witness workload.Witness, lb LoadBalancer, census workload.Census) (map[string]workload.Name, error) {
	listed, err := witness.BoundServices(ctx)
	bound := map[string]workload.Name{}
	for _, listener := range lb.Listeners {
		if census.Has(workload.ServiceRef(listener.BoundService)) {
			bound[string(listener.bindingGroup())] = listener.BoundService
		}
	}
	maps.Copy(bound, listed)
	return bound, err
}

// CheckDelete says what Delete would do about the load balancer's users now. It
// passes over bindings' listeners, which the same run usually removes first.
func (c *Client) CheckDelete(ctx context.Context, arn ARN, removal Removal) ([]refusal.Warning, error) {
	lb, err := c.LoadBalancer(ctx, Reference{ARN: arn}, snapshot.Shared)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lb.Listeners = slices.DeleteFunc(slices.Clone(lb.Listeners), func(l Listener) bool { return l.bindingGroup() != "" })
	judged, err := examine(ctx, c, lb, removal, snapshot.Shared)
	if kept, stays := judged.kept(); err == nil && stays {
		return kept.Explain(judged.doubt)
	}
	return nil, err
}

// Delete drops Terraform's claim. The load balancer goes if nothing else claims it,
// and then the call waits until its addresses are free. One that a controller
// holds stays, less the declared tags; one of Terraform's that is in use is refused.
func (w *Writer) Delete(ctx context.Context, arn ARN, removal Removal) ([]refusal.Warning, error) {
	if _, successor := w.adopted.Load(arn); successor {
		return nil, nil
	}
	run := &deletion{client: w.Client, graceTime: w.GraceTime, arn: arn, removal: removal, started: time.Now()}
	for _, mapping := range removal.Prior.Mappings {
		run.allocationIDs = append(run.allocationIDs, mapping.AllocationID)
	}
	err := w.converge(ctx, fmt.Sprintf("load balancer %q to be deleted", arn.Name()), run.next)
	return run.warnings, err
}

// deletion is the state of one Delete between its rounds.
type deletion struct {
	client        *Client
	arn           ARN
	removal       Removal
	started       time.Time
	graceTime     time.Duration
	allocationIDs []string
	warnings      []refusal.Warning
}

func (run *deletion) next(ctx context.Context) (*write, error) {
	lb, err := run.client.readLoadBalancer(ctx, run.arn)
	if errors.Is(err, ErrNotFound) {
		return nil, run.client.checkReleased(ctx, LoadBalancer{ARN: run.arn}, run.allocationIDs)
	}
	if err != nil {
		return nil, err
	}
	judged, err := examine(ctx, run.client, lb, run.removal, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	tenant := judged.tenant
	if object := tenant.object; object.Terminating {
		return nil, wait.Again(fmt.Errorf("its %s is terminating and held by the finalizers %q", object.Ref, object.Finalizers))
	}
	kept, stays := judged.kept()
	if !stays {
		run.warnings = leftoverWarnings(lb)
		return &write{
			what:   fmt.Sprintf("delete load balancer %q", lb.Name),
			before: []ownership.Entry{judged.whole}, intent: judged.intent,
			send: func(ctx context.Context, w Writers) error { return w.DeleteLoadBalancer(ctx, lb) },
		}, run.client.unchanged(ctx, lb)
	}
	if run.warnings, err = kept.Explain(judged.doubt); err != nil {
		return nil, err
	}
	if tenant.held && tenant.presence != workload.Present && withinGrace(ctx, run.started, run.graceTime) {
		run.warnings = nil
		return nil, wait.Again(errors.New("its controller may be about to delete it"))
	}
	return run.dropTags(lb, tenant), nil
}

// dropTags removes the declared tags that nobody claims. Zones and security groups stay: the Service runs on them.
func (run *deletion) dropTags(lb LoadBalancer, tenant tenancy) *write {
	edit := editor{lb: lb, tenant: tenant, intent: run.removal.intent()}
	edit.intent.Listed = nil // They would have gone with the load balancer, and that stays.
	edit.intent.Prior[tagKey(tagMark)] = true
	var keys []string
	for _, entry := range ownership.Decide(tenant.entries(lb), edit.intent).Remove {
		if entry.Key.Kind == ownership.Tag {
			keys = append(keys, entry.Name)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return &edit.removeTags(keys).write
}

// leftoverWarnings name the target groups that outlive the listeners of a deleted load balancer.
func leftoverWarnings(lb LoadBalancer) []refusal.Warning {
	var names []string
	for _, listener := range lb.Listeners {
		for _, group := range listener.TargetGroups {
			names = append(names, group.Name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Target groups left in place",
		Detail:  fmt.Sprintf("The listeners of load balancer %q go with it. Their target groups stay: %s.", lb.Name, strings.Join(names, ", ")),
		Cure:    "lbfrontend_orphan_sweep removes those that a controller made.",
	}}
}
