package azure

import (
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// releasing drops a prior claim whose address is no longer declared.
type releasing struct {
	Update
	claim Claim

	// spareFrontend keeps the frontend whatever its claims.
	spareFrontend bool
}

func (r releasing) change() change {
	return change{steps: []step{r.dropMarks, r.removeFrontend}, removes: !r.spareFrontend}
}

// dropMarks removes the claim's pin, rules and probes, unless they have moved to its new address.
func (r releasing) dropMarks(v *View) (*LoadBalancer, ownership.Intent, error) {
	if slices.ContainsFunc(r.Claims, func(c Claim) bool { return c.Token == r.claim.Token }) {
		return v.LoadBalancer, ownership.Intent{}, nil
	}
	return v.remove(ownership.Intent{Prior: v.LoadBalancer.marks(r.claim.Token), Ignore: r.Ignore})
}

func (r releasing) removeFrontend(v *View) (*LoadBalancer, ownership.Intent, error) {
	return v.remove(r.intent(v))
}

// spares is true also of a claim that failed to move to its new address: it keeps the old one.
func (r releasing) spares(v *View) bool {
	return r.spareFrontend || slices.ContainsFunc(r.Claims, func(c Claim) bool {
		return c.Token == r.claim.Token && v.LoadBalancer.FrontendAt(c.Address) == nil
	})
}

// intent drops the frontend, and what Services that are proved gone left on it.
func (r releasing) intent(v *View) ownership.Intent {
	intent := ownership.Intent{Prior: ownership.Set{}, Orphans: ownership.Set{}, Remembered: v.Remembered(r.Known), Ignore: r.Ignore}
	frontend := v.LoadBalancer.FrontendAt(r.claim.Address)
	if frontend == nil || r.spares(v) || r.claim.barredByAKS(v.LoadBalancer) {
		return intent
	}
	intent.Prior[frontend.Key] = true
	for _, part := range v.Scope(frontend) {
		if v.Abandoned(part) {
			intent.Orphans[part.Key] = true
		}
	}
	return intent
}

// leftBehind says why the frontend is still there in the view that follows its release.
func (r releasing) leftBehind(v *View) []refusal.Warning {
	frontend := v.LoadBalancer.FrontendAt(r.claim.Address)
	if frontend == nil || r.spares(v) {
		return nil
	}
	intent := r.intent(v)
	intent.Prior[frontend.Key] = true
	decision := v.decide(intent)
	kept, stays := decision.Keeps(frontend.Key)
	if !stays {
		return nil
	}
	warning := refusal.Warning{
		Summary: "The frontend stays",
		Detail: fmt.Sprintf("Terraform has dropped its claim on %s (%s) of load balancer %q. The frontend stays because %s.",
			frontend, frontend.Address, v.LoadBalancer.ID.Name, kept.Why()),
	}
	switch {
	case slices.Contains(kept.Holders, lastFrontendClaim):
		warning.Cure = "It goes with the load balancer, and holds its address until then. To destroy a public IP in the same run, " +
			"list it in the load balancer's depends_on."
	case kept.Owner == ownership.Controller && len(v.Services(frontend)) > 0:
		warning.Cure = "The controller removes it with its last Service."
	case kept.Owner == ownership.Controller && !v.Proof.Holds():
		warning.Cure = fmt.Sprintf("Its Service may still exist: %v. If it is gone, lbfrontend_orphan_sweep removes what it left.", v.Proof.Doubt())
	case v.Census.Gap() != nil || len(intent.Remembered[frontend.Key]) > 0:
		warning.Cure = fmt.Sprintf("A Service may still use it: %v. To remove it later, import it and destroy it while the cluster answers.", v.Proof.Doubt())
	}
	return []refusal.Warning{warning}
}

// keptPin says why a pin is still there in the view that follows an update of retain.
func (u Update) keptPin(v *View, claim Claim) []refusal.Warning {
	pin := v.LoadBalancer.Part(claim.Token.pinKey())
	wasPinned := slices.ContainsFunc(u.Prior, func(c Claim) bool { return c.Token == claim.Token && c.retain(v.LoadBalancer) == RetainFrontend })
	if !wasPinned || !v.letGo(claim, pin, u.Ignore) {
		return nil
	}
	rule, _ := u.Ignore.Match(v.Entry(pin))
	return []refusal.Warning{{
		Summary:  "The pin stays",
		Detail:   fmt.Sprintf("Terraform no longer declares %s. It stays, and keeps the frontend, because it matches %s.", pin, rule),
		Cure:     "To have it removed, narrow that rule.",
		Argument: claim.at("retain"),
	}}
}
