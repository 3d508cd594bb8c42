package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Risks returns what could still cost the spec its address. The ip is nil unless the address is a public IP.
func (s FrontendSpec) Risks(view *owners.View, ip *model.PublicIP) []refusal.Warning {
	lb := view.LoadBalancer
	var warnings []refusal.Warning
	warn := func(argument refusal.Path, summary, detail, cure string) {
		warnings = append(warnings, refusal.Warning{Summary: summary, Detail: detail, Cure: cure, Argument: argument})
	}
	unpinned := s.RetainOrDefault(lb) == model.RetainAddress && len(s.Rules) == 0
	if s.Address.IsPrivate() && unpinned && !lb.IsGateway() {
		warn(s.Argument("retain"), "A private address is kept only by its frontend",
			fmt.Sprintf(`With retain = "address", the controller deletes this frontend when its last Service is deleted. Then something else can take %s.`, s.Address),
			`Use retain = "frontend".`)
	}
	if s.Address.IsPrivate() != lb.Internal() && lb.ClusterName() == model.DefaultClusterName && lb.FrontendAt(s.Address) == nil {
		warn(s.Argument("load_balancer_id"), "The controller expects the other kind of frontend here",
			fmt.Sprintf("The controller puts private frontends only on a load balancer whose name ends in %q, and public frontends only on the other. "+
				"So no Service can use %s on %q.", model.InternalSuffix, s.Address, lb.ID.Name),
			`Use the load balancer "kubernetes" for a public frontend, and "kubernetes-internal" for a private one.`)
	}
	if ip == nil {
		return warnings
	}
	if s.RetainOrDefault(lb) != model.RetainNone && ip.InNodeResourceGroup(lb) {
		warn(s.AtAddress(), "The address is in an AKS node resource group",
			fmt.Sprintf("The %s stays when its Service is deleted. But when you delete the cluster, AKS deletes resource group %q and everything in it.", ip, ip.ID.Group.Name),
			"To keep an address after the cluster is deleted, create it in your own resource group.")
	}
	if tagValue, _ := ip.Tag(model.LegacyServiceTag); tagValue != "" && !slices.Contains(ip.OwnershipTags(), model.LegacyServiceTag) {
		warn(s.AtAddress(), "The public IP has a tag named \"service\"",
			fmt.Sprintf("The tag service = %q is on %s. The controller reads it as an old form of its ownership tag. "+
				"So it may change the tags, and delete the address with a Service.", tagValue, ip),
			"Rename the tag.")
	}
	if frontend := lb.FrontendAt(s.Address); frontend != nil {
		for _, svc := range view.Services(frontend) {
			// The service_annotations of an address from a prefix beat a request for that prefix.
			annotation, outranks := model.Outranking(svc, ip)
			if outranks && !strings.EqualFold(svc.Annotations[annotation], ip.Prefix.String()) {
				warn(s.AtAddress(), "A Service on this frontend names another public IP",
					fmt.Sprintf("Service %s has the annotation %s = %q. If the frontend is ever removed, the controller follows that annotation and does not use %s.", svc.Name, annotation, svc.Annotations[annotation], ip),
					"Remove the annotation.")
			}
		}
	}
	return warnings
}

// FailureRisk warns that a refresh cannot be trusted: after a failed operation, Azure shows what it was sent.
func (r Request) FailureRisk(lb *model.LoadBalancer) []refusal.Warning {
	if !lb.State.Failed() {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The load balancer is in state Failed",
		Detail:   fmt.Sprintf("The last operation on load balancer %q failed. The settings that Azure shows may not be in effect.", lb.ID.Name),
		Cure:     "Find the cause in its activity log. Then update the load balancer, for example with az network lb update.",
		Argument: r.AtLoadBalancer(),
	}}
}

// RenameRisk warns of a new key that gets a chosen address while another in its subnet is dropped. That looks like a rename.
func (r Request) RenameRisk(spec FrontendSpec) []refusal.Warning {
	for _, dropped := range r.Dropped() {
		if spec.Chosen && dropped.Token != spec.Token && dropped.Address.Subnet.Equal(spec.Address.Subnet) {
			return []refusal.Warning{{
				Summary:  "The new key gets another address",
				Detail:   fmt.Sprintf("This change removes frontend %q, which has the address %s. The new frontend %q gets another address.", dropped.Key, dropped.Address.Private, spec.Key),
				Cure:     fmt.Sprintf("If you renamed the key and want to keep the address, set private_ip_address = %q.", dropped.Address.Private),
				Argument: spec.Argument("name"),
			}}
		}
	}
	return nil
}
