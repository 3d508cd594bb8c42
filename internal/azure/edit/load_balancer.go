package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// LoadBalancerSpec is what a load balancer resource declares besides its frontends.
type LoadBalancerSpec struct {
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

// Blank returns the document of a load balancer that does not exist yet.
func (s *LoadBalancerSpec) Blank(id armid.ID) *model.LoadBalancer {
	if s == nil || !s.Create {
		return nil
	}
	return model.NewLoadBalancer(id, s.Location, s.SKU)
}

// Declared returns the keys of the tags and pools that the spec declares.
func (s *LoadBalancerSpec) Declared() ownership.Set {
	declared := ownership.Set{}
	if s == nil {
		return declared
	}
	for name := range s.Tags {
		declared[model.TagKey(name)] = true
	}
	for _, name := range s.Pools {
		declared[ownership.FoldedKey(ownership.Pool, name)] = true
	}
	return declared
}

func (s *LoadBalancerSpec) prior() ownership.Set {
	prior := ownership.Set{}
	for _, name := range s.PriorTags {
		prior[model.TagKey(name)] = true
	}
	for _, name := range s.PriorPools {
		prior[ownership.FoldedKey(ownership.Pool, name)] = true
	}
	return prior
}

// Declaration returns the change that sets the declared tags and adds the declared pools.
func (s *LoadBalancerSpec) Declaration(request Request) Change {
	if s == nil {
		return Change{}
	}
	admit := func(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
		return view.LoadBalancer, ownership.Intent{}, s.CheckAdoption(view, request.Declaration(view))
	}
	declare := func(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
		lb := view.LoadBalancer.Tagged(s.Tags)
		for _, name := range s.Pools {
			if lb.Part(ownership.FoldedKey(ownership.Pool, name)) != nil {
				continue
			}
			if lb.IsGateway() {
				return nil, ownership.Intent{}, gatewayPool(name)
			}
			lb = lb.With(model.BuildPart(ownership.Pool, name, nil, nil, nil))
		}
		return lb, ownership.Intent{Declared: s.Declared()}, nil
	}
	return Change{Steps: []Step{admit, declare}, Blank: s.Blank(request.LoadBalancer)}
}

func gatewayPool(name string) error {
	return &refusal.Error{
		Summary:  "This pool cannot be made here",
		Detail:   fmt.Sprintf("Pool %q is on a Gateway load balancer, so it needs tunnel interfaces. You cannot set those in backend_pools.", name),
		Cure:     "Create the pool with azurerm_lb_backend_address_pool, and add an ignore rule for it.",
		Argument: refusal.At("backend_pools"),
	}
}

// CheckAdoption refuses to create a load balancer that exists and is not plainly
// the controller's. Tags say nothing of that: a policy or the controller's own
// configuration may have set them. Nor does a frontend that a destroy had to leave.
func (s *LoadBalancerSpec) CheckAdoption(view *owners.View, own ownership.Intent) error {
	lb := view.LoadBalancer
	if s == nil || !s.Create || !lb.Exists() {
		return nil
	}
	refused := &refusal.Error{
		Summary:  "The load balancer already exists",
		Unless:   "Unless this run destroys that load balancer first, the apply fails.",
		Cure:     "Choose another name. Or import the load balancer to manage it here:\n\n" + refusal.ImportBlock("lbfrontend_azure_load_balancer", lb.ID.String()),
		Argument: refusal.At("name"), Live: true, Cause: &PinnedError{Token: LoadBalancerToken(lb.ID)}, Obstacle: refusal.Obstacle{ID: lb.ID.String()},
	}
	for _, part := range slices.Backward(lb.AllParts()) {
		if model.Left.Is(part) || part.Key.Kind == ownership.Frontend && lb.Notes(model.Left, part.Address) {
			continue
		}
		entry := view.Entry(part)
		if owner := own.Attribute(entry).Owner; owner != ownership.Controller && owner != ownership.Ignored && !own.Adopted[part.Key] {
			refused.Detail = fmt.Sprintf("Load balancer %q exists, and has %s (owner: %s). "+
				"Without an import, Terraform takes over only a load balancer where every entry is the controller's.", lb.ID.Name, part, owner)
			return refused
		}
	}
	if NormalizeLocation(lb.Location) != s.Location || !strings.EqualFold(lb.SKU, s.SKU) {
		refused.Detail = fmt.Sprintf("Load balancer %q exists with the SKU %s in %s. Your configuration asks for %s in %s. "+
			"Azure cannot change the SKU or the region.", lb.ID.Name, lb.SKU, lb.Location, s.SKU, s.Location)
		return refused
	}
	return nil
}

// LoadBalancerToken stands for a load balancer's own resource in the run's roster.
func LoadBalancerToken(id armid.ID) model.Token { return model.Token(id.Key()) }

func (r Request) ownIntent() ownership.Intent {
	return ownership.Intent{Adopted: r.Own.Declared(), Prior: r.Own.prior(), Ignore: r.Ignore}
}

// DropOwnParts removes the tags and pools that are no longer declared.
func (r Request) DropOwnParts(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
	return removeFrom(view, r.ownIntent())
}

// KeptPools warns of each pool that is no longer declared and has to stay.
func (r Request) KeptPools(view *owners.View) []refusal.Warning {
	var warnings []refusal.Warning
	decision := Decide(view, r.ownIntent())
	for _, kept := range decision.Kept {
		if kept.Key.Kind == ownership.Pool && kept.Owner != ownership.Ignored {
			warnings = append(warnings, refusal.Warning{
				Summary:  "The backend pool stays",
				Detail:   fmt.Sprintf("Terraform stops managing %s. It stays because %s.", kept.Entry, kept.Why()),
				Cure:     "If you no longer need the pool, delete it in Azure when nothing uses it.",
				Argument: refusal.At("backend_pools"),
			})
		}
	}
	return warnings
}
