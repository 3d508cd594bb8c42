package aws

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// BindingSpec is the AWS half of a binding: a listener that forwards to a target group of its own.
type BindingSpec struct {
	Port           int32
	Protocol       Protocol
	CertificateARN string
	SSLPolicy      string

	Service     workload.Name
	TargetType  TargetType
	IPv6        bool
	HealthCheck HealthCheck
	// Tags and Attributes are the target group's, and are owned key by key.
	Tags       Tags
	Attributes map[string]string
}

// BindingID finds a binding's parts. GroupName and Listener are empty until they are known.
type BindingID struct {
	LoadBalancer Reference
	Port         int32
	GroupName    string
	Listener     ARN
}

// Binding is what exists of a binding. A part that does not is zero.
type Binding struct {
	LoadBalancer LoadBalancer
	Listener     Listener
	Group        TargetGroup
}

// Forwards says whether the listener and the target group exist and are joined.
func (b Binding) Forwards() bool {
	return b.Group.ARN != "" && b.Listener.bindingGroup() == b.Group.ARN
}

// ParseBindingID reads <load balancer>:<port>.
func ParseBindingID(id string) (BindingID, error) {
	at := strings.LastIndex(id, ":")
	port, err := strconv.ParseUint(strings.TrimSpace(id[at+1:]), 10, 16)
	if at < 0 || err != nil || port == 0 {
		return BindingID{}, fmt.Errorf("%q is not of the form <load balancer ARN>:<port>", id)
	}
	ref, err := ParseReference(id[:at])
	return BindingID{LoadBalancer: ref, Port: int32(port)}, err
}

func (id BindingID) String() string { return fmt.Sprintf("%s:%d", id.LoadBalancer, id.Port) }

// Check refuses what is wrong whatever the account holds.
func (s BindingSpec) Check() error {
	faults := []error{s.Tags.check(1, tagAutoModeCluster), s.HealthCheck.check()}
	if (s.Protocol == TLS) != (s.CertificateARN != "") || s.Protocol != TLS && s.SSLPolicy != "" {
		faults = append(faults, &refusal.Error{
			Summary:  "Invalid TLS settings",
			Detail:   "A TLS listener needs certificate_arn, and no other takes certificate_arn or ssl_policy.",
			Argument: refusal.At("protocol"),
		})
	}
	return errors.Join(faults...)
}

// GroupName is the name of a new binding's target group. It is the same at every
// attempt, so a create that was interrupted finds what it made.
func (s BindingSpec) GroupName(lb ARN) string {
	sum := sha256.Sum256(fmt.Appendln(nil, lb, s.Port, s.Protocol, s.TargetType, s.IPv6, s.Service))
	return fmt.Sprintf("%s%d-%x", ownPrefix, s.Port, sum)[:maxNameLength]
}

// groupProtocol is what the targets speak: TLS ends at the listener.
func (s BindingSpec) groupProtocol() Protocol {
	if s.Protocol == TLS {
		return TCP
	}
	return s.Protocol
}

// ReadBinding returns what exists of a binding. Without a group name, the binding
// is whichever one has the port, and ErrNotFound if none has.
func (c *Client) ReadBinding(ctx context.Context, id BindingID, freshness snapshot.Freshness) (binding Binding, err error) {
	if id.GroupName == "" {
		if id.GroupName, err = c.groupOnPort(ctx, id, freshness); err != nil {
			return Binding{}, err
		}
	}
	if binding.Group, err = c.bindingGroup(ctx, id.GroupName, freshness); err != nil {
		return Binding{}, err
	}
	// The listener is read last, since AWS deletes one whoever has changed it since.
	if binding.LoadBalancer, err = c.LoadBalancer(ctx, id.LoadBalancer, freshness); err != nil && !errors.Is(err, ErrNotFound) {
		return Binding{}, err
	}
	if listener, _ := binding.LoadBalancer.Listener(id.Port); id.owns(listener) {
		binding.Listener = listener
	}
	return binding, nil
}

func (c *Client) groupOnPort(ctx context.Context, id BindingID, freshness snapshot.Freshness) (string, error) {
	lb, err := c.LoadBalancer(ctx, id.LoadBalancer, freshness)
	if err != nil {
		return "", err
	}
	if listener, _ := lb.Listener(id.Port); listener.bindingGroup() != "" {
		return listener.bindingGroup().Name(), nil
	}
	return "", notFound("Binding not found",
		fmt.Sprintf("Load balancer %q has no listener on port %d that an %s made.", lb.Name, id.Port, bindingType),
		"Only such a listener can be imported: its target group is named "+ownPrefix+"*.")
}

func (id BindingID) owns(listener Listener) bool {
	return listener.ARN != "" && (listener.ARN == id.Listener || listener.bindingGroup().Name() == id.GroupName)
}

// bindingGroup returns the zero group if there is none of that name. Absence from
// the list is confirmed by asking for the name, and the other way round.
func (c *Client) bindingGroup(ctx context.Context, name string, freshness snapshot.Freshness) (TargetGroup, error) {
	byName := func() ([]TargetGroup, error) {
		groups, err := c.describeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{Names: []string{name}})
		if err != nil {
			return nil, err
		}
		return withTags(ctx, c, groups, targetGroupTags)
	}
	listed := func() ([]TargetGroup, error) { return c.BindingGroups(ctx, freshness) }
	reads := []func() ([]TargetGroup, error){byName, listed}
	if freshness == snapshot.Shared {
		slices.Reverse(reads)
	}
	for _, read := range reads {
		groups, err := read()
		if err != nil && !isGone(err) {
			return TargetGroup{}, err
		}
		if at := slices.IndexFunc(groups, func(g TargetGroup) bool { return g.Name == name }); at >= 0 {
			return groups[at], nil
		}
	}
	return TargetGroup{}, nil
}

// GroupAttributes returns a target group's attributes.
func (c *Client) GroupAttributes(ctx context.Context, group ARN) (map[string]string, error) {
	output, err := c.elb.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: group.pointer()})
	if err != nil {
		return nil, explain(err)
	}
	attributes := make(map[string]string, len(output.Attributes))
	for _, attribute := range output.Attributes {
		attributes[sdk.ToString(attribute.Key)] = sdk.ToString(attribute.Value)
	}
	return attributes, nil
}

// Targets counts a target group's targets.
type Targets struct {
	// Registered leaves out those that are on their way out.
	Registered int
	Healthy    int
}

// Targets returns the counts of a target group's targets. One that is gone has none.
func (c *Client) Targets(ctx context.Context, group ARN) (targets Targets, err error) {
	output, err := c.elb.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: group.pointer()})
	if isGone(err) {
		return Targets{}, nil
	}
	if err != nil {
		return Targets{}, explain(err)
	}
	for _, target := range output.TargetHealthDescriptions {
		state := cmp.Or(target.TargetHealth, &elbtypes.TargetHealth{}).State
		if state != elbtypes.TargetHealthStateEnumDraining && state != elbtypes.TargetHealthStateEnumUnhealthyDraining {
			targets.Registered++
		}
		if state == elbtypes.TargetHealthStateEnumHealthy {
			targets.Healthy++
		}
	}
	return targets, nil
}

// CheckUnserved is for a binding whose TargetGroupBinding the connected cluster does not have. Healthy
// targets then show that it lives in another, whose targets a second one would deregister.
func (c *Client) CheckUnserved(ctx context.Context, group TargetGroup) error {
	if group.ARN == "" {
		return nil
	}
	targets, err := c.Targets(ctx, group.ARN)
	if err != nil || targets.Healthy == 0 {
		return err
	}
	return &refusal.Error{
		Summary: "Target group is served from elsewhere",
		Detail: fmt.Sprintf("The connected cluster has no TargetGroupBinding for target group %q, which has healthy targets (%d). "+
			"This may not be the cluster of Service %s.", group.Name, targets.Healthy, group.BoundService()),
		Cure: "Check the provider's kubernetes settings. To move the binding to this cluster, first delete the TargetGroupBinding in the other, " +
			"or set multi_cluster = true in both. If there is no other, deregister the targets.",
		Live: true,
	}
}

// CheckBinding returns the load balancer if the binding can have its port there.
// An ID without a group name is that of a binding which does not exist yet.
func (c *Client) CheckBinding(ctx context.Context, id BindingID, spec BindingSpec, freshness snapshot.Freshness) (LoadBalancer, error) {
	lb, err := c.LoadBalancer(ctx, id.LoadBalancer, freshness)
	if err != nil {
		return LoadBalancer{}, refusal.Under(refusal.At("load_balancer_arn"), "Cannot read the load balancer", err)
	}
	if lb, err = c.withBoundServices(ctx, lb, freshness); err != nil {
		return LoadBalancer{}, err
	}
	if err = checkBindable(lb, id, spec); err != nil && freshness == snapshot.Shared {
		return c.CheckBinding(ctx, id, spec, snapshot.Fresh)
	}
	return lb, err
}

func checkBindable(lb LoadBalancer, id BindingID, spec BindingSpec) error {
	if !lb.Origin().IsZero() {
		return &refusal.Error{
			Summary: "Load balancer belongs to a controller",
			Detail: fmt.Sprintf("The %s cannot take a binding: its controller deletes every listener but its own, "+
				"and deletes the load balancer with its %s.", lb.Describe(), lb.Origin().Workload),
			Cure: "The way that lasts is an " + loadBalancerType + " of Terraform's own, without lend_to, " +
				"with an " + bindingType + " for each Service port.",
			Argument: refusal.At("load_balancer_arn"),
			// The same run can take back a loan that no controller has taken up.
			Live: lb.Tags.Marked(),
		}
	}
	if spec.IPv6 && lb.AddressType != DualStack {
		return &refusal.Error{
			Summary:  "IPv6 targets on an IPv4 load balancer",
			Detail:   fmt.Sprintf("Load balancer %q is not dual-stack.", lb.Name),
			Cure:     "Set its ip_address_type to \"dualstack\".",
			Argument: refusal.At("ip_address_type"),
			Live:     true,
		}
	}
	listener, taken := lb.Listener(id.Port)
	if !taken || id.GroupName != "" && id.owns(listener) {
		return nil
	}
	refused := &refusal.Error{
		Summary:  "Port in use",
		Detail:   fmt.Sprintf("Load balancer %q already has a %s listener on port %d, %s.", lb.Name, listener.Protocol, id.Port, listener.ARN),
		Cure:     "Choose another port. For TCP and UDP on one port, use one binding with protocol = \"TCP_UDP\".",
		Argument: refusal.At("port"),
		Live:     true,
	}
	if listener.bindingGroup() != "" {
		refused.Detail += fmt.Sprintf(" It is the binding of Service %s, made for another resource, in an apply that was interrupted, or for this one if it is tainted.", listener.BoundService)
		refused.Cure += " To manage that binding here, import it:\n\n" +
			refusal.ImportBlock(bindingType, BindingID{LoadBalancer: Reference{ARN: lb.ARN}, Port: id.Port}.String())
	}
	return refused
}

// Ignored returns the warning with which a destroy lets go of a binding whose
// listener or target group an ignore rule matches, or nil if none does.
func (b Binding) Ignored(rules ownership.IgnoreRules) []refusal.Warning {
	parts := []ownership.Entry{{Key: groupKey, Name: b.Group.Name}, tenancy{}.listenerEntry(b.Listener, b.LoadBalancer)}
	for i, arn := range []ARN{b.Group.ARN, b.Listener.ARN} {
		if rule, matches := rules.Match(parts[i]); matches && arn != "" {
			return []refusal.Warning{{
				Summary: "Binding left in place",
				Detail:  fmt.Sprintf("Terraform lets go of the binding without deleting any of it, because its %s matches %s.", parts[i], rule),
			}}
		}
	}
	return nil
}

// CheckUnbind refuses to take down a binding whose target group somebody else's listener uses.
func (b Binding) CheckUnbind() error {
	var users []string
	for _, listener := range b.LoadBalancer.Listeners {
		if slices.Contains(listener.TargetGroups, b.Group.ARN) && (listener.ARN != b.Listener.ARN || !b.Forwards()) {
			users = append(users, fmt.Sprintf("the listener on port %d", listener.Port))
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
		Detail:  fmt.Sprintf("Target group %q is also used by %s, in a way that this resource did not set up.", b.Group.Name, strings.Join(users, " and ")),
		Cure:    "Point that elsewhere first.",
		Live:    true,
	}
}

// DeclarableTags are the target group's tags that a binding may declare.
func (g TargetGroup) DeclarableTags() Tags {
	tags := g.Tags.Declarable()
	if cluster, tagged := g.Tags[tagAutoModeCluster]; tagged {
		tags[tagAutoModeCluster] = cluster
	}
	return tags
}

// Advice warns of what would leave the binding without targets. None of it is an
// error, since the Service may come, or change, later.
func (s BindingSpec) Advice(controller Controller, svc workload.Service, presence workload.Presence, servicePort string) []refusal.Warning {
	var warnings []refusal.Warning
	warn := func(argument, format string, args ...any) {
		warnings = append(warnings, refusal.Warning{
			Summary: "The binding has no targets yet", Detail: fmt.Sprintf(format, args...), Argument: refusal.At(argument),
		})
	}
	hasPort := func(port workload.Port) bool {
		return port.Name == servicePort || strconv.Itoa(int(port.Number)) == servicePort
	}
	switch {
	case presence == workload.Absent:
		warn("service", "The cluster has no Service %s. Its endpoints are registered once it exists.", s.Service)
	case presence == workload.Unknown:
	case !slices.ContainsFunc(svc.Ports, hasPort):
		warn("service_port", "Service %s has no port %s.", s.Service, servicePort)
	case s.TargetType == TargetNodes && svc.Type == workload.ClusterIP:
		warn("target_type", "Service %s is of type ClusterIP, and instance targets need a node port.", s.Service)
	}
	if controller == AutoMode && s.Tags[tagAutoModeCluster] == "" {
		warn("tags", "EKS Auto Mode registers targets only in a target group that has the tag %s, with the cluster's name.", tagAutoModeCluster)
	}
	return warnings
}
