package edit

import (
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Releasing drops a prior spec whose address is no longer declared.
type Releasing struct {
	Request
	Spec FrontendSpec

	// SpareFrontend keeps the frontend whatever its claims.
	SpareFrontend bool
	// Successors returns the specs of the run's newer resources. A write asks each time, since they start at any moment. It may be nil.
	Successors func() []Successor
}

// Successor is a spec that is new in this run.
type Successor struct {
	FrontendSpec
	// Held says that it has its address already.
	Held bool
}

// takes reports whether the successor has, or is about to have, the frontend.
func (s Successor) takes(frontend *model.Part) bool {
	return s.Held && s.Address.Same(frontend.Address) || s.Adopts(frontend)
}

// Change returns the steps that drop the frontend.
func (r Releasing) Change() Change {
	return Change{Steps: []Step{r.dropMarks, r.removeFrontend, r.note}, Removes: !r.SpareFrontend}
}

// dropMarks removes the spec's pin, rules and probes, unless they have moved to its new address.
func (r Releasing) dropMarks(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
	if slices.ContainsFunc(r.Frontends, func(spec FrontendSpec) bool { return spec.Token == r.Spec.Token }) {
		return view.LoadBalancer, ownership.Intent{}, nil
	}
	return removeFrom(view, ownership.Intent{Prior: marksOn(view.LoadBalancer, r.Spec.Token), Ignore: r.Ignore})
}

func (r Releasing) removeFrontend(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
	return removeFrom(view, r.intent(view))
}

// Spares is true also of a frontend that a newer resource takes, and of a spec that failed to move to its new address.
func (r Releasing) Spares(view *owners.View) bool {
	lb := view.LoadBalancer
	stuck := func(spec FrontendSpec) bool { return spec.Token == r.Spec.Token && lb.FrontendAt(spec.Address) == nil }
	if r.SpareFrontend || slices.ContainsFunc(r.Frontends, stuck) {
		return true
	}
	frontend := lb.FrontendAt(r.Spec.Address)
	if frontend == nil || r.Successors == nil {
		return false
	}
	return slices.ContainsFunc(r.Successors(), func(next Successor) bool { return next.Token != r.Spec.Token && next.takes(frontend) })
}

// intent drops the frontend, and what Services that are proved gone left on it.
func (r Releasing) intent(view *owners.View) ownership.Intent {
	intent := ownership.Intent{Prior: ownership.Set{}, Orphans: ownership.Set{}, Remembered: view.Remembered(r.Known), Ignore: r.Ignore}
	frontend := view.LoadBalancer.FrontendAt(r.Spec.Address)
	if frontend == nil || r.Spares(view) || r.Spec.BarredByAKS(view.LoadBalancer) {
		return intent
	}
	intent.Prior[frontend.Key] = true
	for _, part := range view.Scope(frontend) {
		if view.Abandoned(part) {
			intent.Orphans[part.Key] = true
		}
	}
	return intent
}

// LeftBehind says why the frontend is still there in the view that follows its release.
func (r Releasing) LeftBehind(view *owners.View) []refusal.Warning {
	frontend := view.LoadBalancer.FrontendAt(r.Spec.Address)
	if frontend == nil || r.Spares(view) {
		return nil
	}
	intent := r.intent(view)
	intent.Prior[frontend.Key] = true
	decision := Decide(view, intent)
	kept, stays := decision.Keeps(frontend.Key)
	if !stays {
		return nil
	}
	warning := refusal.Warning{
		Summary: "The frontend stays",
		Detail: fmt.Sprintf("Terraform stops managing %s (%s) of load balancer %q. The frontend stays because %s.",
			frontend, frontend.Address, view.LoadBalancer.ID.Name, kept.Why()),
	}
	switch {
	case slices.Contains(kept.Holders, LastFrontendClaim):
		warning.Cure = lastFrontendCure(view.LoadBalancer, frontend)
	case kept.Owner == ownership.Controller && len(view.Services(frontend)) > 0:
		warning.Cure = "The controller removes it with its last Service. If it is still there after that, import it and destroy it."
	case kept.Owner == ownership.Controller && !view.Proof.Holds():
		warning.Cure = fmt.Sprintf("The provider could not confirm that its Service is gone: %v. "+
			"If the Service is gone, use lbfrontend_orphan_sweep to remove what it left.", view.Proof.Doubt())
	case view.Census.Gap() != nil || len(intent.Remembered[frontend.Key]) > 0:
		warning.Cure = fmt.Sprintf("The provider could not confirm that no Service uses it: %v. "+
			"To remove the frontend later, import it and destroy it when the cluster answers.", view.Proof.Doubt())
	}
	return []refusal.Warning{warning}
}

func lastFrontendCure(lb *model.LoadBalancer, frontend *model.Part) string {
	switch {
	case frontend.Address.IsPrivate():
		return "The frontend keeps its address until the load balancer is deleted."
	case lb.ClusterName() == model.DefaultClusterName:
		return "The frontend keeps its public IP until the load balancer is deleted. " +
			"If the controller owns the load balancer, create a Service that asks for the address, and delete it. The controller then removes the frontend and the load balancer. " +
			"If Terraform owns the load balancer, add the public IP to its depends_on."
	default:
		return "The frontend keeps its public IP until the load balancer is deleted. " +
			"To destroy the public IP in the same run, add it to the load balancer's depends_on."
	}
}

// KeptPin says why a pin is still there in the view that follows an update of retain.
func (r Request) KeptPin(view *owners.View, spec FrontendSpec) []refusal.Warning {
	pin := view.LoadBalancer.Part(spec.Token.PinKey())
	wasPinned := slices.ContainsFunc(r.Prior, func(prior FrontendSpec) bool {
		return prior.Token == spec.Token && prior.RetainOrDefault(view.LoadBalancer) == model.RetainFrontend
	})
	if !wasPinned || !droppedAndIgnored(view, spec, pin, r.Ignore) {
		return nil
	}
	rule, _ := r.Ignore.Match(view.Entry(pin))
	return []refusal.Warning{{
		Summary:  "The pin stays",
		Detail:   fmt.Sprintf("Terraform stops managing the pin (%s). The pin stays because it matches %s. It still keeps the frontend.", pin, rule),
		Cure:     "To remove the pin, change that ignore rule so that it does not match.",
		Argument: spec.Argument("retain"),
	}}
}
