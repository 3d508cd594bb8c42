package frontend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Retention is what a resource that follows a Service brings to a write, besides its spec.
type Retention struct {
	Prior      *edit.FrontendSpec // nil for a new resource
	Ignore     ownership.IgnoreRules
	UntaggedAt time.Time
}

// Retain makes what is held match its spec, and returns the position as it then stands.
func (w Writer) Retain(ctx context.Context, s find.Position, r Retention) (find.Position, Result) {
	held, spec := *s.Held, s.Held.Spec
	unchanged := r.Prior != nil && r.Prior.Retain == spec.Retain && r.Prior.PinPort == spec.PinPort
	nothingToDo := spec.Retain == model.RetainNone && held.Status.Pin == nil && (r.Prior == nil || unchanged)
	switch {
	case nothingToDo, unchanged && s.Left() && spec.Retain != model.RetainNone:
		return s, Result{UntaggedAt: r.UntaggedAt}
	case held.View == nil && spec.Retain == model.RetainFrontend:
		return s, Result{UntaggedAt: r.UntaggedAt, Err: &refusal.Error{
			Summary: "No frontend to pin", Detail: fmt.Sprintf("No load balancer has a frontend with the retained %s.", spec.Address),
			Cure: `Bring the Service back to that address, or set retain = "address".`, Argument: spec.Argument("retain"),
		}}
	case held.View == nil:
		return s, Result{UntaggedAt: r.UntaggedAt}
	}

	request := edit.Request{LoadBalancer: held.View.LoadBalancer.ID, Frontends: []edit.FrontendSpec{spec}, Ignore: r.Ignore, UntaggedAt: r.UntaggedAt}
	if r.Prior != nil {
		request.Prior = []edit.FrontendSpec{*r.Prior}
	}
	result := w.Apply(ctx, request)
	if result.Err != nil {
		return s, result
	}
	result.Warnings = append(result.Warnings, spec.Risks(result.View, held.Status.PublicIP)...)
	if !model.IsNodeGroupName(request.LoadBalancer.Group.Name) { // The plan has warned of a group with such a name.
		result.Warnings = append(result.Warnings, spec.FirstRisks(held.View, held.Status.PublicIP)...)
	}
	held.View, held.Status = result.View, edit.StatusOn(result.View, spec, held.Status.PublicIP, r.Ignore)
	if !s.Left() && held.Status.Frontend != nil {
		s.Current = &owners.Found{View: held.View, Frontend: held.Status.Frontend}
	}
	s.Held = &held
	return s, result
}

// RetainAgain finds a Service again, and makes what is held for it match the spec.
func (w Writer) RetainAgain(ctx context.Context, last find.LastSeen, spec edit.FrontendSpec, r Retention) (find.Position, Result) {
	position, err := find.Again(ctx, w.Reader, last)
	if err != nil {
		return position, Result{Err: err}
	}
	before := position.Held.Spec
	// A saved plan shows the address of its time, and so does the state that it leaves.
	if moved := !before.Address.Same(last.Spec.Address); moved && last.Spec.Retain == model.RetainNone && spec.Retain != model.RetainNone {
		return position, Result{Err: &refusal.Error{
			Summary: "The Service has moved since the plan",
			Detail:  fmt.Sprintf("%s is now on %s, which the plan did not show. Nothing was changed.", last.Workload, position.Held.Status.IP),
			Cure:    "Plan again.", Argument: refusal.At("service"),
		}}
	}
	spec.Address, r.Prior = before.Address, &before
	position.Held.Spec = spec
	return w.Retain(ctx, position, r)
}

// Switch retains another Service's frontend, and only then unpins the last seen one. On the same address
// the pin simply stays. The position has the spec's token. A failure to unpin is in Unfinished.
func (w Writer) Switch(ctx context.Context, last find.LastSeen, found owners.Found, spec edit.FrontendSpec, r Retention) (find.Position, Result) {
	pinnedHere := edit.HolderOf(found.View, found.Frontend) == last.Spec.Token
	if pinnedHere || spec.Address.Same(last.Spec.Address) {
		last.Spec.Address = spec.Address
		spec.Token, r.Prior = last.Spec.Token, &last.Spec
		return w.Retain(ctx, find.PositionOf(found, spec), r)
	}
	spec.Token = model.NewToken()
	position, result := w.Retain(ctx, find.PositionOf(found, spec), Retention{Ignore: r.Ignore})
	if result.Err != nil {
		return position, result
	}
	unpinned := w.Unpin(ctx, last, r)
	result.Warnings = append(result.Warnings, unpinned.Warnings...)
	if unpinned.Err != nil {
		result.Unfinished = errors.Join(result.Unfinished, unpinned.Err, &refusal.Error{
			Summary: "The old pin stays",
			Detail:  fmt.Sprintf("This resource now follows the new Service. But the old pin (NAT rule %q) may still be on the frontend of %s.", last.Spec.Token.PinName(), last.Workload),
			Cure:    "Delete that NAT rule. Or import the frontend as an lbfrontend_azure_frontend, and destroy it.",
		})
	}
	return position, result
}

// Unpin drops the last seen pin, wherever the controller has dragged it.
func (w Writer) Unpin(ctx context.Context, last find.LastSeen, r Retention) Result {
	views, err := find.ViewsIn(ctx, w.Reader, last.Query, snapshot.Fresh)
	pinned := find.PinnedBy(views, last.Spec.Token)
	if pinned == nil {
		return Result{Err: err}
	}
	last.Spec.Address = pinned.Frontend.Address
	request := edit.Request{LoadBalancer: pinned.View.LoadBalancer.ID, Prior: []edit.FrontendSpec{last.Spec}, Known: owners.Known{}, Ignore: r.Ignore, UntaggedAt: r.UntaggedAt}
	request.Known.Add(pinned.Frontend.Name, last.Workload.Service())
	return w.Apply(ctx, request)
}
