package edit

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// PinnedError is the cause of a refusal over another resource's pin or rules.
type PinnedError struct {
	Token model.Token
}

func (e *PinnedError) Error() string {
	return "owned by the resource with claim_token " + string(e.Token)
}

// ElsewhereError is the cause of a refusal over an address that something outside the load balancer has.
type ElsewhereError struct {
	// Holder is the ID of its IP configuration.
	Holder string
}

func (e *ElsewhereError) Error() string { return "in use by " + DescribeHolder(e.Holder) }

// LostChoiceError is the cause of a refusal over a chosen address that another frontend took first.
type LostChoiceError struct {
	IP netip.Addr
}

func (e *LostChoiceError) Error() string { return e.IP.String() + " was taken after it was chosen" }

// checkDeclaredOnce finds what validation cannot: one of the two may have kept an address that it does not give.
func (h holding) checkDeclaredOnce() error {
	for _, other := range h.Frontends {
		if other.Token != h.spec.Token && other.Address.Same(h.spec.Address) {
			return &refusal.Error{
				Summary:  "Duplicate address",
				Detail:   fmt.Sprintf("Frontends %q and %q would both have the %s. A frontend with no private_ip_address keeps the address that it has now.", h.spec.Key, other.Key, other.Address),
				Cure:     "Give one of the two another private_ip_address.",
				Argument: h.spec.AtAddress(),
			}
		}
	}
	return nil
}

// checkAKS refuses to write a pin or a rule. One that is in place, from before
// AKS showed on the load balancer or from an import, stops nothing.
func (s FrontendSpec) checkAKS(lb *model.LoadBalancer, frontend *model.Part) error {
	var argument string
	switch {
	case !s.BarredByAKS(lb):
		return nil
	case s.lacksRule(lb, frontend):
		argument = "rules"
	case s.lacksPin(lb, frontend):
		argument = "retain"
	case s.Address.IsPrefix() && frontend == nil && !s.Established:
		return &refusal.Error{
			Summary:  "AKS manages this load balancer",
			Detail:   fmt.Sprintf("The provider does not write to load balancer %q, because AKS manages it. The controller does not create a frontend for a prefix either.", lb.ID.Name),
			Cure:     "Add the prefix to the outbound prefixes of the AKS cluster, or set allow_aks_writes = true.",
			Argument: s.AtAddress(),
		}
	default:
		return nil
	}
	return &refusal.Error{
		Summary: "AKS manages this load balancer",
		Detail: fmt.Sprintf("The provider adds no pin or rule to load balancer %q, because AKS may remove frontends that it does not know. "+
			"If a pin or rule points to a removed frontend, updates of the cluster and its node pools fail with InvalidResourceReference.", lb.ID.Name),
		Cure:     `Use retain = "address" with no rules. That keeps the public IP. Or accept the risk with allow_aks_writes = true.`,
		Argument: s.Argument(argument),
	}
}

// checkAdoption refuses to take a frontend that is somebody else's to declare.
func (h holding) checkAdoption(view *owners.View, frontend *model.Part) error {
	spec, lb := h.spec, view.LoadBalancer
	users := view.Users(frontend)
	pinOrRule := model.First(users, func(p *model.Part) bool { return p.Token != "" && !h.Owns(p.Token) })
	marked := slices.ContainsFunc(users, func(p *model.Part) bool { return h.Owns(p.Token) })
	known := spec.Established || spec.AdoptOnly || marked || h.mayReuse(lb, frontend.Address)
	needsItAlone := len(spec.marks(lb)) > 0 || !spec.AdoptOnly && takenByAnother(view, spec, frontend)

	switch {
	case spec.Chosen && !marked && (pinOrRule != nil || !spec.names(frontend)):
		return &refusal.Error{
			Summary:  "The address is taken",
			Detail:   fmt.Sprintf("The %s was free when the provider chose it. Now %s has it.", spec.Address, frontend),
			Unless:   "This run normally chooses another address by itself. Unless this run does so, the apply fails.",
			Cure:     "Apply again, or set private_ip_address.",
			Argument: spec.AtAddress(), Live: true, Cause: &LostChoiceError{IP: spec.Address.Private},
		}
	case pinOrRule != nil && (!known || !marked && needsItAlone):
		return &refusal.Error{
			Summary: "Another resource owns this frontend",
			Detail: fmt.Sprintf("The %s of load balancer %q is on %s. Another lbfrontend resource owns that frontend, as its %s shows.",
				spec.Address, lb.ID.Name, frontend, pinOrRule),
			Unless: "Unless this run destroys the other resource first, the apply fails. That is normal after you rename a resource.",
			Cure: "Declare each address in only one resource, and do not use create_before_destroy. " +
				"The other resource may also be gone, or come from an apply that was interrupted. In that case, you can take the frontend over.\n\n" + spec.importAdvice(lb, frontend),
			Argument: spec.AtAddress(), Live: true, Cause: &PinnedError{Token: pinOrRule.Token},
			Obstacle: refusal.Obstacle{ID: frontend.Address.Identity(), Ours: true},
		}
	case !known && frontend.CloudName == "" && !spec.names(frontend):
		return &refusal.Error{
			Summary: "The address is on a frontend with another name",
			Detail: fmt.Sprintf("The %s of load balancer %q is on %s. The controller did not make that frontend, and its name is not %q.",
				spec.Address, lb.ID.Name, frontend, spec.FrontendName()),
			Unless:   "Unless this run removes that frontend first, the apply fails.",
			Cure:     "Choose another address, or take that frontend over.\n\n" + spec.importAdvice(lb, frontend),
			Argument: spec.AtAddress(), Live: true, Obstacle: refusal.Obstacle{ID: frontend.Address.Identity(), Ours: view.HeldByAResource(frontend)},
		}
	case !spec.Address.Subnet.Equal(frontend.Address.Subnet):
		return &refusal.Error{
			Summary:  "The address is in another subnet",
			Detail:   fmt.Sprintf("The %s is on %s, in subnet %s.", spec.Address, frontend, frontend.Address.Subnet),
			Unless:   "Unless this run removes that frontend first, the apply fails.",
			Cure:     "Set subnet_id to that subnet, or choose another address.",
			Argument: spec.Argument("subnet_id"), Live: true, Obstacle: view.Obstacle(frontend),
		}
	case spec.Address.Zones != nil && !SameZones(spec.Address.Zones, frontend.Address.Zones):
		return &refusal.Error{
			Summary:  "The frontend has other zones",
			Detail:   fmt.Sprintf("The %s is on %s, which has the zones %q. Azure cannot change the zones of a frontend.", spec.Address, frontend, frontend.Address.Zones),
			Unless:   "Unless this run removes that frontend first, the apply fails.",
			Cure:     "Leave zones out, or set the zones that the frontend has. Or choose another address and name.",
			Argument: spec.Argument("zones"), Live: true, Obstacle: view.Obstacle(frontend),
		}
	default:
		return nil
	}
}

// SameZones ignores order and repeats.
func SameZones(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

func (s FrontendSpec) importAdvice(lb *model.LoadBalancer, frontend *model.Part) string {
	switch {
	case s.Key != "":
		return fmt.Sprintf("To do that, use %q as its key in frontends. Or import it as a separate resource:\n\n%s", frontend.Name,
			refusal.ImportBlock("lbfrontend_azure_frontend", lb.FrontendID(frontend).String()))
	case s.Established:
		return "The state is older than the load balancer. Remove this resource with terraform state rm. Then import it:\n\n" +
			refusal.ImportBlock("lbfrontend_azure_frontend", lb.FrontendID(frontend).String())
	case s.AdoptOnly:
		return "To do that, import this resource:\n\n" + refusal.ImportBlock("lbfrontend_azure_service_frontend", s.ImportID)
	default:
		return "To do that, import it:\n\n" + refusal.ImportBlock("lbfrontend_azure_frontend", lb.FrontendID(frontend).String())
	}
}

func (s FrontendSpec) checkName() error {
	if reserved, ok := model.Reserved(ownership.Frontend, s.FrontendName()); ok {
		return &refusal.Error{
			Summary: "Reserved frontend name",
			Detail: fmt.Sprintf("No frontend has the %s, so Terraform must create one. But the name %q is reserved for the %s (%s).",
				s.Address, s.FrontendName(), reserved.Owner, reserved.Reason),
			Cure:     "Choose another name.",
			Argument: s.Argument("name"),
		}
	}
	return nil
}

// checkPrivacy refuses a private frontend beside public ones, and the reverse. One that it replaces does not count.
func (s FrontendSpec) checkPrivacy(lb *model.LoadBalancer) error {
	frontend := model.First(lb.Parts(ownership.Frontend), func(p *model.Part) bool {
		return p.Address.IsPrivate() != s.Address.IsPrivate() && !strings.EqualFold(p.Name, s.FrontendName())
	})
	if frontend == nil {
		return nil
	}
	argument := s.AtAddress()
	if s.Address.IsPrivate() {
		argument = s.Argument("subnet_id")
	}
	return &refusal.Error{
		Summary:  "Public and private frontends cannot share a load balancer",
		Detail:   fmt.Sprintf("Load balancer %q has %s, with %s. Your frontend asks for %s. Azure does not allow both kinds on one load balancer.", lb.ID.Name, frontend, frontend.Address, s.Address),
		Unless:   "Unless this run first removes the frontends of the other kind, the apply fails.",
		Cure:     fmt.Sprintf("Use another load balancer. The controller puts public frontends on %q and private frontends on %q.", lb.ClusterName(), lb.ClusterName()+model.InternalSuffix),
		Argument: argument, Live: true, Obstacle: refusal.Obstacle{ID: frontend.Address.Identity()},
	}
}

func (s FrontendSpec) nameTaken(frontend *model.Part) *refusal.Error {
	return &refusal.Error{
		Summary:  "The frontend's name is taken",
		Detail:   fmt.Sprintf("The load balancer already has %s, with %s.", frontend, frontend.Address),
		Unless:   "Unless this run removes that frontend first, the apply fails.",
		Cure:     "Choose another name, or declare the address that the frontend has.",
		Argument: s.Argument("name"), Live: true, Obstacle: refusal.Obstacle{ID: frontend.Address.Identity()},
	}
}

// nameKept refuses the name of a frontend that was given up and has to stay.
func (s FrontendSpec) nameKept(frontend *model.Part, kept []ownership.Kept) *refusal.Error {
	if len(kept) == 0 {
		return &refusal.Error{
			Summary:  "The frontend's name is taken",
			Detail:   fmt.Sprintf("The load balancer already has %s, with %s. It has other zones, and Azure cannot change its zones.", frontend, frontend.Address),
			Unless:   "Unless this run removes that frontend first, the apply fails.",
			Cure:     "Choose another name, or keep the zones.",
			Argument: s.Argument("name"), Live: true, Obstacle: refusal.Obstacle{ID: frontend.Address.Identity()},
		}
	}
	return &refusal.Error{
		Summary:  "The frontend's name is taken",
		Detail:   fmt.Sprintf("The load balancer already has %s, with %s. The provider does not change its address, because %s.", frontend, frontend.Address, kept[0].Why()),
		Unless:   "Unless this run first removes what uses that frontend, the apply fails.",
		Cure:     "Remove what uses the frontend, or choose another name. If the cluster did not answer, fix the connection.",
		Argument: s.Argument("name"), Live: true, Obstacle: refusal.Obstacle{ID: frontend.Address.Identity()},
	}
}

// checkNothingToHold refuses a pin for a frontend that the controller has not made yet.
func (s FrontendSpec) checkNothingToHold(lb *model.LoadBalancer) error {
	if len(s.marks(lb)) == 0 {
		return nil
	}
	return &refusal.Error{
		Summary:  "No frontend to pin",
		Detail:   fmt.Sprintf("Load balancer %q no longer has a frontend with %s.", lb.ID.Name, s.Address),
		Unless:   "Unless this run first brings the Service back to that address, the apply fails.",
		Cure:     `Bring the Service back to that address, or set retain = "address".`,
		Argument: s.Argument("retain"), Live: true,
	}
}
