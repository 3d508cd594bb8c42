package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/evidence"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Await waits until the query matches one load balancer that is ready for use.
// Two matches are an error at once.
func Await(ctx context.Context, client *api.Client, query Query, witness workload.Witness) (lb model.LoadBalancer, err error) {
	var previous []model.Listener
	var activeSince time.Time
	err = wait.Until(ctx, "a "+query.noun()+" "+query.String(), func(ctx context.Context) error {
		var err error
		tagged, _ := query.AsTagged(ctx, witness, snapshot.Fresh)
		lb, err = LoadBalancer(ctx, client, tagged, snapshot.Fresh)
		if errors.Is(err, api.ErrNotFound) || api.IsThrottled(err) {
			return cmp.Or(checkNotClassic(ctx, witness, tagged.Workload.Service()), wait.Again(err))
		}
		if err != nil {
			return err
		}
		if err := lb.CheckActive(); err != nil || lb.Origin().IsZero() {
			return err
		}
		steady := slices.EqualFunc(previous, lb.Listeners, func(a, b model.Listener) bool { return a.ARN == b.ARN })
		previous, activeSince = lb.Listeners, cmp.Or(activeSince, time.Now())
		census := evidence.CensusFor(ctx, witness, lb.Workload(), snapshot.Fresh)
		if lb.Workload().Kind != workload.KindService {
			return checkRouting(lb, census, steady, time.Since(activeSince))
		}
		return checkServing(lb, census, steady)
	})
	return lb, err
}

// checkServing returns wait.Again until the controller has made every listener.
// Where the Service cannot be seen, listeners that were the same on two reads must do.
func checkServing(lb model.LoadBalancer, census workload.Census, steady bool) error {
	svc, presence := census.Service(lb.Workload())
	_, sameName := census.Lookup(lb.Origin().Service)
	switch {
	case presence == workload.Absent && sameName == workload.Present:
		return wait.Again(fmt.Errorf("load balancer %q belongs to an earlier Service of the same name", lb.Name))
	case svc.Terminating:
		return wait.Again(fmt.Errorf("load balancer %q is being deleted with its Service", lb.Name))
	case len(lb.Listeners) == 0:
		return wait.Again(fmt.Errorf("load balancer %q has no listener yet", lb.Name))
	case presence != workload.Present && !steady:
		return wait.Again(fmt.Errorf("load balancer %q may still be getting listeners", lb.Name))
	}
	for _, port := range svc.Ports {
		if _, ok := lb.Listener(port.Number); !ok {
			return wait.Again(fmt.Errorf("load balancer %q has no listener on port %d yet", lb.Name, port.Number))
		}
	}
	return nil
}

// routeTime is how long a Gateway's load balancer is waited on for its first listener. It gets none until the Gateway has a route.
const routeTime = 10 * time.Second

// checkRouting is checkServing for an Ingress, a group or a Gateway. The controller writes the status after it has made every listener.
func checkRouting(lb model.LoadBalancer, census workload.Census, steady bool, active time.Duration) error {
	object, presence := census.Find(lb.Workload())
	mayHaveNone := lb.Workload().Kind == workload.KindGateway && active > routeTime
	switch {
	case object.Terminating:
		return wait.Again(fmt.Errorf("load balancer %q is being deleted with %s", lb.Name, object.Ref))
	case len(lb.Listeners) == 0 && !mayHaveNone:
		return wait.Again(fmt.Errorf("load balancer %q has no listener yet", lb.Name))
	case presence == workload.Present && !Serves(lb, object.Hostnames):
		return wait.Again(fmt.Errorf("the status of %s does not name load balancer %q yet", object.Ref, lb.Name))
	case !steady:
		return wait.Again(fmt.Errorf("load balancer %q may still be getting listeners", lb.Name))
	default:
		return nil
	}
}

// WhyNoLoadBalancer explains a Service that will not get a Network Load Balancer as it is, or returns "".
func WhyNoLoadBalancer(svc workload.Service) string {
	controller, claimed := model.ControllerOf(svc)
	switch {
	case svc.Type != workload.LoadBalancer && controller != model.LoadBalancerController:
		return fmt.Sprintf("Service %s is of type %s, not LoadBalancer.", svc.Name, svc.Type)
	case svc.LoadBalancerIP != "":
		return fmt.Sprintf("Service %s sets spec.loadBalancerIP, which no AWS controller supports. Use lbfrontend_service_annotations instead.", svc.Name)
	case claimed || svc.Class != "":
		return ""
	case svc.Annotations[model.AnnotationType] == "external":
		return fmt.Sprintf("Service %s has the type \"external\". A controller serves that type only if %s is \"ip\" or \"instance\".", svc.Name, model.AnnotationTargetType)
	default:
		return fmt.Sprintf("Service %s has no loadBalancerClass, and %s is not \"nlb\". So it gets a Classic Load Balancer.", svc.Name, model.AnnotationType)
	}
}

// checkNotClassic refuses to wait for a Service that a Classic Load Balancer serves, and that asks for nothing else.
func checkNotClassic(ctx context.Context, witness workload.Witness, name workload.Name) error {
	if name.IsZero() {
		return nil
	}
	svc, _, _ := witness.Service(ctx, name, snapshot.Fresh) // One that cannot be read has no host name.
	_, claimed := model.ControllerOf(svc)
	if claimed || svc.Class != "" || svc.Terminating || !slices.ContainsFunc(svc.Hostnames, model.OtherDNSName.MatchString) {
		return nil
	}
	return &refusal.Error{
		Summary: "The Service has a Classic Load Balancer",
		Detail:  fmt.Sprintf("Service %s uses the Classic Load Balancer %s. It will not get a Network Load Balancer.", name, svc.Hostnames[0]),
		Cure: fmt.Sprintf("Create the Service again with the annotation %s: \"nlb\", or with the loadBalancerClass of another controller. "+
			"If this configuration does that, make this resource depend on the Service.", model.AnnotationType),
		Argument: refusal.At("service"),
	}
}
