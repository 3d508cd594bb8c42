package binding

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Spec is the AWS half of a binding: a listener that forwards to a target group of its own.
type Spec struct {
	Port           int32
	Protocol       model.Protocol
	CertificateARN string
	SSLPolicy      string

	Service     workload.Name
	TargetType  model.TargetType
	IPv6        bool
	HealthCheck model.HealthCheck
	// Tags and Attributes are the target group's, and are owned key by key.
	Tags       model.Tags
	Attributes map[string]string
}

// ID finds a binding's parts. GroupName and Listener are empty until they are known.
type ID struct {
	LoadBalancer model.Reference
	Port         int32
	GroupName    string
	Listener     model.ARN
}

// Binding is what exists of a binding. A part that does not is zero.
type Binding struct {
	LoadBalancer model.LoadBalancer
	Listener     model.Listener
	Group        model.TargetGroup
}

// Forwards says whether the listener and the target group exist and are joined.
func (b Binding) Forwards() bool {
	return b.Group.ARN != "" && b.Listener.BindingGroup() == b.Group.ARN
}

// ParseID reads <load balancer>:<port>.
func ParseID(id string) (ID, error) {
	at := strings.LastIndex(id, ":")
	port, err := strconv.ParseUint(strings.TrimSpace(id[at+1:]), 10, 16)
	if at < 0 || err != nil || port == 0 {
		return ID{}, fmt.Errorf("%q is not of the form <load balancer ARN>:<port>", id)
	}
	ref, err := model.ParseReference(id[:at])
	return ID{LoadBalancer: ref, Port: int32(port)}, err
}

func (id ID) String() string { return fmt.Sprintf("%s:%d", id.LoadBalancer, id.Port) }

// Check refuses what is wrong whatever the account holds.
func (s Spec) Check() error {
	faults := []error{s.Tags.Check(1, model.TagAutoModeCluster), s.HealthCheck.Check()}
	if (s.Protocol == model.TLS) != (s.CertificateARN != "") || s.Protocol != model.TLS && s.SSLPolicy != "" {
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
func (s Spec) GroupName(lb model.ARN) string {
	sum := sha256.Sum256(fmt.Appendln(nil, lb, s.Port, s.Protocol, s.TargetType, s.IPv6, s.Service))
	return fmt.Sprintf("%s%d-%x", model.OwnPrefix, s.Port, sum)[:model.MaxNameLength]
}

// groupProtocol is what the targets speak: TLS ends at the listener.
func (s Spec) groupProtocol() model.Protocol {
	if s.Protocol == model.TLS {
		return model.TCP
	}
	return s.Protocol
}

// Read returns what exists of a binding. Without a group name, the binding
// is whichever one has the port, and ErrNotFound if none has.
func Read(ctx context.Context, client *api.Client, id ID, freshness snapshot.Freshness) (binding Binding, err error) {
	if id.GroupName == "" {
		if id.GroupName, err = groupOnPort(ctx, client, id, freshness); err != nil {
			return Binding{}, err
		}
	}
	if binding.Group, err = bindingGroup(ctx, client, id.GroupName, freshness); err != nil {
		return Binding{}, err
	}
	// The listener is read last, since AWS deletes one whoever has changed it since.
	if binding.LoadBalancer, err = client.LoadBalancer(ctx, id.LoadBalancer, freshness); err != nil && !errors.Is(err, api.ErrNotFound) {
		return Binding{}, err
	}
	if listener, _ := binding.LoadBalancer.Listener(id.Port); id.owns(listener) {
		binding.Listener = listener
	}
	return binding, nil
}

func groupOnPort(ctx context.Context, client *api.Client, id ID, freshness snapshot.Freshness) (string, error) {
	lb, err := client.LoadBalancer(ctx, id.LoadBalancer, freshness)
	if err != nil {
		return "", err
	}
	if listener, _ := lb.Listener(id.Port); listener.BindingGroup() != "" {
		return listener.BindingGroup().Name(), nil
	}
	return "", api.NotFound("Binding not found",
		fmt.Sprintf("Load balancer %q has no listener on port %d that an %s made.", lb.Name, id.Port, model.BindingType),
		"Only such a listener can be imported: its target group is named "+model.OwnPrefix+"*.")
}

func (id ID) owns(listener model.Listener) bool {
	return listener.ARN != "" && (listener.ARN == id.Listener || listener.BindingGroup().Name() == id.GroupName)
}

// bindingGroup returns the zero group if there is none of that name. Absence from
// the list is confirmed by asking for the name, and the other way round.
func bindingGroup(ctx context.Context, client *api.Client, name string, freshness snapshot.Freshness) (model.TargetGroup, error) {
	byName := func() ([]model.TargetGroup, error) { return client.TargetGroupsNamed(ctx, name) }
	listed := func() ([]model.TargetGroup, error) { return client.BindingGroups(ctx, freshness) }
	reads := []func() ([]model.TargetGroup, error){byName, listed}
	if freshness == snapshot.Shared {
		slices.Reverse(reads)
	}
	for _, read := range reads {
		groups, err := read()
		if err != nil && !api.IsGone(err) {
			return model.TargetGroup{}, err
		}
		if at := slices.IndexFunc(groups, func(g model.TargetGroup) bool { return g.Name == name }); at >= 0 {
			return groups[at], nil
		}
	}
	return model.TargetGroup{}, nil
}

// CheckUnserved is for a binding whose TargetGroupBinding the connected cluster does not have. Healthy
// targets then show that it lives in another, whose targets a second one would deregister.
func CheckUnserved(ctx context.Context, client *api.Client, group model.TargetGroup) error {
	if group.ARN == "" {
		return nil
	}
	targets, err := client.Targets(ctx, group.ARN)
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
			Detail: fmt.Sprintf("The %s cannot take a binding: its controller deletes every listener but its own, "+
				"and deletes the load balancer with its %s.", lb.Describe(), lb.Origin().Workload),
			Cure: "The way that lasts is an " + model.LoadBalancerType + " of Terraform's own, without lend_to, " +
				"with an " + model.BindingType + " for each Service port.",
			Argument: refusal.At("load_balancer_arn"),
			// The same run can take back a loan that no controller has taken up.
			Live: lb.Tags.Marked(), Expected: true,
		}
	}
	if spec.IPv6 && lb.AddressType != model.DualStack {
		return &refusal.Error{
			Summary:  "IPv6 targets on an IPv4 load balancer",
			Detail:   fmt.Sprintf("Load balancer %q is not dual-stack.", lb.Name),
			Cure:     "Set its ip_address_type to \"dualstack\".",
			Argument: refusal.At("ip_address_type"),
			Live:     true, Expected: true,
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
		Obstacle: refusal.Obstacle{ID: ID{LoadBalancer: model.Reference{ARN: lb.ARN}, Port: id.Port}.String(), Ours: listener.BindingGroup() != ""},
	}
	if listener.BindingGroup() != "" {
		refused.Detail += fmt.Sprintf(" It is the binding of Service %s, made for another resource, in an apply that was interrupted, or for this one if it is tainted.", listener.BoundService)
		refused.Cure += " " + siblings.DestroyFirst + " To manage that binding here, import it:\n\n" +
			refusal.ImportBlock(model.BindingType, refused.Obstacle.ID)
	}
	return refused
}

// Ignored returns the warning with which a destroy lets go of a binding whose
// listener or target group an ignore rule matches, or nil if none does.
func (b Binding) Ignored(rules ownership.IgnoreRules) []refusal.Warning {
	parts := []ownership.Entry{{Key: groupKey, Name: b.Group.Name}, owners.Hold{}.ListenerEntry(b.Listener, b.LoadBalancer)}
	for i, arn := range []model.ARN{b.Group.ARN, b.Listener.ARN} {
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
func DeclarableTags(g model.TargetGroup) model.Tags {
	tags := g.Tags.Declarable()
	if cluster, tagged := g.Tags[model.TagAutoModeCluster]; tagged {
		tags[model.TagAutoModeCluster] = cluster
	}
	return tags
}
