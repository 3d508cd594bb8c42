package azure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Shell is what a load balancer resource declares besides its frontends.
type Shell struct {
	// Create makes the load balancer, or adopts one that holds only the controller's entries.
	Create   bool
	Location string
	SKU      string

	Tags      map[string]string
	PriorTags []string

	Pools      []string
	PriorPools []string
}

// NormalizeLocation turns a region's display name, such as "West Europe", into its name.
func NormalizeLocation(location string) string {
	return strings.ToLower(strings.Join(strings.Fields(location), ""))
}

func (s *Shell) blank(id ID) *LoadBalancer {
	if s == nil || !s.Create {
		return nil
	}
	return newLoadBalancer(id, s.Location, s.SKU)
}

func (s *Shell) declared() ownership.Set {
	declared := ownership.Set{}
	if s == nil {
		return declared
	}
	for name := range s.Tags {
		declared[tagKey(name)] = true
	}
	for _, name := range s.Pools {
		declared[ownership.FoldedKey(ownership.Pool, name)] = true
	}
	return declared
}

func (s *Shell) prior() ownership.Set {
	prior := ownership.Set{}
	for _, name := range s.PriorTags {
		prior[tagKey(name)] = true
	}
	for _, name := range s.PriorPools {
		prior[ownership.FoldedKey(ownership.Pool, name)] = true
	}
	return prior
}

// declaration returns the change that sets the declared tags and adds the declared pools.
func (s *Shell) declaration(u Update) change {
	if s == nil {
		return change{}
	}
	admit := func(v *View) (*LoadBalancer, ownership.Intent, error) {
		return v.LoadBalancer, ownership.Intent{}, s.checkAdoption(v, u.declaration(v))
	}
	declare := func(v *View) (*LoadBalancer, ownership.Intent, error) {
		lb := v.LoadBalancer.tagged(s.Tags)
		for _, name := range s.Pools {
			if lb.Part(ownership.FoldedKey(ownership.Pool, name)) == nil {
				lb = lb.with(buildPart(ownership.Pool, name, nil, nil, nil))
			}
		}
		return lb, ownership.Intent{Declared: s.declared()}, nil
	}
	return change{steps: []step{admit, declare}, blank: s.blank(u.LoadBalancer)}
}

// checkAdoption refuses to create a load balancer that exists and is not plainly
// the controller's. Tags say nothing of that: a policy or the controller's own
// configuration may have set them.
func (s *Shell) checkAdoption(v *View, own ownership.Intent) error {
	lb := v.LoadBalancer
	if s == nil || !s.Create || !lb.exists() {
		return nil
	}
	refused := &refusal.Error{
		Summary:  "The load balancer already exists",
		Cure:     "Choose another name or, to manage it here, import it:\n\n" + refusal.ImportBlock("lbfrontend_azure_load_balancer", lb.ID.String()),
		Argument: refusal.At("name"), Live: true, Cause: &pinnedError{token: ShellToken(lb.ID)},
	}
	for _, part := range slices.Backward(lb.AllParts()) {
		entry := v.Entry(part)
		if owner := own.Attribute(entry).Owner; owner != ownership.Controller && owner != ownership.Ignored && !own.Adopted[part.Key] {
			refused.Detail = fmt.Sprintf("Load balancer %q is adopted only if it holds nothing but the controller's entries, and it has %s (%s).", lb.ID.Name, part, owner)
			return refused
		}
	}
	if NormalizeLocation(lb.Location) != s.Location || !strings.EqualFold(lb.SKU, s.SKU) {
		refused.Detail = fmt.Sprintf("Load balancer %q is %s in %s, and neither can be changed to the declared %s in %s.", lb.ID.Name, lb.SKU, lb.Location, s.SKU, s.Location)
		return refused
	}
	return nil
}

// ShellToken stands for a load balancer's own resource in NoteInState.
func ShellToken(id ID) Token { return Token(id.Key()) }

func (u Update) shellIntent() ownership.Intent {
	return ownership.Intent{Adopted: u.Shell.declared(), Prior: u.Shell.prior(), Ignore: u.Ignore}
}

// shedShell removes the tags and pools that are no longer declared.
func (u Update) shedShell(v *View) (*LoadBalancer, ownership.Intent, error) {
	return v.remove(u.shellIntent())
}

func (u Update) keptPools(v *View) []refusal.Warning {
	var warnings []refusal.Warning
	decision := v.decide(u.shellIntent())
	for _, kept := range decision.Kept {
		if kept.Key.Kind == ownership.Pool && kept.Owner != ownership.Ignored {
			warnings = append(warnings, refusal.Warning{
				Summary:  "The backend pool stays",
				Detail:   fmt.Sprintf("Terraform no longer declares %s. It stays because %s.", kept.Entry, kept.Why()),
				Argument: refusal.At("backend_pools"),
			})
		}
	}
	return warnings
}
