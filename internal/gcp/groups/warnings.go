package groups

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// warnings says why traffic would not reach the Service through groups that exist. What the cluster does not answer is left out.
func (m Manager) warnings(ctx context.Context, spec Spec, seen view, found []model.Object, freshness snapshot.Freshness) []refusal.Warning {
	uid, err := m.Witness.UID(ctx, snapshot.Shared)
	if err != nil {
		return nil
	}
	if model.First(found, func(group *model.Object) bool { return group.Note.ClusterUID != uid }) != nil {
		return []refusal.Warning{{
			Summary: "The endpoint groups are another cluster's",
			Detail:  fmt.Sprintf("The groups %q were made for another cluster than the configured one. Its controller does not fill them.", spec.Name),
			Cure:    "Check the provider's kubernetes setting. If you have replaced the cluster, give this resource a new name.",
		}}
	}
	warnings := m.cautions(ctx, spec, freshness)
	var missed []string
	for _, group := range seen.groups {
		if group.ID.Name == spec.Name && group.Size > 0 && spec.isFor(&group) && group.Note.ClusterUID == uid && !slices.Contains(spec.Zones, group.ID.Zone) {
			missed = append(missed, group.ID.Zone)
		}
	}
	if len(missed) > 0 {
		warnings = append(warnings, refusal.Warning{
			Summary: "The Service has pods in another zone",
			Detail:  fmt.Sprintf("Service %s has endpoints in %s. This resource has no group there, so those pods get no traffic.", spec.Service, strings.Join(missed, ", ")),
			Cure:    "Add the zone to zones, or leave zones out.", Argument: refusal.At("zones"),
		})
	}
	return warnings
}

// cautions looks at a Service that exists. One that does not ask for groups yet may be about to get service_annotations.
func (m Manager) cautions(ctx context.Context, spec Spec, freshness snapshot.Freshness) []refusal.Warning {
	svc, presence, _ := m.Witness.Service(ctx, spec.Service, freshness)
	if presence != workload.Present {
		return nil
	}
	if !slices.ContainsFunc(svc.Ports, func(port workload.Port) bool { return port.Number == spec.Port }) {
		return []refusal.Warning{{
			Summary: "The Service does not have this port",
			Detail:  fmt.Sprintf("Service %s has no port %d, so the endpoint groups stay empty.", spec.Service, spec.Port),
			Cure:    "Give the port of the Service, and not that of its pods. If this run adds the port, there is nothing to do.", Argument: refusal.At("service_port"),
		}}
	}
	named := model.Object{ID: model.ID{Name: spec.Name}, Note: model.Note{Workload: workload.ServiceRef(spec.Service), Port: spec.Port}}
	if model.NamesGroup(svc, named) {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The Service does not use these endpoint groups",
		Detail:  fmt.Sprintf("The annotation %s of Service %s does not name %q. The groups stay empty until it does.", model.AnnotationGroups, spec.Service, spec.Name),
		Cure:    "Give the Service this resource's service_annotations. If this run does that, there is nothing to do.", Argument: refusal.At("service"),
	}}
}
