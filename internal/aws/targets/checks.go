package targets

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ArgAllowFrom is the argument that lists the security groups which the targets admit.
const ArgAllowFrom = "allow_from_security_groups"

// NoTargetsYet is the title of a warning that a binding is in place, and gets no targets.
const NoTargetsYet = "The binding has no targets yet"

// arrivalTime is how long an update waits for a Service that the same apply may be creating.
const arrivalTime = 10 * time.Second

const unhealthyCure = "Check that the pods are ready, and that they answer the health check. Check that their security groups admit the load balancer."

// serviceProblem is what leaves a binding with no targets. The zero value is no problem.
type serviceProblem struct {
	argument, detail string
}

// problemOf says what the cluster lacks for the binding. A Service that cannot be read has no problem.
func (k Keeper) problemOf(ctx context.Context, spec Spec, freshness snapshot.Freshness) serviceProblem {
	client, err := k.Clusters(ctx, spec.Cluster)
	if err != nil {
		return serviceProblem{}
	}
	name := spec.Service()
	svc, presence, _ := client.Service(ctx, name, freshness)
	switch _, hasPort := portOf(svc, spec.ServicePort); {
	case presence == workload.Absent:
		return serviceProblem{"service", fmt.Sprintf("The cluster has no Service %s.", name)}
	case presence == workload.Unknown:
		return serviceProblem{}
	case !hasPort:
		return serviceProblem{"service_port", fmt.Sprintf("Service %s has no port %s.", name, spec.ServicePort)}
	case model.TargetType(spec.TargetType) == model.TargetNodes && svc.Type == workload.ClusterIP:
		return serviceProblem{"target_type", fmt.Sprintf("Service %s is of type ClusterIP, but instance targets need a node port.", name)}
	default:
		return serviceProblem{}
	}
}

// unready is the problem of a Service that is seen to have no ready endpoint.
func (k Keeper) unready(ctx context.Context, spec Spec) serviceProblem {
	client, err := k.Clusters(ctx, spec.Cluster)
	if err != nil {
		return serviceProblem{}
	}
	if ready, err := client.HasReadyEndpoint(ctx, spec.Service(), snapshot.Fresh); ready || err != nil {
		return serviceProblem{}
	}
	return serviceProblem{"service", fmt.Sprintf("Service %s has no ready endpoint.", spec.Service())}
}

// advice warns of what would leave a binding without targets. It is no error, since the Service may come, or change, later.
func (k Keeper) advice(ctx context.Context, spec Spec) []refusal.Warning {
	missing := k.problemOf(ctx, spec, snapshot.Fresh)
	if missing == (serviceProblem{}) {
		return nil
	}
	return []refusal.Warning{{
		Summary: NoTargetsYet, Detail: missing.detail,
		Cure: "Create or change the Service, or correct this binding. The controller then registers the targets.", Argument: refusal.At(missing.argument),
	}}
}

// CheckTargets warns a plan of a binding that has no healthy target.
func (k Keeper) CheckTargets(ctx context.Context, spec Spec) []refusal.Warning {
	targets, err := k.AWS.Targets(ctx, spec.group())
	if err != nil {
		return []refusal.Warning{{Summary: "The binding's targets were not checked", Detail: fmt.Sprintf("The provider could not read the targets of %s: %v.", spec.Entrance, err)}}
	}
	if len(targets.Healthy) > 0 {
		return nil
	}
	if targets.Registered > 0 {
		return []refusal.Warning{{
			Summary: "The binding has no healthy target", Argument: refusal.At("service"),
			Detail: fmt.Sprintf("There are %d targets behind %s, and none is healthy (%s).", targets.Registered, spec.Entrance, targets.Trouble),
			Cure:   unhealthyCure,
		}}
	}
	problem := cmp.Or(k.problemOf(ctx, spec, snapshot.Shared), serviceProblem{argument: "service"})
	return []refusal.Warning{{
		Summary: "The binding has no targets", Argument: refusal.At(problem.argument),
		Detail: strings.TrimSpace(fmt.Sprintf("Clients get no answer from %s, because it has no targets. %s", spec.Entrance, problem.detail)),
		Cure:   fmt.Sprintf("Check that Service %s matches this binding and has ready pods. Check that the controller runs.", spec.Service()),
	}}
}

// CheckSuccessor refuses to take a target group that has targets to a Service, or a Service's port, that would give it none.
func (k Keeper) CheckSuccessor(ctx context.Context, want, prior Spec) error {
	same := want.service() == prior.service() && want.ServicePort == prior.ServicePort && want.TargetType == prior.TargetType
	if same || prior.TargetGroupARN == "" {
		return nil
	}
	missing := k.problemOf(ctx, want, snapshot.Fresh)
	if missing == (serviceProblem{}) {
		missing = k.unready(ctx, want)
	}
	if missing == (serviceProblem{}) {
		return nil
	}
	if targets, err := k.AWS.Targets(ctx, prior.group()); err != nil || targets.Registered == 0 {
		return err
	}
	return &refusal.Error{
		Summary:  "The port would lose its targets",
		Detail:   fmt.Sprintf("%s With this change, there would be no targets. For now, %s still leads to %s.", missing.detail, prior.Entrance, prior.service()),
		Unless:   fmt.Sprintf("Unless this run creates or changes Service %s first, the apply fails.", want.Service()),
		Cure:     "Check the value. If this configuration creates or changes the Service, make this resource depend on it.",
		Argument: refusal.At(missing.argument), Live: true, Obstacle: refusal.Obstacle{ID: want.Service().String()},
	}
}

// AwaitSuccessor is CheckSuccessor with a short wait.
func (k Keeper) AwaitSuccessor(ctx context.Context, want, prior Spec) error {
	return wait.Briefly(ctx, want.service().String(), arrivalTime, func(ctx context.Context) error {
		err := k.CheckSuccessor(ctx, want, prior)
		if len(refusal.Obstacles(err)) > 0 {
			return wait.Again(err)
		}
		return err
	})
}

// CheckOthersRules warns the plan of a replacement that others have rules on the TargetGroupBinding. The refresh reports a failed read.
func (k Keeper) CheckOthersRules(ctx context.Context, applied Spec) []refusal.Warning {
	client, err := k.Clusters(ctx, applied.Cluster)
	if err != nil {
		return nil
	}
	if live, _ := (Connection{client: client}).locate(ctx, applied.BindingName, model.TargetGroup{}); !live.HasOthersRules() {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Other people's rules are deleted with the TargetGroupBinding",
		Detail: fmt.Sprintf("%s has rules in spec.networking that this resource did not make. The replacement does not have them. "+
			"So the controller blocks the traffic that they allow.", applied.BindingName),
		Cure: "Add their security groups to " + ArgAllowFrom + ", or put the rules on the new TargetGroupBinding after the apply.",
	}}
}
