package find

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// LastSeen is what a resource that follows a Service knew of it last.
type LastSeen struct {
	Query

	// Spec is the resource's, on the address at which the Service was last seen.
	Spec edit.FrontendSpec

	// Retained is the public IP that the resource retains, if any.
	Retained armid.ID

	Ignore ownership.IgnoreRules
}

// Position is where a Service is now, and what is retained for it.
type Position struct {
	// Current is nil if no frontend serves the Service.
	Current *owners.Found

	// Held is the address that the resource's spec is on: the retained one while
	// that exists, or else the current one. It is nil if there is neither.
	Held *Held
}

// Held is a spec and how it stands. View is nil if the address is on no load balancer.
type Held struct {
	View   *owners.View
	Spec   edit.FrontendSpec
	Status edit.Status
}

// Follow finds a Service again.
func Follow(ctx context.Context, reader *read.Reader, last LastSeen, freshness snapshot.Freshness) (Position, error) {
	views, unread := ViewsIn(ctx, reader, last.Query, freshness)
	var position Position
	subject := subjectOf(ctx, reader, last.Query, freshness)
	switch found, err := subject.choose(views); {
	case err == nil:
		position.Current = &found
	case unread != nil:
		return Position{}, unread
	case !errors.Is(err, ErrNoFrontend):
		return Position{}, err
	default:
		position.Current = stillServing(ctx, reader, views, subject, last.Spec.Address, freshness)
	}

	var retained *model.PublicIP
	if !last.Retained.IsZero() {
		var err error
		if retained, err = reader.PublicIP(ctx, last.Retained, freshness); err != nil && !api.NotFound(err) {
			return Position{}, api.Denied(err, last.Argument, "read", last.Retained)
		}
	}
	position.Held = last.held(views, retained, position.Current)
	return position, nil
}

// stillServing returns the frontend at the address if it has rules that no other
// Service explains. The cluster has then not shown that the Service is gone. Nor
// does a new Service of the same name show that, unless the cluster is proved to be the right one.
func stillServing(ctx context.Context, reader *read.Reader, views []*owners.View, s subject, at model.Address, freshness snapshot.Freshness) *owners.Found {
	for _, view := range views {
		frontend := view.LoadBalancer.FrontendAt(at)
		if frontend == nil || !view.Withdrawal([]*model.Part{frontend}).Unexplained {
			continue
		}
		if s.presence == workload.Present && reader.Prove(ctx, view, freshness).Holds() {
			return nil
		}
		return &owners.Found{View: view, Frontend: frontend}
	}
	return nil
}

func (l LastSeen) held(views []*owners.View, retained *model.PublicIP, current *owners.Found) *Held {
	spec, at := l.Spec, current
	if pinned := PinnedBy(views, spec.Token); pinned != nil {
		at = pinned
	}
	switch {
	case retained != nil:
		spec.Address = model.Address{PublicIP: retained.ID}
	case at != nil:
		spec.Address = at.Frontend.Address
		retained = at.View.PublicIPs.Get(spec.Address.PublicIP)
	default:
		return nil
	}

	holder := model.First(views, func(view *owners.View) bool { return view.LoadBalancer.FrontendAt(spec.Address) != nil })
	if holder == nil && at != nil {
		holder = at.View
	}
	if holder == nil {
		return &Held{Spec: spec, Status: edit.StatusOn(owners.NewView(&model.LoadBalancer{}, nil, workload.Census{}), spec, retained, nil)}
	}
	return &Held{View: holder, Spec: spec, Status: edit.StatusOn(holder, spec, retained, l.Ignore)}
}

// PinnedBy returns the frontend that has the token's pin, or nil.
func PinnedBy(views []*owners.View, token model.Token) *owners.Found {
	for _, view := range views {
		if pin := view.LoadBalancer.Part(token.PinKey()); pin != nil {
			if frontend := view.LoadBalancer.Part(pin.Used(ownership.Frontend)); frontend != nil {
				return &owners.Found{View: view, Frontend: frontend}
			}
		}
	}
	return nil
}

// Left reports whether the Service is no longer on the address that is retained for it.
func (p Position) Left() bool {
	return p.Held != nil && (p.Current == nil || !p.Current.Frontend.Address.Same(p.Held.Spec.Address))
}

// LeftWarning says that the Service has left its retained address, and how to bring it back.
func (p Position) LeftWarning(name workload.Ref) []refusal.Warning {
	if !p.Left() {
		return nil
	}
	status := p.Held.Status
	var annotations []string
	for _, key := range slices.Sorted(maps.Keys(status.Annotations)) {
		annotations = append(annotations, fmt.Sprintf("  %s: %q", key, status.Annotations[key]))
	}
	warning := refusal.Warning{
		Summary: "The Service has left its retained address",
		Detail:  fmt.Sprintf("%s has no frontend. Terraform still retains %s for it.", name, status.IP),
		Cure: p.obstacle() + "If a handover moved the Service, leave it there. To bring the Service back by hand, give it these annotations:\n\n" + strings.Join(annotations, "\n") +
			"\n\nTo stop retaining the address, apply retain = \"none\", or destroy or replace this resource. A public IP then stays in Azure until you delete it.",
		Argument: refusal.At(name.Kind.Argument()),
	}
	if name.Kind == workload.KindGateway {
		warning.Cure = "The annotations of a Gateway's Service go into spec.infrastructure.annotations of the Gateway. " + warning.Cure
	}
	if p.Current != nil {
		warning.Detail = fmt.Sprintf("%s is now on %s. Terraform still retains %s for it.", name, p.Current.IP(), status.IP)
	}
	return []refusal.Warning{warning}
}

// obstacle names an annotation of the Service's that would keep it away, whatever address it asks for.
func (p Position) obstacle() string {
	retained := p.Held.Status.PublicIP
	if p.Current == nil || retained == nil {
		return ""
	}
	for _, svc := range p.Current.View.Services(p.Current.Frontend) {
		if annotation, outranks := model.Outranking(svc, retained); outranks {
			return fmt.Sprintf("Remove the annotation %s from Service %s. The controller follows it and ignores the address that the Service asks for. ", annotation, svc.Name)
		}
	}
	return ""
}

// PositionOf returns the position of a Service on the frontend, with the spec on it.
func PositionOf(f owners.Found, spec edit.FrontendSpec) Position {
	status := edit.StatusOn(f.View, spec, f.View.PublicIPs.Get(spec.Address.PublicIP), nil)
	return Position{Current: &f, Held: &Held{View: f.View, Spec: spec, Status: status}}
}

// Again is a fresh Follow that always holds something: with nothing retained, it waits for the Service.
func Again(ctx context.Context, reader *read.Reader, last LastSeen) (Position, error) {
	position, err := Follow(ctx, reader, last, snapshot.Fresh)
	if err != nil || position.Held != nil {
		return position, err
	}
	found, err := Await(ctx, reader, last.Query)
	if err != nil {
		return Position{}, err
	}
	last.Spec.Address = found.Frontend.Address
	return PositionOf(found, last.Spec), nil
}
