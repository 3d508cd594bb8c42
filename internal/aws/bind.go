package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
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
		result = TargetGroup{
			Name: r.Name, VPCID: r.VPCID, Protocol: r.Spec.groupProtocol(), TargetType: r.Spec.TargetType, IPv6: r.Spec.IPv6, HealthCheck: health, Tags: tags,
		}
		next.what = "create"
		next.send = func(ctx context.Context, w Writers) error { return w.CreateTargetGroup(ctx, result, r.Spec.Port) }
	case len(dropped) > 0:
		result.Tags = live.Tags.without(dropped)
		next.what = fmt.Sprintf("remove the tags %q from", dropped)
		next.send = func(ctx context.Context, w Writers) error { return w.RemoveTags(ctx, live.ARN, dropped) }
	case len(missing) > 0:
		result.Tags = live.Tags.with(missing)
		next.what = fmt.Sprintf("set the tags %q on", missing.Keys())
		next.send = func(ctx context.Context, w Writers) error { return w.AddTags(ctx, live.ARN, missing) }
	case live.HealthCheck != health:
		result.HealthCheck = health
		next.what = "set the health check of"
		next.send = func(ctx context.Context, w Writers) error { return w.SetHealthCheck(ctx, live.ARN, health) }
	default:
		return nil
	}
	next.what, next.after = fmt.Sprintf("%s target group %q", next.what, r.Name), result.entries()
	return next
}

func (r GroupRequest) setAttributes(group TargetGroup, live map[string]string) *write {
	missing := Tags(r.Spec.Attributes).missingFrom(live)
	if len(missing) == 0 {
		return nil
	}
	return &write{
		what:   fmt.Sprintf("set the attributes %q of target group %q", missing.Keys(), group.Name),
		before: attributeEntries(live), after: attributeEntries(Tags(live).with(missing)),
		intent: ownership.Intent{Declared: ownership.KeysOf(attributeEntries(r.Spec.Attributes))},
		send:   func(ctx context.Context, w Writers) error { return w.SetGroupAttributes(ctx, group.ARN, missing) },
	}
}

func attributeEntries(attributes map[string]string) []ownership.Entry {
	var entries []ownership.Entry
	for key, value := range attributes {
		entries = append(entries, ownership.Entry{Key: ownership.Key{Kind: ownership.Field, ID: key}, Name: key, Value: value})
	}
	return entries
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
		return setListener(lb, id, spec, group), nil
	})
	return listener, err
}

// listenerKeys returns what the binding declares on the load balancer: its port, unless somebody else's listener has that.
func (id BindingID) listenerKeys(lb LoadBalancer) ownership.Set {
	if listener, taken := lb.Listener(id.Port); taken && !id.owns(listener) {
		return nil
	}
	return ownership.SetOf(listenerKey(id.Port))
}

func setListener(lb LoadBalancer, id BindingID, spec BindingSpec, group ARN) *write {
	live, _ := lb.Listener(id.Port)
	want := Listener{
		ARN: live.ARN, Port: spec.Port, Protocol: spec.Protocol, TargetGroups: []ARN{group},
		CertificateARN: spec.CertificateARN, SSLPolicy: cmp.Or(spec.SSLPolicy, live.SSLPolicy),
	}
	if live.Protocol == want.Protocol && live.bindingGroup() == group && live.CertificateARN == want.CertificateARN && live.SSLPolicy == want.SSLPolicy {
		return nil
	}
	sent := want
	sent.SSLPolicy = spec.SSLPolicy // Left out, it stays as it is.
	return &write{
		what:   fmt.Sprintf("forward port %d of load balancer %q to target group %q", want.Port, lb.Name, group.Name()),
		before: lb.Entries(workload.Census{}), after: lb.withListener(want.Port, want).Entries(workload.Census{}),
		intent: ownership.Intent{Declared: id.listenerKeys(lb)},
		send:   func(ctx context.Context, w Writers) error { return w.PutListener(ctx, lb.ARN, sent) },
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
			id.GroupName = binding.Group.Name
			return deleteListener(binding.LoadBalancer, id), nil
		}
		return deleteGroup(binding.Group), nil
	})
}

func deleteListener(lb LoadBalancer, id BindingID) *write {
	listener, _ := lb.Listener(id.Port)
	return &write{
		what:   fmt.Sprintf("delete the listener on port %d of load balancer %q", id.Port, lb.Name),
		before: lb.Entries(workload.Census{}), after: lb.withListener(id.Port).Entries(workload.Census{}),
		intent: ownership.Intent{Prior: id.listenerKeys(lb)},
		send:   func(ctx context.Context, w Writers) error { return w.DeleteListener(ctx, listener.ARN) },
	}
}

func deleteGroup(group TargetGroup) *write {
	entries := group.entries()
	whole := entries[0]
	whole.Parts = entries[1:]
	return &write{
		what:     fmt.Sprintf("delete target group %q", group.Name),
		before:   []ownership.Entry{whole},
		intent:   ownership.Intent{Prior: ownership.SetOf(groupKey)},
		lagCodes: []string{"ResourceInUse"},
		send:     func(ctx context.Context, w Writers) error { return w.DeleteTargetGroup(ctx, group.ARN) },
	}
}
