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
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Spec is the AWS half of a binding: a listener that forwards to a target group of its own.
type Spec struct {
	Port           int32
	Protocol       model.Protocol
	CertificateARN string
	SSLPolicy      string
	ALPNPolicy     model.ALPNPolicy
	// MoreCertificates are those besides the default one, and are owned one by one.
	MoreCertificates []string

	Service     workload.Name
	TargetType  model.TargetType
	IPv6        bool
	HealthCheck model.HealthCheck
	// Tags and Attributes are the target group's, and are owned key by key.
	Tags       model.Tags
	Attributes model.Attributes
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
	hasTLSSettings := s.CertificateARN != "" || s.SSLPolicy != "" || s.ALPNPolicy != "" || len(s.MoreCertificates) > 0
	if s.Protocol == model.TLS && s.CertificateARN == "" || s.Protocol != model.TLS && hasTLSSettings {
		faults = append(faults, &refusal.Error{
			Summary:  "Invalid TLS settings",
			Detail:   "A TLS listener needs certificate_arn. Other protocols cannot have a certificate, ssl_policy or alpn_policy.",
			Cure:     `Set protocol = "TLS" and certificate_arn, or remove the TLS settings.`,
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

// readWithRules is a fresh Read that also has the listeners' rules, which CheckUnbind needs.
func readWithRules(ctx context.Context, client *api.Client, id ID) (Binding, error) {
	binding, err := Read(ctx, client, id, snapshot.Fresh)
	if err == nil && binding.Group.ARN != "" {
		binding.LoadBalancer, err = client.WithRules(ctx, binding.LoadBalancer)
	}
	return binding, err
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
		"Check the port. You can import a listener only if the name of its target group starts with "+model.OwnPrefix+".")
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

// DeclarableTags are the target group's tags that a binding may declare.
func DeclarableTags(g model.TargetGroup, ignore ownership.IgnoreRules) model.Tags {
	tags := owners.Unignored(g.Tags.Declarable(), ignore)
	if cluster, tagged := g.Tags[model.TagAutoModeCluster]; tagged {
		tags[model.TagAutoModeCluster] = cluster
	}
	return tags
}
