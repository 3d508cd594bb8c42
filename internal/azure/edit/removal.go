package edit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Removal asks for a load balancer to be deleted.
type Removal struct {
	LoadBalancer armid.ID
	Prior        []FrontendSpec
	// Own has the tags and pools that were declared, as prior ones.
	Own    *LoadBalancerSpec
	Ignore ownership.IgnoreRules

	Known owners.Known
	// Listed are the unmanaged entries that the plan showed, if the policy is to remove them.
	Listed ownership.Set
	// Force is force_destroy.
	Force bool
	// InScaleSet says that Azure has refused the deletion for a scale set. One with no machine shows in no pool.
	InScaleSet bool
}

// Write returns the next write, the warning that the load balancer stays, or the refusal. The view must be examined,
// and have the proof that force_destroy gives if that is set.
func (r Removal) Write(view *owners.View) (*model.Write, []refusal.Warning, error) {
	lb, whole := view.LoadBalancer, view.WholeButNodes()
	intent := ownership.Intent{Prior: ownership.SetOf(whole.Key), Remembered: view.Remembered(r.Known), Ignore: r.Ignore, Listed: r.Listed}
	intent.Forced = r.Force && view.Proof.Holds()
	for _, spec := range r.Prior {
		maps.Copy(intent.Prior, marksOn(lb, spec.Token))
		if frontend := lb.FrontendAt(spec.Address); frontend != nil {
			intent.Prior[frontend.Key] = true
		}
	}
	for _, frontend := range lb.Parts(ownership.Frontend) {
		if lb.Notes(model.Left, frontend.Address) {
			intent.Prior[frontend.Key] = true
		}
	}
	kept, stays := ownership.Decide([]ownership.Entry{whole}, intent).Keeps(whole.Key)
	if !stays && r.KeptByNodes(lb) {
		return r.leave(view)
	}
	if !stays {
		return model.Deletion(lb.ID, lb.ETag, whole, intent), nil, nil
	}
	var doubt error
	if r.Force || owners.HasUnaccountedPart(lb, view.Census) || len(intent.Remembered) > 0 {
		doubt = view.Proof.Doubt()
	}
	warnings, err := kept.Explain(doubt)
	return nil, warnings, err
}

// WaitsForOtherResources returns a warning if nothing but other lbfrontend resources keeps the load balancer.
// A run that destroys it nearly always destroys those too.
func (r Removal) WaitsForOtherResources(view *owners.View) (refusal.Warning, bool) {
	var frontends []string
	own := Request{Prior: r.Prior}
	for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
		if view.HeldByAResource(frontend) && !own.DeclaredBefore(frontend.Address) {
			frontends = append(frontends, fmt.Sprintf("%s, with %s", frontend, frontend.Address))
			r.Prior = append(slices.Clip(r.Prior), FrontendSpec{Token: HolderOf(view, frontend), Address: frontend.Address})
		}
	}
	_, warnings, err := r.Write(view)
	return refusal.Warning{
		Summary: "Other resources must be destroyed first",
		Detail:  fmt.Sprintf("Other lbfrontend resources own these frontends of load balancer %q:\n\n%s", r.LoadBalancer.Name, refusal.List(frontends)),
		Cure:    "If this plan destroys those resources too, there is nothing to do. If it does not, the provider refuses to delete the load balancer.",
	}, err == nil && len(warnings) == 0 && len(frontends) > 0
}

// KeptByNodes reports whether a scale set is in the cluster's pool. Azure then refuses to delete the load balancer.
// The controller takes its scale sets out only when it deletes the load balancer itself, which a pin prevents.
func (r Removal) KeptByNodes(lb *model.LoadBalancer) bool {
	return slices.ContainsFunc(lb.Parts(ownership.Pool), func(pool *model.Part) bool {
		return lb.IsClusterPool(pool) && (r.InScaleSet || slices.ContainsFunc(pool.Members, model.Member.InScaleSet))
	})
}

// leave takes off what Terraform declared, and leaves the rest in Azure. The cluster may depend on this resource's
// network and so outlive it in a destroy, and a refusal would block that destroy every time.
func (r Removal) leave(view *owners.View) (*model.Write, []refusal.Warning, error) {
	request := Request{LoadBalancer: r.LoadBalancer, Prior: r.Prior, Own: r.Own, Known: r.Known, Ignore: r.Ignore}
	var changes []Change
	for _, spec := range r.Prior {
		changes = append(changes, Releasing{Request: request, Spec: spec}.Change())
	}
	if r.Own != nil {
		changes = append(changes, Change{Steps: []Step{request.DropOwnParts}})
	}
	draft := NewDraft(view)
	if err := draft.Add(Join(changes...)); err != nil {
		return nil, nil, err
	}
	var frontends []string
	for _, frontend := range draft.View().LoadBalancer.Parts(ownership.Frontend) {
		frontends = append(frontends, fmt.Sprintf("%s, with %s", frontend, frontend.Address))
	}
	warnings := []refusal.Warning{{
		Summary: "Load balancer left in place",
		Detail: fmt.Sprintf("A scale set of the cluster is in a pool of load balancer %q, so Azure refuses to delete it. "+
			"Terraform removes its own pins and rules, and stops managing the load balancer. "+
			"These frontends stay, and still use their public IP or subnet:\n\n%s", r.LoadBalancer.Name, refusal.List(frontends)),
		Cure: "AKS deletes the load balancer with the cluster. To destroy a subnet or a public IP in the same run, add it to the cluster's depends_on. " +
			"If the cluster is not AKS, delete the load balancer after the scale sets are gone.",
	}}
	if !draft.Changed() {
		return nil, warnings, nil
	}
	write, err := draft.Write()
	return write, warnings, err
}
