package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// refuse returns a refusal of the addresses that the same run may yet end.
func refuse(summary, detail, unless, cure string) error {
	return &refusal.Error{Summary: summary, Detail: detail, Unless: unless, Cure: cure, Argument: refusal.At("addresses"), Live: true}
}

const unlessServiceChanges = "Unless this run changes the Service first, the apply fails."

// checkController refuses what only GKE's own controller can be asked for.
func (s site) checkController(addresses []netip.Addr) error {
	const cure = "A Service keeps the controller that it was created with. On GKE, create it again with the annotation " +
		model.AnnotationBackendService + ": enabled, or as an internal Service in a cluster with subsetting."
	switch {
	case s.controller() == model.GKE:
		return nil
	case slices.ContainsFunc(addresses, netip.Addr.Is6):
		return refuse("This controller serves only IPv4", fmt.Sprintf("The controller of Service %s is cloud-provider-gcp, which gives no IPv6 address.", s.svc.Name),
			"Unless this run creates the Service again first, the apply fails.", cure)
	case s.svc.ThroughGateway():
		return refuse("This controller reads no annotation",
			fmt.Sprintf("The controller of %s is cloud-provider-gcp. It reads only spec.loadBalancerIP, which a Gateway cannot pass on.", s.svc.Title()),
			"Unless this run creates the Service again first, the apply fails.", cure)
	default:
		return nil
	}
}

// checkMove refuses each address at which the controller would not serve the Service. Leaving are rules that a handover removes first.
func (s site) checkMove(ctx context.Context, addresses []netip.Addr, leaving []model.Object) error {
	moves := false
	for _, ip := range addresses {
		spot, err := s.spotOf(ctx, ip)
		if err != nil {
			return err
		}
		if model.First(s.rules, func(rule *model.Object) bool { return rule.Spot() == spot }) != nil {
			continue
		}
		moves = true
		if err := checkStaysOnIPv6(ip, slices.Concat(s.rules, leaving)); err != nil {
			return err
		}
		if err := s.checkSpot(ctx, spot, leaving); err != nil {
			return err
		}
		if err := s.checkSharing(ctx, spot, leaving); err != nil {
			return err
		}
	}
	if !moves {
		return nil
	}
	return s.checkAttachments(ctx, slices.Concat(s.rules, leaving))
}

// checkStaysOnIPv6 refuses what GKE would skip in silence. It does not compare the address when it decides whether an IPv6 rule is up to date.
func checkStaysOnIPv6(ip netip.Addr, rules []model.Object) error {
	present := model.First(rules, func(rule *model.Object) bool { return rule.IP.Is6() })
	if !ip.Is6() || present == nil {
		return nil
	}
	return refuse("GKE does not move an IPv6 address",
		fmt.Sprintf("Service %s is served at %s. The controller reads an IPv6 request only when it makes the forwarding rule.", present.Origin.Workload.Name, present.IP),
		"Unless this run creates the Service again first, the apply fails.",
		"Create the Service again, with the annotations from lbfrontend_service_annotations.")
}

func (s site) checkSpot(ctx context.Context, spot model.Spot, leaving []model.Object) error {
	held := s.LastingAt(spot)
	if held == nil {
		held = model.First(leaving, func(rule *model.Object) bool { return rule.Spot() == spot })
	}
	if held != nil {
		return s.checkFit(*held)
	}
	if spot.IsInternal() && spot.IP.Is4() {
		subnet, err := s.reserver.Client.Subnet(ctx, spot.Subnetwork, snapshot.Shared)
		if err != nil {
			return err
		}
		if subnet.CanGive(spot.IP) {
			return s.checkNotOnNode(ctx, spot.IP)
		}
		if elsewhere := s.explainElsewhere(ctx, spot); elsewhere != nil {
			return elsewhere
		}
		return refuse("The address is not in the Service's subnetwork",
			fmt.Sprintf("Service %s is internal, and its subnetwork %q has the range %s. It cannot have %s.", s.svc.Name, subnet.ID.Name, subnet.Range, spot.IP), unlessServiceChanges,
			"Choose an address in that range, but not one of the first two or the last two. For another subnetwork, give the Service the annotation "+model.AnnotationInternalSubnet+".")
	}
	if elsewhere := s.explainElsewhere(ctx, spot); elsewhere != nil {
		return elsewhere
	}
	return s.notReserved(spot)
}

func (s site) notReserved(spot model.Spot) error {
	detail := fmt.Sprintf("No address in %s reserves %s, so the controller cannot give it to Service %s.", s.Region, spot.IP, s.svc.Name)
	cure := "Check the address. Reserve one with google_compute_address, and use its address attribute."
	if rules := s.RulesAt(spot); len(rules) > 0 {
		detail += fmt.Sprintf(" Only %s has it.", describe(rules[0]))
		cure = `To pass it from one Service to another, use lbfrontend_address_handover. To share it, first retain it with lbfrontend_gcp_service_frontend.`
	} else if spot.IP.IsPrivate() && !spot.IsInternal() {
		cure = "For a private address, give the Service the annotation " + model.AnnotationType + ": Internal."
	}
	return refuse("The address is not reserved", detail, "Unless this run reserves it first, the apply fails.", cure)
}

// explainElsewhere finds an Address with the IP in the wrong region, scheme or subnetwork.
func (s site) explainElsewhere(ctx context.Context, spot model.Spot) error {
	all, err := s.reserver.Client.Everywhere(ctx, s.Region.Project, s.from.Freshness, model.Addresses)
	found := model.First(all, func(reserved *model.Object) bool { return reserved.IP == spot.IP && reserved.Lasts() })
	switch {
	case err != nil || found == nil:
		return err
	case found.ID.Region != s.Region:
		place := "is in region " + found.ID.Region.Name
		if found.ID.IsGlobal() {
			place = "is global"
		}
		return &refusal.Error{
			Summary: "The address is in another region",
			Detail:  fmt.Sprintf("The address %q has %s, and %s. A Service can have only a regional address of its cluster's region, which is %s.", found.ID.Name, spot.IP, place, s.Region.Name),
			Cure:    "Reserve an address in that region with google_compute_address.", Argument: refusal.At("addresses"),
		}
	case found.IsInternal() != spot.IsInternal():
		return refuse("The address is of the wrong scheme",
			fmt.Sprintf("The address %q is %s, and Service %s is %s.", found.ID.Name, strings.ToLower(string(found.Scheme)), s.svc.Name, strings.ToLower(string(model.SchemeFor(s.svc.Service)))),
			unlessServiceChanges, "Choose another address. Only a Service with the annotation "+model.AnnotationType+": Internal can have an internal one.")
	default:
		return refuse("The address is not in the Service's subnetwork",
			fmt.Sprintf("The address %q is in the subnetwork %q. Service %s gets its address from %q.", found.ID.Name, found.Subnetwork.Name, s.svc.Name, spot.Subnetwork.Name),
			unlessServiceChanges, "Choose another address, or name that subnetwork in the Service's annotation "+model.AnnotationInternalSubnet+".")
	}
}

// checkFit looks at the Address, or at the rule whose IP a handover will reserve.
func (s site) checkFit(held model.Object) error {
	if tier := model.TierFor(s.svc.Service); held.Tier != tier && !held.IsInternal() {
		return refuse("The address is of another network tier",
			fmt.Sprintf("%s has the tier %s, and Service %s has the tier %s.", held.IP, held.Tier, s.svc.Name, tier), unlessServiceChanges,
			"Choose an address of the Service's tier. A Service has the tier PREMIUM, unless its annotation "+model.AnnotationTier+" says Standard. "+
				"If you change that annotation, the Service loses its present address at once.")
	}
	foreign := slices.IndexFunc(held.Users, func(user model.ID) bool { return user.Collection != model.Rules })
	if foreign >= 0 {
		return taken(fmt.Sprintf("%s has %s. So Service %s cannot have it.", held.Users[foreign], held.IP, s.svc.Name))
	}
	if !slices.Contains([]string{"", "GCE_ENDPOINT", model.SharedPurpose}, held.Purpose) {
		return taken(fmt.Sprintf("The address %q has the purpose %s. So no Service can have it.", held.ID.Name, held.Purpose))
	}
	return nil
}

func taken(detail string) error {
	return refuse("Address is taken", detail, "Unless this run frees the address first, the apply fails.", "Choose another address, or free this one first.")
}

func (s site) checkNotOnNode(ctx context.Context, ip netip.Addr) error {
	nodes, _ := s.from.Cluster.Nodes(ctx, snapshot.Shared) // Without the list, the way back covers this.
	for _, node := range nodes {
		if slices.Contains(node.Addresses, ip) {
			return taken(fmt.Sprintf("Node %s has %s. So Service %s cannot have it.", node.Name, ip, s.svc.Name))
		}
	}
	return nil
}

// checkSharing refuses an IP on which another rule is in the way.
func (s site) checkSharing(ctx context.Context, spot model.Spot, leaving []model.Object) error {
	ports := model.PortsFor(s.svc.Service)
	if own := model.First(s.rules, func(rule *model.Object) bool { return rule.Ports.Fit(s.svc.Service) }); own != nil {
		ports = own.Ports
	}
	for _, other := range s.RulesAt(spot) {
		if slices.ContainsFunc(leaving, func(rule model.Object) bool { return rule.ID == other.ID }) || s.clashesInCluster(ctx, other) {
			continue
		}
		if ports.Overlaps(other.Ports) {
			return refuse("The address's ports are taken",
				fmt.Sprintf("On %s, %s takes %s. Service %s needs %s. An external Service takes the whole range from its lowest port to its highest.",
					spot.IP, describe(other), other.Ports, s.svc.Name, ports),
				"Unless this run frees those ports first, the apply fails.",
				"Choose another address, or other ports. If that Service is gone, lbfrontend_orphan_sweep removes its frontend.")
		}
		if reserved := s.LastingAt(spot); spot.IsInternal() && (reserved == nil || reserved.Purpose != model.SharedPurpose) {
			return taken(fmt.Sprintf("On %s there is %s. Services can share an internal address only if it is reserved with the purpose %s.", spot.IP, describe(other), model.SharedPurpose))
		}
	}
	return nil
}

// clashesInCluster reports whether the check that all controllers share will refuse the rule's Service. That one can wait for it to move.
func (s site) clashesInCluster(ctx context.Context, rule model.Object) bool {
	visible, _ := s.from.Cluster.Visible(ctx, s.svc.Name.Namespace, s.from.Freshness) // Without the list, the rule itself is refused.
	return slices.ContainsFunc(visible, func(other *cluster.Live) bool {
		if other.Name != rule.Origin.Workload.Name || !slices.Contains(other.Addresses, rule.IP) {
			return false
		}
		_, clash := s.svc.CommonPort(other.Service)
		return clash && model.First(s.RulesOf(other.Service), func(own *model.Object) bool { return own.ID == rule.ID }) != nil
	})
}

// checkAttachments refuses to move a rule that Private Service Connect publishes. Google does not let the controller delete it.
func (s site) checkAttachments(ctx context.Context, rules []model.Object) error {
	if !slices.ContainsFunc(rules, model.Object.IsInternal) {
		return nil
	}
	attachments, err := s.reserver.Client.Everywhere(ctx, s.Region.Project, snapshot.Shared, model.ServiceAttachments)
	if api.Forbidden(err) {
		s.from.Notes.Skip("Whether Private Service Connect publishes the Service", "this needs compute.serviceAttachments.list")
		return nil
	}
	for _, attachment := range attachments {
		if rule := model.First(rules, func(rule *model.Object) bool { return slices.Contains(attachment.Uses, rule.ID) }); rule != nil {
			return refuse("Private Service Connect holds the frontend",
				fmt.Sprintf("The %s publishes %s. Google does not let the controller move that frontend.", attachment, describe(*rule)),
				"Unless this run deletes the service attachment first, the apply fails.", "Delete the service attachment, and create it again after the move.")
		}
	}
	return err
}

func describe(rule model.Object) string {
	if name := rule.Origin.Workload.Service(); !name.IsZero() {
		return fmt.Sprintf("%s of a Service %s", rule, name)
	}
	return rule.String()
}
