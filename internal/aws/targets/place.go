package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Placed is what Place leaves.
type Placed struct {
	// Spec has the name that the TargetGroupBinding has now.
	Spec     Spec
	Warnings []refusal.Warning
	// Committed says that the new targets are healthy and the old ones may be gone, even if there is an error.
	Committed bool
}

// Place makes want the resource's only TargetGroupBinding. Wanted is the connection to its cluster. The fields that others set go along.
func (k Keeper) Place(ctx context.Context, wanted Connection, want Spec, seen Survey) (Placed, error) {
	m := move{Keeper: k, to: wanted, want: want, Survey: seen, leaving: slices.Clone(seen.all)}
	leadsThere := func(one located) bool {
		return one.ServiceName == want.ServiceName && one.ServicePort == want.ServicePort
	}
	m.reuse(leadsThere)
	err := m.run(ctx)
	return Placed{Spec: m.want, Warnings: m.Warnings, Committed: m.committed}, err
}

// move is one run of Place.
type move struct {
	Keeper
	Survey
	to   Connection
	want Spec
	// exists says that the wanted binding is there, if only under its name.
	exists    bool
	committed bool
	// leaving are all the others.
	leaving []located
}

func (m *move) run(ctx context.Context) error {
	if len(m.leaving) == 0 {
		return m.to.client.Bindings.Apply(ctx, m.want.Binding)
	}
	overlaps, err := m.canOverlap(ctx)
	switch {
	case err != nil:
		return err
	case overlaps:
		return m.overlap(ctx)
	default:
		return m.cutOver(ctx)
	}
}

func (m *move) isAtWantedPlace(one located) bool {
	return one.in.name == m.to.name && one.API == m.want.API && one.Namespace == m.want.Namespace
}

// reuse makes a binding that fits, and that is in the right place, the wanted one.
func (m *move) reuse(fits func(located) bool) {
	at := slices.IndexFunc(m.leaving, func(one located) bool { return m.isAtWantedPlace(one) && fits(one) })
	if at >= 0 && !m.exists {
		m.want.Name, m.exists = m.leaving[at].Name, true
		// Only a binding that has the target group to itself removes the targets of a cluster that is left behind.
		m.want.Shared = m.leaving[at].Shared && !m.leftBehind
		m.leaving = slices.Delete(m.leaving, at, at+1)
	}
}

// cutOver changes the binding in place if it can. Otherwise the old one goes first, since a target group takes only
// one. It is put back if the new one is refused.
func (m *move) cutOver(ctx context.Context) error {
	m.reuse(func(located) bool { return true })
	if len(m.leaving) == 0 {
		return m.to.client.Bindings.Apply(ctx, m.want.Binding)
	}
	old := m.leaving[0]
	if old.API == targetgroupbinding.AutoModeAPI {
		return &refusal.Error{
			Summary: "The binding cannot move",
			Detail:  fmt.Sprintf("To move the binding, the provider must delete %s. EKS Auto Mode would then delete the target group too.", old),
			Cure:    "Replace the target group and this resource. To do that, apply with -replace.",
		}
	}
	// A place that cannot even be read must not cost the port its targets.
	if _, _, err := m.to.client.Bindings.Get(ctx, m.want.BindingName); err != nil {
		return err
	}
	if err := m.deleteLeaving(ctx); err != nil {
		return err
	}
	err := m.to.client.Bindings.Apply(ctx, m.want.Succeeding(old.Binding))
	if err != nil {
		ctx, cancel := UndoContext(ctx)
		defer cancel()
		return errors.Join(err, old.in.client.Bindings.Apply(ctx, old.Binding))
	}
	return nil
}

func (m *move) deleteLeaving(ctx context.Context) error {
	for _, old := range m.leaving {
		if err := old.in.client.Bindings.Delete(ctx, old.BindingName, m.want.TargetGroupARN); err != nil {
			return err
		}
	}
	return nil
}
