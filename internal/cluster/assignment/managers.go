package assignment

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Conflicts describes each of the fields that would change, and that anyone but the controller or this provider holds.
func Conflicts(d dialect.Dialect, svc *cluster.Live, fields cluster.Fields) []string {
	var conflicts []string
	for field, wanted := range fields {
		present, _ := svc.Value(field)
		managers := slices.DeleteFunc(svc.Managers(field), func(manager string) bool {
			return manager == apiserver.FieldManager || slices.Contains(d.Traits().Managers, manager)
		})
		if present != wanted && len(managers) > 0 {
			conflicts = append(conflicts, fmt.Sprintf("%s is %q, set by %s. It must become %q.", field, present, strings.Join(managers, " and "), wanted))
		}
	}
	slices.Sort(conflicts)
	return conflicts
}

// checkTakeover lets force take another manager's fields, and tells where that is sure not to last.
func checkTakeover(notes *dialect.Notes, d dialect.Dialect, svc *cluster.Live, fields cluster.Fields, force bool) error {
	if err := CheckGateway(notes, d, svc, fields); err != nil {
		return err
	}
	conflict := checkManagers(d, svc, fields)
	if !force {
		return conflict
	}
	if conflict != nil && !svc.Gateway.IsZero() && !svc.ThroughGateway() {
		notes.Warn(refusal.Warning{
			Summary: "The Gateway will undo the request",
			Detail:  fmt.Sprintf("Service %s gets its address from Gateway %s. The next change of the Gateway sets the old address again.", svc.Name, svc.Gateway),
			Cure:    gatewayCure(svc), Argument: refusal.At("force"),
		})
	}
	return nil
}

// CheckGateway refuses fields that the Service has from somewhere else than its Gateway's spec.infrastructure. No force can change those.
func CheckGateway(notes *dialect.Notes, d dialect.Dialect, svc *cluster.Live, fields cluster.Fields) error {
	if !svc.ThroughGateway() {
		return nil
	}
	if inherited := svc.Inherited(); len(inherited) > 0 {
		notes.Warn(refusal.Warning{
			Summary: "The Gateway's annotations are copied",
			Detail: fmt.Sprintf("Service %s gets these annotations from the metadata of Gateway %s. "+
				"It would lose them when spec.infrastructure gets its first annotation. So the provider copies them there:\n\n%s",
				svc.Name, svc.Gateway, refusal.List(slices.Sorted(maps.Keys(inherited)))),
			Cure: "From now on, change them in spec.infrastructure.annotations.", Argument: refusal.At("gateway"),
		})
	}
	if count := svc.GatewayAnnotationsAfter(fields); count > cluster.MaxGatewayAnnotations {
		return &refusal.Error{
			Summary: "The Gateway has too many annotations",
			Detail: fmt.Sprintf("With the provider's request, Gateway %s would have %d annotations in spec.infrastructure. The Gateway API allows %d.",
				svc.Gateway, count, cluster.MaxGatewayAnnotations),
			Unless: "Unless this run removes some of them first, the apply fails.",
			Cure:   "Remove annotations that the Service does not need.", Argument: refusal.At("gateway"), Live: true,
		}
	}
	elsewhere := maps.Clone(fields)
	maps.DeleteFunc(elsewhere, func(field cluster.Field, _ string) bool { return svc.OnGateway(field) })
	conflicts := Conflicts(d, svc, elsewhere)
	if len(conflicts) == 0 {
		return nil
	}
	return &refusal.Error{
		Summary: "The Gateway's controller sets another address",
		Detail:  fmt.Sprintf("The controller of Gateway %s sets these fields of Service %s:\n\n%s", svc.Gateway, svc.Name, refusal.List(conflicts)),
		Unless:  "Unless this run removes that setting first, the apply fails.",
		Cure: "Remove the address from where the controller takes it. Look at spec.addresses and metadata.annotations of the Gateway, " +
			"and at the controller's own settings, such as an EnvoyProxy.",
		Argument: refusal.At("gateway"), Live: true,
	}
}

// warnOfGatewayAddresses is for the controllers that turn spec.addresses into spec.externalIPs, which asks no load balancer for anything.
func warnOfGatewayAddresses(notes *dialect.Notes, svc *cluster.Live, wanted []netip.Addr) {
	others := address.Without(svc.ExternalIPs, wanted)
	if !svc.ThroughGateway() || len(others) == 0 {
		return
	}
	notes.Warn(refusal.Warning{
		Summary: "The Gateway also names another address",
		Detail: fmt.Sprintf("%s has %s in spec.externalIPs. No load balancer serves that address, but the Gateway's status may show it.",
			svc.Title(), address.Phrase(others)),
		Cure: "Remove spec.addresses from the Gateway.", Argument: refusal.At("gateway"),
	})
}

func gatewayCure(svc *cluster.Live) string {
	return fmt.Sprintf(`Remove the key from spec.infrastructure.annotations of Gateway %s. Or change the address there, and set mode = "verify".`, svc.Gateway)
}

// checkManagers refuses to change a field that anyone but the controller or this provider holds.
func checkManagers(d dialect.Dialect, svc *cluster.Live, fields cluster.Fields) error {
	conflicts := Conflicts(d, svc, fields)
	if len(conflicts) == 0 {
		return nil
	}
	cure := "Remove the setting from that tool's chart or manifest. Or change the address there, and set mode = \"verify\".\n\n" +
		"With force = true the provider overwrites the setting. The next run of that tool may then undo the change, or fail."
	if !svc.Gateway.IsZero() {
		cure = gatewayCure(svc)
	}
	return &refusal.Error{
		Summary: "Another manager sets the Service's address",
		Detail:  fmt.Sprintf("Another tool, such as Helm or Argo CD, sets the address of %s:\n\n%s", svc.Title(), refusal.List(conflicts)),
		Unless:  "Unless this run removes that setting first, the apply fails.",
		Cure:    cure, Argument: refusal.At("addresses"), Live: true,
	}
}
