package sweep_test

import (
	"context"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
)

// withBindings is a cluster that has these TargetGroupBindings for any target group.
type withBindings struct {
	*fakecluster.Cluster
	bindings []targetgroupbinding.Binding
	deleted  []string
}

func (c *withBindings) BindingsMadeWith(context.Context, string) ([]targetgroupbinding.Binding, error) {
	return c.bindings, nil
}

func (c *withBindings) StartBindingDeletion(_ context.Context, live targetgroupbinding.Binding) error {
	c.deleted = append(c.deleted, live.Name)
	return nil
}

func TestAWSSweepDeletesOnlyTheBindingsOfServicesThatAreGone(t *testing.T) {
	v := newVPC(t)
	v.serveByTags("shop/web")
	v.lose(v.serveByTags("shop/old"))
	witness := &withBindings{Cluster: v.cluster}
	for _, name := range []string{"old", "web"} {
		witness.bindings = append(witness.bindings, targetgroupbinding.Binding{BindingName: targetgroupbinding.BindingName{Namespace: "shop", Name: name}, ServiceName: name})
	}

	defer v.Journal.BeginApply()()
	_, err := sweep.New(v.client(), v.named).Sweep(t.Context(), witness, scope.Terms{})
	check.Must(t, err)
	check.Equal(t, witness.deleted, []string{"old"})
	check.Equal(t, v.removals(), stackRemovals)
}
