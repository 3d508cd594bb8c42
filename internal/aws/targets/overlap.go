package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// canOverlap reports whether the old and the new targets can, and need to, be in the target group together.
func (m *move) canOverlap(ctx context.Context) (bool, error) {
	// EKS Auto Mode deletes the target group with any of its bindings.
	cannotShare := func(old located) bool {
		return old.API == targetgroupbinding.AutoModeAPI || old.TargetGroupARN != m.want.TargetGroupARN
	}
	if m.want.API == targetgroupbinding.AutoModeAPI || slices.ContainsFunc(m.leaving, cannotShare) {
		return false, nil
	}
	targets, err := m.AWS.Targets(ctx, m.want.group())
	if err != nil || len(targets.Healthy) == 0 {
		return false, err
	}
	isOwn, err := ownTargets(ctx, m.to.client, m.want, m.crosses())
	if err == nil {
		_, _, err = m.to.client.Bindings.Get(ctx, m.want.Twin())
	}
	if apiserver.Forbidden(err) && !m.crosses() {
		m.Warnings = append(m.Warnings, refusal.Warning{
			Summary: "The old targets left before the new ones were healthy",
			Detail:  fmt.Sprintf("There were no healthy targets behind %s for a moment. The provider lacks a permission to move them without a gap: %v.", m.want.Entrance, err),
			Cure:    "Give the provider the Kubernetes role of the permissions guide.", Argument: refusal.At("service"),
		})
		return false, nil
	}
	// The deletion of the old binding would remove a target that both have. A change in place keeps it.
	sharesTargets := err == nil && !m.exists && slices.ContainsFunc(targets.Healthy, isOwn)
	return err == nil && !sharesTargets, err
}

func (m *move) crosses() bool {
	return slices.ContainsFunc(m.leaving, func(old located) bool { return old.in.name != m.to.name })
}

// overlap lets both bindings share the target group until the new targets are healthy. In a shared group, the controller
// removes only the targets that a binding has registered itself.
func (m *move) overlap(ctx context.Context) error {
	m.reuse(func(one located) bool { return one.UID != m.origin })
	if !m.exists && slices.ContainsFunc(m.leaving, func(old located) bool { return m.isAtWantedPlace(old) && old.Name == m.want.Name }) {
		m.want.BindingName = m.want.Twin()
	}
	if err := m.join(ctx); err != nil {
		return m.undo(ctx, err)
	}
	m.committed, m.want.Shared = true, true
	if err := m.deleteLeaving(ctx); err != nil {
		return err
	}
	// Only the state leads to the new binding from here on, so a failure must not keep it from being saved.
	if err := m.to.client.Bindings.Apply(ctx, m.want.Binding); err != nil {
		m.Warnings = append(m.Warnings, refusal.Warning{
			Summary: "The end of the move was not recorded",
			Detail:  fmt.Sprintf("The traffic goes to %s now. The provider could not remove its note from the TargetGroupBinding: %v.", m.want.service(), err),
			Cure:    "Apply again.", Argument: refusal.At("service"),
		})
	}
	return nil
}

// join takes at most half of the time that is left for each wait, so that there is time to undo it.
func (m *move) join(ctx context.Context) error {
	for _, old := range m.leaving {
		if old.Terminating {
			continue
		}
		if err := share(ctx, old.in.client, old.Binding, partnerAt(m.to.name, m.want.BindingName)); err != nil {
			return err
		}
	}
	first := m.leaving[0]
	if err := share(ctx, m.to.client, m.want.Succeeding(first.Binding), partnerAt(first.in.name, first.BindingName)); err != nil {
		return err
	}
	return wait.Briefly(ctx, "a healthy target of "+m.want.service().String(), wait.Longest, m.checkOwnHealthy)
}

func partnerAt(in workload.ClusterName, name targetgroupbinding.BindingName) targetgroupbinding.Partner {
	return targetgroupbinding.Partner{Cluster: in, Name: workload.Name{Namespace: name.Namespace, Name: name.Name}}
}

// share waits until the controller has recorded which targets are the binding's own.
func share(ctx context.Context, client *cluster.Client, binding targetgroupbinding.Binding, partner targetgroupbinding.Partner) error {
	binding.Shared, binding.Partner = true, partner
	if err := client.Bindings.Apply(ctx, binding); err != nil {
		return err
	}
	return wait.Briefly(ctx, "the controller to take "+binding.String(), wait.Longest, func(ctx context.Context) error {
		_, err := checkTaken(ctx, client, binding)
		return err
	})
}

func (m *move) checkOwnHealthy(ctx context.Context) error {
	isOwn, errCluster := ownTargets(ctx, m.to.client, m.want, m.crosses())
	targets, errAWS := m.AWS.Targets(ctx, m.want.group())
	switch err := errors.Join(errCluster, errAWS); {
	case apiserver.Transient(errCluster) || api.Transient(errAWS):
		return wait.Again(err)
	case err != nil || slices.ContainsFunc(targets.Healthy, isOwn):
		return err
	case targets.Trouble != "":
		return wait.Again(fmt.Errorf("none of the new targets is healthy (%s)", targets.Trouble))
	default:
		return wait.Again(errors.New("the controller has registered no new target"))
	}
}

// undo leaves the binding that the state names as the only one. It never deletes that one.
func (m *move) undo(ctx context.Context, failure error) error {
	ctx, cancel := UndoContext(ctx)
	defer cancel()
	err := errors.New("the state does not name the old TargetGroupBinding")
	if len(m.leaving) == 1 && m.leaving[0].UID == m.origin && !m.leaving[0].Terminating {
		err = m.restore(ctx, m.leaving[0])
	}
	old := workload.Location{Cluster: m.leaving[0].in.name, Ref: workload.ServiceRef(m.leaving[0].Service())}
	if err != nil {
		return &refusal.Error{
			Summary: "The move of the binding did not finish",
			Detail: fmt.Sprintf("The provider could not move %s to %s: %v.\n\nThe targets of %s are still registered. The provider could not undo the move: %v.",
				m.want.Entrance, m.want.service(), failure, old, err),
			Cure: "Fix the cause, and apply again. To go back, first change the configuration back.", Argument: refusal.At("service"), Cause: failure,
		}
	}
	return &refusal.Error{
		Summary: "The binding did not move",
		Detail:  fmt.Sprintf("The provider could not move %s to %s: %v.\n\nThe traffic still goes to %s.", m.want.Entrance, m.want.service(), failure, old),
		Cure:    unhealthyCure + " Then apply again.", Argument: refusal.At("service"), Cause: failure,
	}
}

func (m *move) restore(ctx context.Context, old located) error {
	if err := m.to.client.Bindings.Delete(ctx, m.want.BindingName, m.want.TargetGroupARN); err != nil {
		return err
	}
	old.Shared, old.Partner = true, targetgroupbinding.Partner{}
	return old.in.client.Bindings.Apply(ctx, old.Binding)
}
