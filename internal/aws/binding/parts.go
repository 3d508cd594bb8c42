package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// groupKey is the entry of a binding's target group itself.
var groupKey = ownership.Key{Kind: ownership.TargetGroup}

func groupEntries(g model.TargetGroup) []ownership.Entry {
	if g.Name == "" {
		return nil
	}
	entries := []ownership.Entry{{Key: groupKey, Name: g.Name, Value: fmt.Sprint(g.HealthCheck)}}
	for _, key := range g.Tags.Keys() {
		entry := owners.Hold{}.TagEntry(key, g.Tags[key])
		if key == model.TagAutoModeCluster {
			entry.Builtin = ownership.Attribution{} // On a bound target group, it is the user who sets it.
		}
		entries = append(entries, entry)
	}
	return entries
}

// TagKeys returns the ownership key of each tag.
func TagKeys(tags model.Tags) ownership.Set {
	keys := ownership.Set{}
	for key := range tags {
		keys[owners.TagKey(key)] = true
	}
	return keys
}

// GroupRequest asks for a binding's target group.
type GroupRequest struct {
	Name, VPCID string
	Spec        Spec
	PriorTags   model.Tags
	Ignore      ownership.IgnoreRules
}

// EnsureGroup makes a binding's target group, or brings it in line.
func EnsureGroup(ctx context.Context, client *api.Client, request GroupRequest) (group model.TargetGroup, err error) {
	err = client.Converge(ctx, fmt.Sprintf("target group %q to match the configuration", request.Name), func(ctx context.Context) (*model.Write, error) {
		var err error
		if group, err = bindingGroup(ctx, client, request.Name, snapshot.Fresh); err != nil {
			return nil, err
		}
		if next := request.next(group); next != nil || len(request.Spec.Attributes) == 0 {
			return next, nil
		}
		attributes, err := client.GroupAttributes(ctx, group.ARN)
		if api.IsGone(err) {
			return nil, wait.Again(err)
		}
		return request.setAttributes(group, attributes), err
	})
	return group, err
}

// next returns the write that the live group needs most, or nil.
func (r GroupRequest) next(live model.TargetGroup) *model.Write {
	tags, health := r.Spec.Tags.With(model.Tags{model.TagBoundService: r.Spec.Service.String()}), r.Spec.HealthCheck.WithDefaults()
	intent := ownership.Intent{Declared: TagKeys(tags), Prior: TagKeys(r.PriorTags), Ignore: r.Ignore}
	intent.Declared[groupKey] = true
	var dropped []string
	for _, entry := range ownership.Decide(groupEntries(live), intent).Remove {
		dropped = append(dropped, entry.Name)
	}

	next, result := &model.Write{Before: groupEntries(live), Intent: intent}, live
	switch missing := tags.MissingFrom(live.Tags); {
	case live.ARN == "":
		result = model.TargetGroup{
			Name: r.Name, VPCID: r.VPCID, Protocol: r.Spec.groupProtocol(), TargetType: r.Spec.TargetType, IPv6: r.Spec.IPv6, HealthCheck: health, Tags: tags,
		}
		next.What = fmt.Sprintf("create target group %q", r.Name)
		next.Send = func(ctx context.Context, w model.Writers) error { return w.CreateTargetGroup(ctx, result, r.Spec.Port) }
	case len(dropped) > 0:
		result.Tags = live.Tags.Without(dropped)
		next.What = fmt.Sprintf("remove the tags %q from target group %q", dropped, r.Name)
		next.Send = func(ctx context.Context, w model.Writers) error { return w.RemoveTags(ctx, live.ARN, dropped) }
	case len(missing) > 0:
		result.Tags = live.Tags.With(missing)
		next.What = fmt.Sprintf("set the tags %q on target group %q", missing.Keys(), r.Name)
		next.Send = func(ctx context.Context, w model.Writers) error { return w.AddTags(ctx, live.ARN, missing) }
	case live.HealthCheck != health:
		result.HealthCheck = health
		next.What = fmt.Sprintf("set the health check of target group %q", r.Name)
		next.Send = func(ctx context.Context, w model.Writers) error { return w.SetHealthCheck(ctx, live.ARN, health) }
	default:
		return nil
	}
	next.After = groupEntries(result)
	return next
}

func (r GroupRequest) setAttributes(group model.TargetGroup, live model.Attributes) *model.Write {
	missing := r.Spec.Attributes.MissingFrom(live)
	if len(missing) == 0 {
		return nil
	}
	return &model.Write{
		What:   fmt.Sprintf("set the attributes %q of target group %q", missing.Keys(), group.Name),
		Before: attributeEntries(live), After: attributeEntries(live.With(missing)),
		Intent: ownership.Intent{Declared: ownership.KeysOf(attributeEntries(r.Spec.Attributes))},
		Send:   func(ctx context.Context, w model.Writers) error { return w.SetGroupAttributes(ctx, group.ARN, missing) },
	}
}

func attributeEntries(attributes model.Attributes) []ownership.Entry {
	var entries []ownership.Entry
	for key, value := range attributes {
		entries = append(entries, ownership.Entry{Key: owners.AttributeKey(key), Name: key, Value: value})
	}
	return entries
}

// EnsureListener makes a binding's listener, or brings it in line. The ID must have the ARN of the load balancer.
func EnsureListener(ctx context.Context, client *api.Client, id ID, spec Spec, group model.ARN) (listener model.Listener, err error) {
	err = client.Converge(ctx, fmt.Sprintf("the listener on port %d to match the configuration", id.Port), func(ctx context.Context) (*model.Write, error) {
		lb, err := client.ReadLoadBalancer(ctx, id.LoadBalancer.ARN)
		if err != nil {
			return nil, err
		}
		if checkBindable(lb, id, spec) != nil {
			// Once more, with the names that make the refusal clear.
			_, err := Check(ctx, client, id, spec, snapshot.Fresh)
			return nil, cmp.Or(err, wait.Again(errors.New("another listener has just taken or left its port")))
		}
		listener, _ = lb.Listener(id.Port)
		return setListener(lb, id, spec, group), nil
	})
	return listener, err
}

// listenerKeys returns what the binding declares on the load balancer: its port, unless somebody else's listener has that.
func (id ID) listenerKeys(lb model.LoadBalancer) ownership.Set {
	if listener, taken := lb.Listener(id.Port); taken && !id.owns(listener) {
		return nil
	}
	return ownership.SetOf(owners.ListenerKey(id.Port))
}

func setListener(lb model.LoadBalancer, id ID, spec Spec, group model.ARN) *model.Write {
	live, _ := lb.Listener(id.Port)
	want := model.Listener{
		ARN: live.ARN, Port: spec.Port, Protocol: spec.Protocol, TargetGroups: []model.ARN{group},
		CertificateARN: spec.CertificateARN, SSLPolicy: cmp.Or(spec.SSLPolicy, live.SSLPolicy), ALPNPolicy: cmp.Or(spec.ALPNPolicy, live.ALPNPolicy),
	}
	sameTLS := live.CertificateARN == want.CertificateARN && live.SSLPolicy == want.SSLPolicy && live.ALPNPolicy == want.ALPNPolicy
	if live.Protocol == want.Protocol && live.BindingGroup() == group && sameTLS {
		return nil
	}
	sent := want
	sent.SSLPolicy, sent.ALPNPolicy = spec.SSLPolicy, spec.ALPNPolicy // Left out, they stay as they are.
	return &model.Write{
		What:   fmt.Sprintf("forward port %d of load balancer %q to target group %q", want.Port, lb.Name, group.Name()),
		Before: owners.Entries(lb, workload.Census{}), After: owners.Entries(withListener(lb, want.Port, want), workload.Census{}),
		Intent: ownership.Intent{Declared: id.listenerKeys(lb)},
		Send:   func(ctx context.Context, w model.Writers) error { return w.PutListener(ctx, lb.ARN, sent) },
		// The next read shows whose the port now is.
		LagCodes:    []string{"DuplicateListener"},
		UnseenCodes: unseenCertificate,
	}
}

// withListener returns a copy that has the given listener, or none, on the port.
func withListener(lb model.LoadBalancer, port int32, listener ...model.Listener) model.LoadBalancer {
	others := slices.DeleteFunc(slices.Clone(lb.Listeners), func(l model.Listener) bool { return l.Port == port })
	lb.Listeners = slices.Concat(others, listener)
	return lb
}

// Unbind deletes a binding's listener and then its target group. A listener that
// somebody has pointed elsewhere stays.
func Unbind(ctx context.Context, client *api.Client, id ID) error {
	return takeDown(ctx, client, id, deleteGroup)
}

// closePort is Unbind for the listener alone.
func closePort(ctx context.Context, client *api.Client, id ID) error {
	return takeDown(ctx, client, id, func(model.TargetGroup) *model.Write { return nil })
}

// takeDown deletes the listener, and then makes the write that last returns for the target group.
func takeDown(ctx context.Context, client *api.Client, id ID, last func(model.TargetGroup) *model.Write) error {
	return client.Converge(ctx, fmt.Sprintf("the binding on port %d to be deleted", id.Port), func(ctx context.Context) (*model.Write, error) {
		binding, err := readWithRules(ctx, client, id)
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
		return last(binding.Group), nil
	})
}

func deleteListener(lb model.LoadBalancer, id ID) *model.Write {
	listener, _ := lb.Listener(id.Port)
	return &model.Write{
		What:   fmt.Sprintf("delete the listener on port %d of load balancer %q", id.Port, lb.Name),
		Before: owners.Entries(lb, workload.Census{}), After: owners.Entries(withListener(lb, id.Port), workload.Census{}),
		Intent: ownership.Intent{Prior: id.listenerKeys(lb)},
		Send:   func(ctx context.Context, w model.Writers) error { return w.DeleteListener(ctx, listener.ARN) },
	}
}

func deleteGroup(group model.TargetGroup) *model.Write {
	entries := groupEntries(group)
	whole := entries[0]
	whole.Parts = entries[1:]
	return &model.Write{
		What:     fmt.Sprintf("delete target group %q", group.Name),
		Before:   []ownership.Entry{whole},
		Intent:   ownership.Intent{Prior: ownership.SetOf(groupKey)},
		LagCodes: []string{"ResourceInUse"},
		Send:     func(ctx context.Context, w model.Writers) error { return w.DeleteTargetGroup(ctx, group.ARN) },
	}
}
