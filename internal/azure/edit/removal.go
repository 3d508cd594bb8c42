package edit

import (
	"maps"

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
	Ignore       ownership.IgnoreRules

	Known owners.Known
	// Listed are the unmanaged entries that the plan showed, if the policy is to remove them.
	Listed ownership.Set
	// Force is force_destroy.
	Force bool
}

// Write returns the deletion, or the warning with which Terraform lets go, or the refusal. The view must be examined,
// and have the proof that force_destroy gives if that is set.
func (r Removal) Write(view *owners.View) (*model.Write, []refusal.Warning, error) {

	lb, whole := view.LoadBalancer, view.Whole()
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
