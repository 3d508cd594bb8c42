package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// These warnings are about a write that is still to come. So only the plan that makes it has them.

// FirstRisks warns of what the spec is about to add. The ip is nil unless the address is a public IP.
func (s FrontendSpec) FirstRisks(view *owners.View, ip *model.PublicIP) []refusal.Warning {
	lb := view.LoadBalancer
	warnings := slices.Concat(s.supportRisk(lb, ip), s.egressRisks(lb), s.waitRisks(lb, ip))
	if !s.creates(lb) {
		return warnings
	}
	if ip != nil && inAnotherSubscription(lb, ip) {
		summary, detail, cure := otherSubscription(lb, ip)
		warnings = append(warnings, refusal.Warning{Summary: summary, Detail: detail, Cure: cure, Argument: s.AtAddress()})
	}
	return slices.Concat(warnings, s.joinRisk(view), s.zoneRisk(lb))
}

// Unsupported warns of a change in an AKS node resource group. The change is a whole sentence.
func Unsupported(change, group string, argument refusal.Path) refusal.Warning {
	return refusal.Warning{
		Summary: "Microsoft does not support this change",
		Detail: fmt.Sprintf("%s That is a change in %q, the node resource group of an AKS cluster. "+
			"Microsoft does not support changes there, and says that they break the service-level objective.", change, group),
		Cure:     "To stay supported, use a public IP in your own resource group. For a private address, use only the Service's annotations. See the AKS guide.",
		Argument: argument,
	}
}

func (s FrontendSpec) supportRisk(lb *model.LoadBalancer, ip *model.PublicIP) []refusal.Warning {
	frontend := lb.FrontendAt(s.Address)
	writes := s.creates(lb) || s.lacksPin(lb, frontend) || s.lacksRule(lb, frontend)
	switch {
	case ip.Bound() && s.RetainOrDefault(lb) != model.RetainNone && ip.InNodeResourceGroup(lb):
		return []refusal.Warning{Unsupported(fmt.Sprintf("Terraform removes the controller's tags from %s.", ip), ip.ID.Group.Name, s.Argument("retain"))}
	case writes && lb.Exists() && lb.InNodeResourceGroup():
		return []refusal.Warning{Unsupported(fmt.Sprintf("Terraform writes to load balancer %q.", lb.ID.Name), lb.ID.Group.Name, s.Argument("load_balancer_id"))}
	default:
		return nil
	}
}

// joinRisk warns of an address that the controller is not known to have a role on. Azure asks for
// that at each of its writes, whichever Service the write is for.
func (s FrontendSpec) joinRisk(view *owners.View) []refusal.Warning {
	lb, scope := view.LoadBalancer, s.Address.JoinScope()
	served := func(frontend *model.Part) bool {
		byController := frontend.CloudName != "" || slices.ContainsFunc(view.Users(frontend), func(user *model.Part) bool { return user.CloudName != "" })
		return byController && strings.EqualFold(frontend.Address.JoinScope(), scope)
	}
	if lb.IsGateway() || s.Address.Group().Equal(lb.ID.Group) || slices.ContainsFunc(lb.Parts(ownership.Frontend), served) {
		return nil
	}
	argument := s.AtAddress()
	if s.Address.IsPrivate() {
		argument = s.Argument("subnet_id")
	}
	return []refusal.Warning{{
		Summary: "The cluster's identity needs a role for this address",
		Detail: fmt.Sprintf("The controller needs the join permission for the address of every frontend on load balancer %q. "+
			"Without it, the controller cannot add, change or remove any Service there. The provider cannot check this permission.", lb.ID.Name),
		Cure: fmt.Sprintf("If a cluster uses this load balancer, give the cluster's identity the role Network Contributor on %s. "+
			"Do this before you apply.", scope),
		Argument: argument,
	}}
}

// zoneRisk is quiet where a frontend of the controller's has no zones, since the region then has none.
func (s FrontendSpec) zoneRisk(lb *model.LoadBalancer) []refusal.Warning {
	showsNone := func(frontend *model.Part) bool { return frontend.CloudName != "" && len(frontend.Address.Zones) == 0 }
	if !s.ZonesLeftOut || slices.ContainsFunc(lb.Parts(ownership.Frontend), showsNone) {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The frontend gets no zones",
		Detail: "A private frontend with no zones can go down when one availability zone fails. You cannot change its zones later. " +
			"The controller gives its own frontends every zone of the region.",
		Cure:     `Set zones = ["1", "2", "3"]. In a region with no zones, set zones = [].`,
		Argument: s.Argument("zones"),
	}}
}

// egressRisks warns of new rules that make the frontend a further outbound address of their pool.
func (s FrontendSpec) egressRisks(lb *model.LoadBalancer) (warnings []refusal.Warning) {
	outbound := lb.Parts(ownership.OutboundRule)
	for _, key := range slices.Sorted(maps.Keys(s.Rules)) {
		rule, isNew := s.Rules[key], lb.Part(ownership.FoldedKey(ownership.Rule, s.Token.RuleName(key))) == nil
		sendsOut := !rule.DisableOutboundSNAT && !rule.Pool.IsZero()
		if isNew && sendsOut && len(outbound) > 0 {
			outboundRule := outbound[0]
			warnings = append(warnings, refusal.Warning{
				Summary: "Outbound traffic may get a new address",
				Detail: fmt.Sprintf("The load balancer has %s. With your new rule, the machines in pool %q may also send traffic out through %s. "+
					"Some connections then fail if an allow list does not have that address.", outboundRule, rule.Pool.ChildName, s.Address),
				Cure:     "Set disable_outbound_snat = true.",
				Argument: s.Argument("rules").Key(key).Attribute("disable_outbound_snat"),
			})
		}
	}
	return warnings
}

// waitRisks says what cannot be checked while there is no load balancer.
func (s FrontendSpec) waitRisks(lb *model.LoadBalancer, ip *model.PublicIP) []refusal.Warning {
	switch {
	case s.Established || !lb.Missing() || ip == nil:
		return nil
	case !lb.NamedAsOnAKS():
		return []refusal.Warning{{
			Summary: "The load balancer does not exist yet",
			Detail: fmt.Sprintf("There is no load balancer %q, so Terraform only retains %s. "+
				"The controller creates the load balancer and the frontend for the first Service.", lb.ID.Name, ip),
			Cure:     "If you expected the load balancer to exist, check its ID.",
			Argument: s.Argument("load_balancer_id"),
		}}
	case !strings.HasSuffix(strings.ToLower(lb.ID.Group.Name), "_"+NormalizeLocation(ip.Location)):
		return []refusal.Warning{{
			Summary:  "The public IP may be in another region",
			Detail:   fmt.Sprintf("The %s is in %s, and the name of node resource group %q ends in another region.", ip, ip.Location, lb.ID.Group.Name),
			Cure:     "Use a public IP in the cluster's region. Otherwise the Service stays pending.",
			Argument: s.AtAddress(),
		}}
	default:
		return nil
	}
}

// FirstRisks warns of a load balancer that is about to be created. The spec may be nil.
func (s *LoadBalancerSpec) FirstRisks(lb *model.LoadBalancer) (warnings []refusal.Warning) {
	if s == nil || !s.Create || lb.Exists() {
		return nil
	}
	if lb.InNodeResourceGroup() {
		warnings = append(warnings, Unsupported("Terraform creates a load balancer.", lb.ID.Group.Name, refusal.At("resource_group_name")))
	}
	if strings.EqualFold(s.SKU, model.BasicSKU) {
		warnings = append(warnings, refusal.Warning{
			Summary: "The Basic SKU is retired", Detail: "Azure may refuse a new Basic load balancer, and AKS no longer uses one.",
			Cure: `Use sku = "Standard".`, Argument: refusal.At("sku"),
		})
	}
	return warnings
}
