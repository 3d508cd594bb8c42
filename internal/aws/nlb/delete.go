package nlb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/evidence"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Removal is a request to destroy. Only its Prior is declared.
type Removal struct {
	edit.Request
	// Force is force_destroy.
	Force bool
}

// verdict is what a destroy makes of a load balancer.
type verdict struct {
	hold   owners.Hold
	whole  ownership.Entry
	intent ownership.Intent
	// doubt is why a workload that was not seen does not count as gone.
	doubt error
}

// kept says why the load balancer stays, if it does.
func (v verdict) kept() (ownership.Kept, bool) {
	return ownership.Decide([]ownership.Entry{v.whole}, v.intent).Keeps(owners.SelfKey)
}

// judge describes the load balancer for the one rule on deleting a whole object. Bound are the live Services by target group.
func (r Removal) judge(lb model.LoadBalancer, census workload.Census, proof scope.Proof, bound map[string]workload.Name) verdict {
	v := verdict{hold: owners.NewHold(lb, census, r.Prior.Keys()), intent: r.Intent()}
	v.intent.Orphans, v.intent.Forced = ownership.SetOf(owners.SelfKey), r.Force && proof.Holds()
	// On a load balancer that no controller holds, nothing names the workload behind a listener.
	gone := v.intent.Forced
	if v.hold.Held {
		gone = proof.Gone(lb.Workload())
	}
	v.whole = v.hold.Whole(lb, gone, bound)
	if unseen := v.hold.Held && v.hold.Presence != workload.Present; unseen && !gone || r.Force {
		v.doubt = proof.Doubt()
	}
	if v.hold.Held && v.hold.Presence == workload.Unknown && !gone {
		v.doubt = cmp.Or(v.doubt, census.GapOf(lb.Workload().Kind))
	}
	// The controller may take twenty minutes to see a loan, so its Service may wait without a sign in AWS.
	if loan, lent := lb.Loan(); lent && proof.MayHide(census) {
		v.whole.Claims = []ownership.Claim{{Holder: fmt.Sprintf("Service %s, if it exists (the cluster could not be asked: %v)", loan.Service, census.Gap())}}
	}
	return v
}

// examine reads the cluster after the cloud, so that a workload which made what was read cannot be missing from the census.
func examine(ctx context.Context, client *api.Client, lb model.LoadBalancer, removal Removal, freshness snapshot.Freshness) (verdict, error) {
	lb, err := client.WithBoundServices(ctx, lb, freshness)
	if err != nil {
		return verdict{}, err
	}
	var census workload.Census
	if removal.Force || !lb.Origin().IsZero() {
		census = evidence.CensusFor(ctx, removal.Witness, lb.Workload(), freshness)
	}
	var proved scope.Proof
	switch {
	case removal.Force:
		proved = scope.Forced(census, func() (string, error) { return evidence.LivingMachineBehind(ctx, client, lb) })
	case !lb.Origin().IsZero() && !census.Has(lb.Workload()):
		proved = evidence.ProveFor(ctx, client, removal.Witness, lb, census)
	}
	var bound map[string]workload.Name
	if len(lb.Listeners) > 0 && proved.Holds() && !proved.ClusterDeleted() {
		if lb, err = client.WithRules(ctx, lb); err != nil {
			return verdict{}, err
		}
		if bound, err = boundServices(ctx, removal.Witness, lb, census); err != nil {
			proved = scope.Unproved(fmt.Errorf("another Service may be bound to its target groups: %w", err))
		}
	}
	return removal.judge(lb, census, proved, bound), nil
}

// boundServices returns the live Services by target group. A binding's is known by its tag too, in case its TargetGroupBinding is missing.
func boundServices(ctx context.Context, witness workload.Witness, lb model.LoadBalancer, census workload.Census) (map[string]workload.Name, error) {
	listed, err := witness.BoundServices(ctx)
	bound := map[string]workload.Name{}
	for _, listener := range lb.Listeners {
		if census.Has(workload.ServiceRef(listener.BoundService)) {
			bound[string(listener.BindingGroup())] = listener.BoundService
		}
	}
	maps.Copy(bound, listed)
	return bound, err
}

// CheckDelete says what Delete would do about the load balancer's users now. It
// skips bindings' listeners, which the same run usually removes first.
func CheckDelete(ctx context.Context, client *api.Client, arn model.ARN, removal Removal) ([]refusal.Warning, error) {
	lb, err := client.LoadBalancer(ctx, model.Reference{ARN: arn}, snapshot.Shared)
	if errors.Is(err, api.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lb.Listeners = slices.DeleteFunc(slices.Clone(lb.Listeners), func(l model.Listener) bool { return l.BindingGroup() != "" })
	judged, err := examine(ctx, client, lb, removal, snapshot.Shared)
	if err != nil {
		return nil, err
	}
	if kept, stays := judged.kept(); stays {
		warnings, err := kept.Explain(judged.doubt)
		return append(warnings, protectionWarnings(lb, judged.hold, removal.Prior)...), err
	}
	// This one stops the plan. No step of the run can turn the protection off, and the bindings would be destroyed for nothing.
	if removal.Prior.Attributes.Protect() {
		return nil, lb.ProtectedError()
	}
	return nil, nil
}

// protectionWarnings is no refusal, since a resource may stop managing a load balancer whose Service lives on.
func protectionWarnings(lb model.LoadBalancer, hold owners.Hold, declared edit.Spec) []refusal.Warning {
	if !hold.Held || !declared.Attributes.Protect() {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The load balancer stays protected",
		Detail: fmt.Sprintf("Load balancer %q keeps its deletion protection, so its controller cannot delete it. If this run also deletes its %s, that deletion never finishes.",
			lb.Name, hold.Origin.Workload),
		Cure: fmt.Sprintf("To delete both, first set the attribute %s to false, and apply.", model.AttributeProtection),
	}}
}

// Delete drops Terraform's claim. The load balancer goes if nothing else claims it,
// and then the call waits until its addresses are free. One that a controller
// holds stays, less the declared tags; one of Terraform's that is in use is refused.
func (w *Writer) Delete(ctx context.Context, arn model.ARN, removal Removal) ([]refusal.Warning, error) {
	if _, successor := w.adopted.Load(arn); successor {
		return nil, nil
	}
	run := &deletion{client: w.Client, graceTime: w.GraceTime, arn: arn, removal: removal, started: time.Now()}
	for _, mapping := range removal.Prior.Mappings {
		run.allocationIDs = append(run.allocationIDs, mapping.AllocationID)
	}
	err := w.Converge(ctx, fmt.Sprintf("load balancer %q to be deleted", arn.Name()), run.next)
	return run.warnings, err
}

// deletion is the state of one Delete between its rounds.
type deletion struct {
	client        *api.Client
	arn           model.ARN
	removal       Removal
	started       time.Time
	graceTime     time.Duration
	allocationIDs []string
	warnings      []refusal.Warning
}

func (run *deletion) next(ctx context.Context) (*model.Write, error) {
	lb, err := run.client.ReadLoadBalancer(ctx, run.arn)
	if errors.Is(err, api.ErrNotFound) {
		return nil, checkReleased(ctx, run.client, model.LoadBalancer{ARN: run.arn}, run.allocationIDs)
	}
	if err != nil {
		return nil, err
	}
	judged, err := examine(ctx, run.client, lb, run.removal, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	hold := judged.hold
	if object := hold.Object; object.Terminating {
		return nil, wait.Again(fmt.Errorf("its %s is terminating, and waits for the finalizers %q", object.Ref, object.Finalizers))
	}
	kept, stays := judged.kept()
	if !stays {
		run.warnings = leftoverWarnings(lb)
		return &model.Write{
			What:   fmt.Sprintf("delete load balancer %q", lb.Name),
			Before: []ownership.Entry{judged.whole}, Intent: judged.intent,
			Send: func(ctx context.Context, w model.Writers) error { return w.DeleteLoadBalancer(ctx, lb) },
		}, run.client.Unchanged(ctx, lb)
	}
	if run.warnings, err = kept.Explain(judged.doubt); err != nil {
		return nil, err
	}
	if hold.Held && hold.Presence != workload.Present && withinGrace(ctx, run.started, run.graceTime) {
		run.warnings = nil
		return nil, wait.Again(errors.Join(errors.New("its controller may be about to delete it"), judged.doubt))
	}
	return run.dropTags(lb, hold), nil
}

// dropTags removes the declared tags that nobody claims. Zones and security groups stay: the Service runs on them.
func (run *deletion) dropTags(lb model.LoadBalancer, hold owners.Hold) *model.Write {
	edit := edit.Editor{LoadBalancer: lb, Hold: hold, Intent: run.removal.Intent()}
	edit.Intent.Listed = nil // They would have gone with the load balancer, and that stays.
	edit.Intent.Prior[owners.TagKey(model.TagMark)] = true
	var keys []string
	for _, entry := range ownership.Decide(hold.Entries(lb), edit.Intent).Remove {
		if entry.Key.Kind == ownership.Tag {
			keys = append(keys, entry.Name)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return &edit.RemoveTags(keys).Write
}

// leftoverWarnings name the target groups that outlive the listeners of a deleted load balancer.
func leftoverWarnings(lb model.LoadBalancer) []refusal.Warning {
	var groupNames []string
	for _, listener := range lb.Listeners {
		for _, group := range listener.TargetGroups {
			groupNames = append(groupNames, group.Name())
		}
	}
	if len(groupNames) == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Target groups left in place",
		Detail:  fmt.Sprintf("The listeners of load balancer %q are deleted with it. Their target groups stay: %s.", lb.Name, strings.Join(groupNames, ", ")),
		Cure:    "If a controller made them, remove them with lbfrontend_orphan_sweep.",
	}}
}
