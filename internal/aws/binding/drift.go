package binding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// A Fault is one way in which a binding's parts are not as Terraform left them. Its values are kept in private state.
type Fault string

const (
	groupGone          Fault = "target_group_gone"
	listenerGone       Fault = "listener_gone"
	portTaken          Fault = "port_taken"
	listenerRedirected Fault = "listener_redirected"
	protocolChanged    Fault = "protocol_changed"
	inClusterGone      Fault = "binding_gone"
	inClusterGoing     Fault = "binding_terminating"
	inClusterRetargets Fault = "binding_redirected"
	moveUnfinished     Fault = "move_unfinished"
	serviceChanged     Fault = "service_changed"
)

var faultTexts = map[Fault]string{
	groupGone:          "The target group is gone.",
	listenerGone:       "The listener is gone.",
	portTaken:          "The listener is gone, and another listener has its port.",
	listenerRedirected: "The listener sends its traffic to another target group.",
	protocolChanged:    "The listener has another protocol.",
	inClusterGone:      "The TargetGroupBinding is gone from the cluster.",
	inClusterGoing:     "The TargetGroupBinding is being deleted.",
	inClusterRetargets: "The TargetGroupBinding names another target group.",
	moveUnfinished:     "A move to another Service or cluster has not ended.",
	serviceChanged:     "The TargetGroupBinding and the target group's tag " + model.TagBoundService + " name different Services.",
}

// Drift is what a refresh found wrong with a binding.
type Drift struct {
	InAWS     []Fault `json:"aws,omitempty"`
	InCluster []Fault `json:"cluster,omitempty"`
}

// Faults returns what is wrong with the listener and the target group.
func (b Binding) Faults(declared Spec) []Fault {
	var faults []Fault
	if b.Group.ARN == "" {
		faults = append(faults, groupGone)
	}
	_, portHasListener := b.LoadBalancer.Listener(declared.Port)
	switch {
	case b.Listener.ARN == "" && portHasListener:
		return append(faults, portTaken)
	case b.Listener.ARN == "":
		return append(faults, listenerGone)
	case !b.Forwards():
		faults = append(faults, listenerRedirected)
	}
	if b.Listener.Protocol != declared.Protocol {
		faults = append(faults, protocolChanged)
	}
	return faults
}

// FaultsInCluster is FaultsOfTargets for a target group that this provider made, whose tag names the Service.
func FaultsInCluster(live targetgroupbinding.Binding, group model.TargetGroup) []Fault {
	faults := FaultsOfTargets(live, group)
	if len(faults) == 0 && group.ARN != "" && live.Service() != group.BoundService() {
		return []Fault{serviceChanged}
	}
	return faults
}

// FaultsOfTargets returns what is wrong with the TargetGroupBinding. With no target group, only its absence counts.
func FaultsOfTargets(live targetgroupbinding.Binding, group model.TargetGroup) []Fault {
	switch {
	case live.Name == "":
		return []Fault{inClusterGone}
	case live.Terminating:
		return []Fault{inClusterGoing}
	case !live.Partner.IsZero():
		return []Fault{moveUnfinished}
	case group.ARN == "":
		return nil
	case live.TargetGroupARN != string(group.ARN):
		return []Fault{inClusterRetargets}
	default:
		return nil
	}
}

// Warning explains a plan that brings the binding back in sync. Repairs is false if the apply changes nothing in AWS or the cluster.
func (d Drift) Warning(declared targets.Spec, repairs bool) refusal.Warning {
	var changedParts []string
	for _, fault := range slices.Concat(d.InAWS, d.InCluster) {
		changedParts = append(changedParts, cmp.Or(faultTexts[fault], string(fault)))
	}
	if len(changedParts) == 0 {
		changedParts = []string{"The state does not say which part. A plan that refreshes the binding shows it."}
	}
	warning := refusal.Warning{
		Summary: "The binding was changed outside Terraform",
		Detail: fmt.Sprintf("Traffic to %s may not reach Service %s. Somebody changed the binding outside Terraform, or an apply was interrupted:\n\n%s",
			declared.Entrance, declared.Service(), refusal.List(changedParts)),
		Cure: "The apply creates each missing part again, and changes the other parts back. If you wanted the change, edit or remove this resource.",
	}
	if !repairs {
		warning.Cure = "This apply only turns on force_destroy. It does not repair the binding. The next apply does."
	}
	return warning
}
