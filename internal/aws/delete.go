package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// defaultGraceTime is how long a destroy with no word from the cluster gives a
// controller to delete the load balancer of a Service that has just been deleted.
const defaultGraceTime = 10 * time.Second

// Removal is a request to destroy. Only its Prior is declared.
type Removal struct {
	Request
	// Force is for a cluster that is already gone. It yields to a Service seen alive, and to ignore rules.
	Force bool
}

// verdict is what a destroy makes of a load balancer.
type verdict struct {
	entries []ownership.Entry
	intent  ownership.Intent
	// kept says why the load balancer stays, or is nil if it goes.
	kept *ownership.Kept
}

// judgeRemoval applies the claim rule. Whoever made a listener, a Service may be
// behind it, so only force lets one go. Gone says that the controller's Service is
// proved or declared gone; bound are the live Services by target group.
func judgeRemoval(lb LoadBalancer, tenant tenancy, removal Removal, gone bool, bound map[ARN]service.Name) verdict {
	intent := removal.intent()
	intent.Listed, intent.Orphans = ownership.Set{}, ownership.Set{}
	entries := slices.DeleteFunc(tenant.entries(lb), func(entry ownership.Entry) bool {
		return entry.Key != selfKey && len(entry.Uses) == 0 // A tag or a security group never blocks a destroy.
	})
	for i := range entries {
		entry := &entries[i]
		entry.Abandoned, intent.Orphans[entry.Key] = gone, true
		if entry.Key.Kind != ownership.Listener || removal.Force {
			intent.Prior[entry.Key] = true
		}
	}
	for _, listener := range lb.Listeners {
		at := slices.IndexFunc(entries, func(e ownership.Entry) bool { return e.Key == listenerKey(listener.Port) })
		for _, group := range listener.TargetGroups {
			if name, alive := bound[group]; alive {
				entries[at].Builtin.Service = name
				entries[at].Claims = append(entries[at].Claims, ownership.Claim{Holder: "Service " + name.String(), Service: name})
			}
		}
	}

	judged := verdict{entries: entries, intent: intent}
	for _, kept := range ownership.Decide(entries, intent).Kept {
		if kept.Key == selfKey {
			judged.kept = &kept
		}
	}
	return judged
}

// letGo says that the load balancer is not Terraform's to delete, so that leaving it is success.
func (v verdict) letGo() bool { return v.kept != nil && v.kept.Owner != ownership.Terraform }

func (v verdict) refusal(lb LoadBalancer) error {
	return &refusal.Error{
		Summary: "Load balancer still in use",
		Detail:  fmt.Sprintf("Load balancer %q was not deleted, because %s.", lb.Name, v.kept.Why()),
		Cure: "Remove those first. If their cluster is already gone, apply force_destroy = true and destroy again. " +
			"To leave the load balancer in place, use a removed block with destroy = false.",
		Live: true,
	}
}

func (v verdict) warning(lb LoadBalancer, tenant tenancy, doubt error) refusal.Warning {
	warning := refusal.Warning{
		Summary: "Load balancer left in place",
		Detail:  fmt.Sprintf("Terraform lets go of load balancer %q without deleting it, because %s.", lb.Name, v.kept.Why()),
	}
	if tenant.held {
		warning.Detail = fmt.Sprintf("Terraform lets go of %s without deleting it.", lb.Describe())
		warning.Cure = "It is deleted with its Service, which frees its addresses. If that Service is gone already, lbfrontend_orphan_sweep removes it."
	}
	if doubt != nil {
		warning.Detail += fmt.Sprintf(" That nothing uses it could not be shown: %v.", doubt)
	}
	return warning
}

// hearing is what a destroy learns of a load balancer's users.
type hearing struct {
	verdict
	tenant tenancy
	// doubt is why a Service that was not seen is not taken for gone.
	doubt error
}

// hear reads the cluster after the cloud, so that a Service which made what was
// read cannot be missing from the census.
func (c *Client) hear(ctx context.Context, lb LoadBalancer, removal Removal, freshness snapshot.Freshness) (hearing, error) {
	lb, err := c.withBoundServices(ctx, lb, freshness)
	if err != nil {
		return hearing{}, err
	}
	var census service.Census
	if origin := lb.Origin(); !origin.IsZero() {
		census = removal.Cluster.Census(ctx, origin.Service, freshness)
	}
	heard := hearing{tenant: newTenancy(lb, census, removal.Prior.keys())}
	gone := removal.Force && heard.tenant.presence != service.Present
	if heard.tenant.held && !gone {
		switch heard.tenant.presence {
		case service.Absent:
			heard.doubt = c.ProveCluster(ctx, heard.tenant.origin.Cluster, lb.VPCID, census, removal.Cluster.Nodes)
			gone = heard.doubt == nil
		case service.Unknown:
			heard.doubt = census.Gap()
		case service.Present:
		}
	}
	var bound map[ARN]service.Name
	if len(lb.Listeners) > 0 && (gone || !heard.tenant.held) {
		var unlisted error
		if bound, unlisted = boundAndAlive(ctx, lb, removal.Cluster, freshness); unlisted != nil && gone && !removal.Force {
			gone, heard.doubt = false, fmt.Errorf("another Service may be bound to its target groups: %w", unlisted)
		}
	}
	heard.verdict = judgeRemoval(lb, heard.tenant, removal, gone, bound)
	return heard, nil
}

// boundAndAlive returns the live Services behind target groups. A binding's is known
// by its tag too, so that it counts where TargetGroupBindings cannot be listed, as the error then says.
func boundAndAlive(ctx context.Context, lb LoadBalancer, cluster Cluster, freshness snapshot.Freshness) (map[ARN]service.Name, error) {
	listed, unlisted := cluster.BoundServices(ctx)
	bound := map[ARN]service.Name{}
	maps.Copy(bound, listed)
	for _, listener := range lb.Listeners {
		name := listener.BoundService
		if _, known := bound[listener.bindingGroup()]; known || name.IsZero() {
			continue
		}
		if _, presence := cluster.Census(ctx, name, freshness).Lookup(name); presence == service.Present {
			bound[listener.bindingGroup()] = name
		}
	}
	return bound, unlisted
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
	heard, err := c.hear(ctx, lb, removal, snapshot.Shared)
	switch {
	case err != nil || heard.kept == nil:
		return nil, err
	case heard.letGo():
		return []refusal.Warning{heard.warning(lb, heard.tenant, heard.doubt)}, nil
	}
	return nil, heard.refusal(lb)
}

// Delete drops Terraform's claim. The load balancer goes if nothing else claims it,
// and then the call waits until its addresses are free. One that a controller
// holds stays, less the declared tags; one of Terraform's that is in use is refused.
func (c *Client) Delete(ctx context.Context, arn ARN, removal Removal) ([]refusal.Warning, error) {
	if _, successor := c.adopted.Load(arn); successor {
		return nil, nil
	}
	run := &deletion{client: c, arn: arn, removal: removal, started: time.Now()}
	for _, mapping := range removal.Prior.Mappings {
		run.allocationIDs = append(run.allocationIDs, mapping.AllocationID)
	}
	err := c.converge(ctx, fmt.Sprintf("load balancer %q to be deleted", arn.Name()), run.next)
	return run.warnings, err
}

// deletion is the state of one Delete between its rounds.
type deletion struct {
	client        *Client
	arn           ARN
	removal       Removal
	started       time.Time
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
	heard, err := run.client.hear(ctx, lb, run.removal, snapshot.Fresh)
	tenant := heard.tenant
	switch {
	case err != nil:
		return nil, err
	case tenant.service.Terminating:
		return nil, wait.Again(fmt.Errorf("its Service, %s, is terminating and held by the finalizers %q", tenant.service.Name, tenant.service.Finalizers))
	case heard.kept == nil:
		run.warnings = leftoverWarnings(lb)
		return deleteLoadBalancer(lb, heard.verdict), run.client.unchanged(ctx, lb)
	case !heard.letGo():
		return nil, heard.refusal(lb)
	case tenant.held && tenant.presence != service.Present && withinGrace(ctx, run.started, run.client.graceTime):
		return nil, wait.Again(errors.New("its controller may be about to delete it"))
	}
	run.warnings = []refusal.Warning{heard.warning(lb, tenant, heard.doubt)}
	return run.dropTags(lb, tenant), nil
}

// withinGrace says whether a controller still has time to act. It never lets that use up a short timeout.
func withinGrace(ctx context.Context, started time.Time, grace time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok {
		grace = min(grace, deadline.Sub(started)/4)
	}
	return time.Since(started) < grace
}

// dropTags removes the declared tags that nobody claims. Zones and security groups stay: the Service runs on them.
func (run *deletion) dropTags(lb LoadBalancer, tenant tenancy) *write {
	edit := editor{lb: lb, tenant: tenant, intent: run.removal.intent()}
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

func deleteLoadBalancer(lb LoadBalancer, judged verdict) *write {
	return &write{
		what:   fmt.Sprintf("delete load balancer %q", lb.Name),
		before: judged.entries,
		intent: judged.intent,
		send: func(ctx context.Context, w writers) error {
			_, err := w.elb.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerArn: lb.ARN.pointer()})
			switch {
			case hasCode(err, "OperationNotPermitted"):
				return &refusal.Error{
					Summary: "Load balancer is protected",
					Detail:  fmt.Sprintf("Load balancer %q has deletion protection, which the provider never turns off.", lb.Name),
					Cure:    "Set its attribute deletion_protection.enabled to false, and destroy again.",
				}
			case hasCode(err, "ResourceInUse"):
				return &refusal.Error{
					Summary: "Load balancer still in use",
					Detail:  fmt.Sprintf("Another AWS service uses load balancer %q, such as a VPC endpoint service or an API Gateway VPC link.", lb.Name),
					Cure:    "Remove that first.",
				}
			}
			return err
		},
	}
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
