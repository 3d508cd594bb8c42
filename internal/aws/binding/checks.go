package binding

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Check returns the load balancer if the binding can have its port there.
// An ID without a group name is that of a binding which does not exist yet.
func Check(ctx context.Context, client *api.Client, id ID, spec Spec, freshness snapshot.Freshness) (model.LoadBalancer, error) {
	lb, err := client.LoadBalancer(ctx, id.LoadBalancer, freshness)
	if err != nil {
		return model.LoadBalancer{}, refusal.Under(refusal.At("load_balancer_arn"), "Cannot read the load balancer", err)
	}
	if lb, err = client.WithBoundServices(ctx, lb, freshness); err != nil {
		return model.LoadBalancer{}, err
	}
	if err = checkBindable(lb, id, spec); err != nil && freshness == snapshot.Shared {
		return Check(ctx, client, id, spec, snapshot.Fresh)
	}
	return lb, err
}

func checkBindable(lb model.LoadBalancer, id ID, spec Spec) error {
	if !lb.Origin().IsZero() {
		return &refusal.Error{
			Summary: "Load balancer belongs to a controller",
			Detail: fmt.Sprintf("The %s cannot have a binding. Its controller deletes each listener that it did not make. "+
				"It also deletes the load balancer with its %s.", lb.Describe(), lb.Origin().Workload),
			Unless:   "Unless this run removes lend_to from the load balancer first, the apply fails.",
			Cure:     "Create an " + model.LoadBalancerType + " without lend_to. Then add an " + model.BindingType + " for each Service port.",
			Argument: refusal.At("load_balancer_arn"),
			// The same run can take back a loan that no controller has taken up.
			Live: lb.Tags.Marked(), Expected: true,
		}
	}
	if spec.IPv6 && lb.AddressType != model.DualStack {
		return &refusal.Error{
			Summary:  "IPv6 targets on an IPv4 load balancer",
			Detail:   fmt.Sprintf("Load balancer %q is not dual-stack, so it cannot have IPv6 targets.", lb.Name),
			Unless:   "Unless this run makes the load balancer dual-stack first, the apply fails.",
			Cure:     "Set the load balancer's ip_address_type to \"dualstack\".",
			Argument: refusal.At("ip_address_type"),
			Live:     true, Expected: true,
		}
	}
	listener, taken := lb.Listener(id.Port)
	if err := checkUDP(lb, spec); err != nil && !listener.Protocol.CarriesUDP() {
		return err
	}
	if !taken || id.GroupName != "" && id.owns(listener) {
		return nil
	}
	refused := &refusal.Error{
		Summary:  "Port in use",
		Detail:   fmt.Sprintf("Load balancer %q already has a %s listener on port %d. Its ARN is %s.", lb.Name, listener.Protocol, id.Port, listener.ARN),
		Unless:   fmt.Sprintf("Unless this run frees port %d first, the apply fails. If this run moves the port here, there is nothing to do.", id.Port),
		Cure:     "Choose another port. For TCP and UDP on one port, use one binding with protocol = \"TCP_UDP\".",
		Argument: refusal.At("port"),
		Live:     true,
		Obstacle: refusal.Obstacle{ID: ID{LoadBalancer: model.Reference{ARN: lb.ARN}, Port: id.Port}.String(), Ours: listener.BindingGroup() != ""},
	}
	if listener.BindingGroup() != "" {
		refused.Detail += fmt.Sprintf(" It is the binding of Service %s. It may belong to another resource, to an interrupted apply, or to this resource if that is tainted.",
			listener.BoundService)
		refused.Cure += " " + siblings.DestroyFirst + " To manage that binding here, import it:\n\n" +
			refusal.ImportBlock(model.BindingType, refused.Obstacle.ID)
	}
	return refused
}

// checkUDP refuses a UDP listener that AWS would refuse on a dual-stack load balancer.
func checkUDP(lb model.LoadBalancer, spec Spec) error {
	refused := &refusal.Error{Summary: "UDP on a dual-stack load balancer", Live: true, Expected: true}
	switch {
	case !spec.Protocol.CarriesUDP() || lb.AddressType != model.DualStack:
		return nil
	case !lb.SourceNAT:
		refused.Detail = fmt.Sprintf("Load balancer %q is dual-stack, so UDP needs source NAT prefixes. It has none.", lb.Name)
		refused.Unless = "Unless this run turns on ipv6_source_nat first, the apply fails."
		refused.Cure, refused.Argument = "Set the load balancer's ipv6_source_nat to true.", refusal.At("protocol")
	case !spec.IPv6:
		refused.Detail = fmt.Sprintf("Load balancer %q is dual-stack, so it sends UDP only to IPv6 targets.", lb.Name)
		refused.Unless = "Unless this run changes the load balancer to IPv4 first, the apply fails."
		refused.Cure, refused.Argument = `Set ip_address_type = "ipv6" here, and give the pods IPv6 addresses.`, refusal.At("ip_address_type")
	default:
		return nil
	}
	return refused
}

// Ignored returns the warning with which a destroy stops managing a binding whose
// listener or target group an ignore rule matches, or nil if none does.
func (b Binding) Ignored(rules ownership.IgnoreRules) []refusal.Warning {
	parts := []ownership.Entry{{Key: groupKey, Name: b.Group.Name}, owners.Hold{}.ListenerEntry(b.Listener, b.LoadBalancer)}
	for i, arn := range []model.ARN{b.Group.ARN, b.Listener.ARN} {
		part := parts[i]
		if ignoreRule, matches := rules.Match(part); matches && arn != "" {
			return []refusal.Warning{{
				Summary: "Binding left in place",
				Detail:  fmt.Sprintf("Terraform stops managing the binding, and deletes no part of it. Its %s matches %s.", part, ignoreRule),
			}}
		}
	}
	return nil
}

// CheckUnbind refuses to take down a binding whose target group somebody else's listener or rule uses, or whose listener has a rule.
func (b Binding) CheckUnbind() error {
	var users []string
	for _, listener := range b.LoadBalancer.Listeners {
		if slices.Contains(listener.TargetGroups, b.Group.ARN) && (listener.ARN != b.Listener.ARN || !b.Forwards()) {
			users = append(users, fmt.Sprintf("the listener on port %d", listener.Port))
		}
		for _, rule := range listener.Rules {
			if listener.ARN == b.Listener.ARN && b.Forwards() {
				return ruleOnListener(listener, rule)
			}
			if slices.Contains(rule.TargetGroups, b.Group.ARN) {
				users = append(users, fmt.Sprintf("the rule with priority %s on port %d", rule.Priority, listener.Port))
			}
		}
	}
	for _, arn := range b.Group.LoadBalancers {
		if arn != b.LoadBalancer.ARN && b.LoadBalancer.ARN != "" {
			users = append(users, fmt.Sprintf("load balancer %q", arn.Name()))
		}
	}
	if len(users) == 0 {
		return nil
	}
	return &refusal.Error{
		Summary: "Target group still in use",
		Detail:  fmt.Sprintf("Target group %q is also used by %s. This resource did not set that up.", b.Group.Name, strings.Join(users, " and ")),
		Unless:  "Unless this run sends that traffic to another target group first, the destroy fails.",
		Cure:    "Send that traffic to another target group, and then destroy again.",
		Live:    true,
	}
}

func ruleOnListener(listener model.Listener, rule model.ListenerRule) error {
	return &refusal.Error{
		Summary: "Listener still in use",
		Detail:  fmt.Sprintf("The listener on port %d has a rule with priority %s, which somebody else made. It would be deleted with the listener.", listener.Port, rule.Priority),
		Unless:  "Unless this run removes that rule first, the destroy fails.",
		Cure:    "Remove that rule, and then destroy again.",
		Live:    true,
	}
}

// CheckTakeover is CheckSuccessor for a new binding on a port that another has, as after a rename or a taint.
func (b Binder) CheckTakeover(ctx context.Context, want Declaration) error {
	live, err := Read(ctx, b.AWS, ID{LoadBalancer: want.ID.LoadBalancer, Port: want.ID.Port}, snapshot.Shared)
	if err != nil {
		return nil //nolint:nilerr // The port is no binding's, or Check reports the failure.
	}
	prior := Declaration{ID: want.ID, Spec: Spec{Service: live.Group.BoundService()}, InCluster: targetgroupbinding.Binding{TargetGroupARN: string(live.Group.ARN)}}
	prior.InCluster.Namespace, prior.InCluster.ServiceName = prior.Spec.Service.Namespace, prior.Spec.Service.Name
	return errors.Join(b.CheckSuccessor(ctx, want.Targets(), prior.Targets()), CheckAttributes(ctx, b.AWS, want.Spec, live.Group.ARN))
}

func untaggedWarnings(d Declaration) []refusal.Warning {
	if d.InCluster.API != targetgroupbinding.AutoModeAPI || d.Spec.Tags[model.TagAutoModeCluster] != "" {
		return nil
	}
	return []refusal.Warning{{
		Summary: targets.NoTargetsYet, Argument: refusal.At("tags"),
		Detail: fmt.Sprintf("EKS Auto Mode registers targets only in a target group that has the tag %s.", model.TagAutoModeCluster),
		Cure:   "Add that tag to tags, with the cluster's name as its value.",
	}}
}
