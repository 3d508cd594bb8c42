package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// arrivalTime is how long an update waits for a Service that the same apply may be creating.
const arrivalTime = 10 * time.Second

const unhealthyCure = "Check that the pods are ready, and that they answer the health_check. Check that their security groups admit the load balancer."

// serviceProblem is what leaves a binding with no targets. The zero value is no problem.
type serviceProblem struct {
	argument, detail string
}

// problemOf says what the cluster lacks for the declaration. A Service that cannot be read has no problem.
func (b Binder) problemOf(ctx context.Context, d Declaration, freshness snapshot.Freshness) serviceProblem {
	client, err := b.Cluster(ctx)
	if err != nil {
		return serviceProblem{}
	}
	name, servicePort := d.Spec.Service, d.InCluster.ServicePort
	hasPort := func(port workload.Port) bool {
		return port.Name == servicePort || strconv.Itoa(int(port.Number)) == servicePort
	}
	switch svc, presence, _ := client.Service(ctx, name, freshness); {
	case presence == workload.Absent:
		return serviceProblem{"service", fmt.Sprintf("The cluster has no Service %s.", name)}
	case presence == workload.Unknown:
		return serviceProblem{}
	case !slices.ContainsFunc(svc.Ports, hasPort):
		return serviceProblem{"service_port", fmt.Sprintf("Service %s has no port %s.", name, servicePort)}
	case d.Spec.TargetType == model.TargetNodes && svc.Type == workload.ClusterIP:
		return serviceProblem{"target_type", fmt.Sprintf("Service %s is of type ClusterIP, but instance targets need a node port.", name)}
	default:
		return serviceProblem{}
	}
}

// advice warns of what would leave a binding without targets. None of it is an
// error, since the Service may come, or change, later.
func (b Binder) advice(ctx context.Context, d Declaration) []refusal.Warning {
	const summary = "The binding has no targets yet"
	var warnings []refusal.Warning
	if missing := b.problemOf(ctx, d, snapshot.Fresh); missing != (serviceProblem{}) {
		warnings = append(warnings, refusal.Warning{
			Summary: summary, Detail: missing.detail,
			Cure: "Create or change the Service, or correct this binding. The controller then registers the targets.", Argument: refusal.At(missing.argument),
		})
	}
	if ControllerOfAPI(d.InCluster.API) == model.AutoMode && d.Spec.Tags[model.TagAutoModeCluster] == "" {
		warnings = append(warnings, refusal.Warning{
			Summary: summary, Argument: refusal.At("tags"),
			Detail: fmt.Sprintf("EKS Auto Mode registers targets only in a target group that has the tag %s.", model.TagAutoModeCluster),
			Cure:   "Add that tag to tags, with the cluster's name as its value.",
		})
	}
	return warnings
}

// CheckTargets warns a plan of a binding that has no healthy target.
func (b Binder) CheckTargets(ctx context.Context, d Declaration) []refusal.Warning {
	targets, err := b.AWS.Targets(ctx, model.ARN(d.InCluster.TargetGroupARN))
	if err != nil {
		return []refusal.Warning{{Summary: "The binding's targets were not checked", Detail: fmt.Sprintf("The provider could not read the targets of port %d: %v.", d.ID.Port, err)}}
	}
	if targets.Healthy > 0 {
		return nil
	}
	if targets.Registered > 0 {
		return []refusal.Warning{{
			Summary: "The binding has no healthy target", Argument: refusal.At("service"),
			Detail: fmt.Sprintf("Port %d has %d targets, and none is healthy (%s).", d.ID.Port, targets.Registered, targets.Trouble),
			Cure:   unhealthyCure,
		}}
	}
	problem := cmp.Or(b.problemOf(ctx, d, snapshot.Shared), serviceProblem{argument: "service"})
	return []refusal.Warning{{
		Summary: "The binding has no targets", Argument: refusal.At(problem.argument),
		Detail: strings.TrimSpace(fmt.Sprintf("Clients get no answer on port %d, because its target group is empty. %s", d.ID.Port, problem.detail)),
		Cure:   fmt.Sprintf("Check that Service %s matches this binding and has ready pods. Check that the controller runs.", d.Spec.Service),
	}}
}

// CheckSuccessor refuses to take a port that has targets to a Service, or a Service's port, that the cluster lacks.
func (b Binder) CheckSuccessor(ctx context.Context, want, prior Declaration) error {
	if want.Spec.Service == prior.Spec.Service && want.InCluster.ServicePort == prior.InCluster.ServicePort && want.Spec.TargetType == prior.Spec.TargetType {
		return nil
	}
	missing := b.problemOf(ctx, want, snapshot.Fresh)
	if missing == (serviceProblem{}) || prior.InCluster.TargetGroupARN == "" {
		return nil
	}
	if targets, err := b.AWS.Targets(ctx, model.ARN(prior.InCluster.TargetGroupARN)); err != nil || targets.Registered == 0 {
		return err
	}
	return &refusal.Error{
		Summary:  "The port would lose its targets",
		Detail:   fmt.Sprintf("%s With this change, the port would have no targets. For now, port %d still leads to Service %s.", missing.detail, prior.ID.Port, prior.Spec.Service),
		Unless:   fmt.Sprintf("The apply fails unless this run creates or changes Service %s first.", want.Spec.Service),
		Cure:     "Check the value. If this configuration creates or changes the Service, make this resource depend on it.",
		Argument: refusal.At(missing.argument), Live: true, Obstacle: refusal.Obstacle{ID: want.Spec.Service.String()},
	}
}

// awaitSuccessor is CheckSuccessor with a short wait.
func (b Binder) awaitSuccessor(ctx context.Context, want, prior Declaration) error {
	return wait.Briefly(ctx, "Service "+want.Spec.Service.String(), arrivalTime, func(ctx context.Context) error {
		err := b.CheckSuccessor(ctx, want, prior)
		if len(refusal.Obstacles(err)) > 0 {
			return wait.Again(err)
		}
		return err
	})
}

// CheckTakeover is CheckSuccessor for a new binding on a port that another has, as after a rename or a taint.
func (b Binder) CheckTakeover(ctx context.Context, want Declaration) error {
	live, err := Read(ctx, b.AWS, ID{LoadBalancer: want.ID.LoadBalancer, Port: want.ID.Port}, snapshot.Shared)
	if err != nil {
		return nil //nolint:nilerr // The port is no binding's, or Check reports the failure.
	}
	prior := Declaration{ID: want.ID, Spec: Spec{Service: live.Group.BoundService()}, InCluster: cluster.Binding{TargetGroupARN: string(live.Group.ARN)}}
	return errors.Join(b.CheckSuccessor(ctx, want, prior), CheckAttributes(ctx, b.AWS, want.Spec, live.Group.ARN))
}
