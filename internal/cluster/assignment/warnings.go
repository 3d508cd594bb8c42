package assignment

import (
	"context"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Cautions says what Assign could cost the Service, as far as the shared reads show. A Spec
// with no addresses stands for a move to some that are not known yet.
func (a Assigner) Cautions(ctx context.Context, spec Spec) []refusal.Warning {
	svc, err := a.Cluster.Locate(ctx, spec.Workload, snapshot.Shared)
	switch {
	case err != nil:
		return nil
	case svc == nil:
		return []refusal.Warning{a.notThereYet(ctx, spec)}
	}
	d, _ := a.dialectOf(ctx, spec, svc)
	if d == nil || !spec.writes(d) {
		return nil
	}
	leaving := address.Without(d.Traits().Concerning(spec.Addresses, svc.Addresses), spec.Addresses)
	switch d := d.(type) {
	case dialect.Announcer:
		return d.Risks(ctx, a.sources(snapshot.Shared), svc, spec.Addresses)
	case dialect.Warner:
		return d.Warnings(ctx, a.sources(snapshot.Shared), svc, spec.Addresses, leaving)
	}
	return nil
}

// notThereYet warns of a name that may be mistyped, ahead of a long wait for it.
func (a Assigner) notThereYet(ctx context.Context, spec Spec) refusal.Warning {
	name := spec.Workload.Name
	warning := refusal.Warning{
		Summary: "The " + string(spec.Workload.Kind) + " does not exist yet",
		Detail:  fmt.Sprintf("The cluster has no %s. The apply waits for it, and times out unless this run or another tool creates it.", spec.Workload),
		Cure:    "If you expected it to exist, check its name and the cluster.", Argument: spec.argument(),
	}
	if spec.Workload.Kind != workload.KindService {
		return warning
	}
	others, _ := a.Cluster.Visible(ctx, name.Namespace, snapshot.Shared) // Without the list there is nothing to suggest.
	var similar []string
	for _, other := range others {
		if checkType(other) == nil && isClose(other.Name, name) {
			similar = append(similar, other.Name.String())
		}
	}
	if len(similar) > 0 {
		warning.Cure += " These Services have a similar name:\n\n" + refusal.List(similar)
	}
	return warning
}

// isClose reports whether one name may be a slip for the other: a few wrong letters, a missing part, or another namespace.
func isClose(a, b workload.Name) bool {
	const fewLetters = 3
	if a.Namespace != b.Namespace {
		return a.Name == b.Name
	}
	return levenshtein.Distance(a.Name, b.Name, nil) <= fewLetters || strings.Contains(a.Name, b.Name) || strings.Contains(b.Name, a.Name)
}

// Drift says what happened to a Service that no longer stands as the Spec of its last apply says.
func (o Result) Drift(last Spec) []refusal.Warning {
	if len(last.Addresses) == 0 || address.Same(o.InForce(last.Verify), last.Addresses) {
		return nil
	}
	had, served := address.Phrase(last.Addresses), address.Phrase(o.Served)
	warning := refusal.Warning{
		Summary: "The Service's address changed outside Terraform", Argument: refusal.At("addresses"),
		Cure: "The next apply asks for the configured address again. If a chart or a GitOps tool made the change, remove the setting there first.",
	}
	switch {
	case o.ProbeFailure != nil:
		warning.Summary, warning.Argument = "The address does not answer", refusal.At("probe")
		warning.Detail = fmt.Sprintf("%s shows %s, but %v.", last.Workload, had, o.ProbeFailure)
		warning.Cure = "Check the pods and the controller. The next apply probes again, and fails if there is still no answer."
	case !last.writes(o.Dialect):
		warning.Detail = fmt.Sprintf("%s had %s. Now it is served at %s.", last.Workload, had, served)
		warning.Cure = "This resource does not change the Service. Bring the address back where the Service is defined, or change addresses."
	case len(o.Asked) == 0:
		warning.Detail = fmt.Sprintf("%s no longer asks for %s. It is served at %s. Somebody removed the request, or re-created the Service.", last.Workload, had, served)
	case !address.Same(o.Asked, last.Addresses):
		warning.Detail = fmt.Sprintf("%s now asks for %s, and not for %s.", last.Workload, address.Phrase(o.Asked), had)
	default:
		warning.Detail = fmt.Sprintf("%s still asks for %s, but it is served at %s.", last.Workload, had, served)
		warning.Cure = "The next apply tells the controller to try again."
	}
	return []refusal.Warning{warning}
}
