package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// bindingKind is for the guard. No plan lists it, and no ignore rule can name it: a binding goes or stays with its target group.
const bindingKind ownership.Kind = "target_group_binding"

// Unbinder is a cluster from which a sweep can delete TargetGroupBindings.
type Unbinder interface {
	BindingsMadeWith(ctx context.Context, targetGroupARN string) ([]targetgroupbinding.Binding, error)
	StartBindingDeletion(ctx context.Context, live targetgroupbinding.Binding) error
}

var _ Unbinder = (*cluster.Client)(nil)

// groupBindings are the TargetGroupBindings that were made together with one target group.
type groupBindings struct {
	all []targetgroupbinding.Binding
	// unlisted says why they could not be listed.
	unlisted error
}

func (run *sweeping) readBindingsOf(ctx context.Context, targetGroupARN string) (found groupBindings) {
	if unbinder, able := run.witness.(Unbinder); able && !run.start.Proof.ClusterDeleted() {
		found.all, found.unlisted = unbinder.BindingsMadeWith(ctx, targetGroupARN)
	}
	return found
}

// addBindings makes the bindings part of the write that deletes their target group, so that the guard checks them too.
// It returns those that the write deletes.
func (p *Picture) addBindings(next *model.Write, groupMadeFor workload.Ref) groupBindings {
	things := make([]scope.Thing, len(p.bindings.all))
	for i, binding := range p.bindings.all {
		made := madeBinding(binding, groupMadeFor)
		things[i] = scope.Thing{Made: made, Entry: made.Entry()}
	}
	verdict := scope.Judge(p.Proof, scope.Terms{}, things, nil)
	removed := ownership.KeysOf(verdict.Remove)
	staying := slices.DeleteFunc(slices.Clone(verdict.Entries), func(e ownership.Entry) bool { return removed[e.Key] })
	next.Before, next.After = slices.Concat(next.Before, verdict.Entries), slices.Concat(next.After, staying)
	maps.Copy(next.Intent.Orphans, verdict.Intent.Orphans)

	going := p.bindings
	going.all = slices.DeleteFunc(slices.Clone(going.all), func(b targetgroupbinding.Binding) bool { return !verdict.Removes(madeBinding(b, groupMadeFor).ID) })
	return going
}

// madeBinding gives a binding for an Ingress or a Gateway to the workload of its target group, and any other to its Service.
func madeBinding(binding targetgroupbinding.Binding, groupMadeFor workload.Ref) scope.Made {
	name, owner := binding.Namespace+"/"+binding.Name, workload.ServiceRef(binding.Service())
	if binding.MadeForRoutes() {
		owner = groupMadeFor
	}
	return scope.Made{Kind: bindingKind, Name: name, ID: binding.API.Group + "/" + name, Workload: owner, For: owner.String()}
}

// deleteBindings runs before the target group is deleted, since nothing leads to its bindings afterwards.
// While a binding exists, the controller keeps the nodes open.
func (run *sweeping) deleteBindings(ctx context.Context, group scope.Made, going groupBindings) {
	err := going.unlisted
	if unbinder, able := run.witness.(Unbinder); able {
		for _, binding := range going.all {
			err = errors.Join(err, unbinder.StartBindingDeletion(ctx, binding))
		}
	}
	if err != nil {
		run.manualSteps = append(run.manualSteps, refusal.Warning{
			Summary: "Left for you to remove",
			Detail:  fmt.Sprintf("The sweep could not delete the TargetGroupBinding of target group %q: %v.", group.Name, err),
			Cure:    "Delete the TargetGroupBinding with kubectl. Until then, the controller keeps its ports open in the nodes' security group.",
		})
	}
}
