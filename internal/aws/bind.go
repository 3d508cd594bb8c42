package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// groupKey is the entry of a binding's target group itself.
var groupKey = ownership.Key{Kind: ownership.TargetGroup}

func (g TargetGroup) entries() []ownership.Entry {
	if g.Name == "" {
		return nil
	}
	entries := []ownership.Entry{{Key: groupKey, Name: g.Name, Value: fmt.Sprint(g.HealthCheck)}}
	for _, key := range g.Tags.Keys() {
		entry := tenancy{}.tagEntry(key, g.Tags[key])
		if key == tagAutoModeCluster {
			entry.Builtin = ownership.Attribution{} // On a bound target group, it is the user who sets it.
		}
		entries = append(entries, entry)
	}
	return entries
}

func tagKeys(tags Tags) ownership.Set {
	keys := ownership.Set{}
	for key := range tags {
		keys[tagKey(key)] = true
	}
	return keys
}

// GroupRequest asks for a binding's target group.
type GroupRequest struct {
	Name, VPCID string
	Spec        BindingSpec
	PriorTags   Tags
	Ignore      ownership.IgnoreRules
}

// EnsureGroup makes a binding's target group, or brings it in line.
func (c *Client) EnsureGroup(ctx context.Context, request GroupRequest) (group TargetGroup, err error) {
	err = c.converge(ctx, fmt.Sprintf("target group %q to match the configuration", request.Name), func(ctx context.Context) (*write, error) {
		var err error
		if group, err = c.bindingGroup(ctx, request.Name, snapshot.Fresh); err != nil {
			return nil, err
		}
		if next := request.next(group); next != nil || len(request.Spec.Attributes) == 0 {
			return next, nil
		}
		attributes, err := c.GroupAttributes(ctx, group.ARN)
		if isGone(err) {
			return nil, wait.Again(err)
		}
		return request.setAttributes(group, attributes), err
	})
	return group, err
}

// next returns the write that the live group needs most, or nil.
func (r GroupRequest) next(live TargetGroup) *write {
	tags, health := r.Spec.Tags.with(Tags{tagBoundService: r.Spec.Service.String()}), r.Spec.HealthCheck.WithDefaults()
	intent := ownership.Intent{Declared: tagKeys(tags), Prior: tagKeys(r.PriorTags), Ignore: r.Ignore}
	intent.Declared[groupKey] = true
	var dropped []string
	for _, entry := range ownership.Decide(live.entries(), intent).Remove {
		dropped = append(dropped, entry.Name)
	}

	next, result := &write{before: live.entries(), intent: intent}, live
	switch missing := tags.missingFrom(live.Tags); {
	case live.ARN == "":
		result = TargetGroup{Name: r.Name, HealthCheck: health, Tags: tags}
		next.what, next.send = "create", r.create(result)
	case len(dropped) > 0:
		result.Tags = live.Tags.without(dropped)
		next.what, next.send = fmt.Sprintf("remove the tags %q from", dropped), removeTags(live.ARN, dropped)
	case len(missing) > 0:
		result.Tags = live.Tags.with(missing)
		next.what, next.send = fmt.Sprintf("set the tags %q on", missing.Keys()), addTags(live.ARN, missing)
	case live.HealthCheck != health:
		result.HealthCheck = health
		next.what, next.send = "set the health check of", func(ctx context.Context, w writers) error {
			input := health.encode()
			input.TargetGroupArn = live.ARN.pointer()
			_, err := w.elb.ModifyTargetGroup(ctx, input)
			return err
		}
	default:
		return nil
	}
	next.what, next.after = fmt.Sprintf("%s target group %q", next.what, r.Name), result.entries()
	return next
}

func (r GroupRequest) create(group TargetGroup) func(context.Context, writers) error {
	health := group.HealthCheck.encode()
	input := &elb.CreateTargetGroupInput{
		Name:       &r.Name,
		VpcId:      &r.VPCID,
		Protocol:   elbtypes.ProtocolEnum(r.Spec.groupProtocol()),
		TargetType: elbtypes.TargetTypeEnum(r.Spec.TargetType),
		// The controller registers each target with its own port, so this one is never used.
		Port: &r.Spec.Port,
		Tags: group.Tags.encode(),

		HealthCheckProtocol:        health.HealthCheckProtocol,
		HealthCheckPort:            health.HealthCheckPort,
		HealthCheckPath:            health.HealthCheckPath,
		HealthCheckIntervalSeconds: health.HealthCheckIntervalSeconds,
		HealthCheckTimeoutSeconds:  health.HealthCheckTimeoutSeconds,
		HealthyThresholdCount:      health.HealthyThresholdCount,
		UnhealthyThresholdCount:    health.UnhealthyThresholdCount,
		Matcher:                    health.Matcher,
	}
	if r.Spec.IPv6 {
		input.IpAddressType = elbtypes.TargetGroupIpAddressTypeEnumIpv6
	}
	return func(ctx context.Context, w writers) error {
		_, err := w.elb.CreateTargetGroup(ctx, input)
		return err
	}
}

func (r GroupRequest) setAttributes(group TargetGroup, live map[string]string) *write {
	missing := Tags(r.Spec.Attributes).missingFrom(live)
	if len(missing) == 0 {
		return nil
	}
	input := &elb.ModifyTargetGroupAttributesInput{TargetGroupArn: group.ARN.pointer()}
	for _, key := range missing.Keys() {
		input.Attributes = append(input.Attributes, elbtypes.TargetGroupAttribute{Key: &key, Value: new(missing[key])})
	}
	return &write{
		what:   fmt.Sprintf("set the attributes %q of target group %q", missing.Keys(), group.Name),
		before: group.entries(), after: group.entries(),
		send: func(ctx context.Context, w writers) error {
			_, err := w.elb.ModifyTargetGroupAttributes(ctx, input)
			return err
		},
	}
}

// EnsureListener makes a binding's listener, or brings it in line. The ID must have the ARN of the load balancer.
func (c *Client) EnsureListener(ctx context.Context, id BindingID, spec BindingSpec, group ARN) (listener Listener, err error) {
	err = c.converge(ctx, fmt.Sprintf("the listener on port %d to match the configuration", id.Port), func(ctx context.Context) (*write, error) {
		lb, err := c.readLoadBalancer(ctx, id.LoadBalancer.ARN)
		if err != nil {
			return nil, err
		}
		if checkBindable(lb, id, spec) != nil {
			// Once more, with the names that make the refusal clear.
			_, err := c.CheckBinding(ctx, id, spec, snapshot.Fresh)
			return nil, cmp.Or(err, wait.Again(errors.New("its port has just changed hands")))
		}
		listener, _ = lb.Listener(id.Port)
		return setListener(lb, listener, spec, group), nil
	})
	return listener, err
}

func setListener(lb LoadBalancer, live Listener, spec BindingSpec, group ARN) *write {
	want := Listener{
		ARN: live.ARN, Port: spec.Port, Protocol: spec.Protocol, TargetGroups: []ARN{group},
		CertificateARN: spec.CertificateARN, SSLPolicy: cmp.Or(spec.SSLPolicy, live.SSLPolicy),
	}
	if live.Protocol == want.Protocol && live.bindingGroup() == group && live.CertificateARN == want.CertificateARN && live.SSLPolicy == want.SSLPolicy {
		return nil
	}
	forward := []elbtypes.Action{{Type: elbtypes.ActionTypeEnumForward, TargetGroupArn: group.pointer()}}
	var certificates []elbtypes.Certificate
	if want.CertificateARN != "" {
		certificates = []elbtypes.Certificate{{CertificateArn: &want.CertificateARN}}
	}
	protocol, policy := elbtypes.ProtocolEnum(want.Protocol), optional(spec.SSLPolicy)
	return &write{
		what:   fmt.Sprintf("forward port %d of load balancer %q to target group %q", want.Port, lb.Name, group.Name()),
		before: lb.Entries(service.Census{}), after: lb.withListener(want.Port, want).Entries(service.Census{}),
		intent: ownership.Intent{Declared: ownership.SetOf(listenerKey(want.Port))},
		send: func(ctx context.Context, w writers) (err error) {
			if live.ARN == "" {
				_, err = w.elb.CreateListener(ctx, &elb.CreateListenerInput{
					LoadBalancerArn: lb.ARN.pointer(), Port: &want.Port,
					Protocol: protocol, DefaultActions: forward, Certificates: certificates, SslPolicy: policy,
				})
			} else {
				_, err = w.elb.ModifyListener(ctx, &elb.ModifyListenerInput{
					ListenerArn: live.ARN.pointer(),
					Protocol:    protocol, DefaultActions: forward, Certificates: certificates, SslPolicy: policy,
				})
			}
			return err
		},
		// The next read shows whose the port now is.
		lagCodes: []string{"DuplicateListener"},
	}
}

// withListener returns a copy that has the given listener, or none, on the port.
func (lb LoadBalancer) withListener(port int32, listener ...Listener) LoadBalancer {
	others := slices.DeleteFunc(slices.Clone(lb.Listeners), func(l Listener) bool { return l.Port == port })
	lb.Listeners = slices.Concat(others, listener)
	return lb
}

// Unbind deletes a binding's listener and then its target group. A listener that
// somebody has pointed elsewhere stays.
func (c *Client) Unbind(ctx context.Context, id BindingID) error {
	return c.converge(ctx, fmt.Sprintf("the listener on port %d and its target group to be deleted", id.Port), func(ctx context.Context) (*write, error) {
		binding, err := c.ReadBinding(ctx, id, snapshot.Fresh)
		if err != nil || binding.Group.ARN == "" {
			return nil, err
		}
		if err := binding.CheckUnbind(); err != nil {
			return nil, err
		}
		if binding.Forwards() {
			return deleteListener(binding.LoadBalancer, binding.Listener), nil
		}
		return deleteGroup(binding.Group), nil
	})
}

func deleteListener(lb LoadBalancer, listener Listener) *write {
	return &write{
		what:   fmt.Sprintf("delete the listener on port %d of load balancer %q", listener.Port, lb.Name),
		before: lb.Entries(service.Census{}), after: lb.withListener(listener.Port).Entries(service.Census{}),
		intent: ownership.Intent{Prior: ownership.SetOf(listenerKey(listener.Port))},
		send: func(ctx context.Context, w writers) error {
			_, err := w.elb.DeleteListener(ctx, &elb.DeleteListenerInput{ListenerArn: listener.ARN.pointer()})
			return err
		},
	}
}

func deleteGroup(group TargetGroup) *write {
	group.Tags = nil // A tag never blocks a destroy.
	return &write{
		what:     fmt.Sprintf("delete target group %q", group.Name),
		before:   group.entries(),
		intent:   ownership.Intent{Prior: ownership.SetOf(groupKey)},
		lagCodes: []string{"ResourceInUse"},
		send: func(ctx context.Context, w writers) error {
			_, err := w.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: group.ARN.pointer()})
			return err
		},
	}
}
