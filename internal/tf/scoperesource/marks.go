package scoperesource

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// marksKey holds, in private state, the marks of a resource's cluster.
const marksKey = "cluster_marks"

// storedMarks are good only for the scope and the cluster that they were read for. The gate can change both in place.
type storedMarks struct {
	Scope   string   `json:"scope"`
	Cluster string   `json:"cluster,omitempty"`
	Marks   []string `json:"marks"`
}

// recall gives the model the marks that the resource has stored.
func (m *scopeModel) recall(ctx context.Context, private attrs.PrivateState, diags *diag.Diagnostics) {
	stored := attrs.ReadPrivate[storedMarks](ctx, private, marksKey, diags)
	if stored.Scope == m.id(ctx).ValueString() && stored.Cluster == string(m.clusterName()) {
		m.marks = stored.Marks
	}
}

// remember stores the cluster's marks if it gives them now, and gives the model the stored ones. The marks of
// another cluster never take their place: one run with the wrong kubeconfig would lose them for good.
func (s scopes) remember(ctx context.Context, m *scopeModel, private attrs.PrivateState, diags *diag.Diagnostics) {
	if m.cloud.Scope.Marks == nil || m.id(ctx).IsUnknown() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	m.recall(ctx, private, diags)
	marks := m.cloud.Scope.Marks(ctx, m.argument, s.witness(ctx, *m))
	switch isSame := slices.ContainsFunc(marks, func(mark string) bool { return slices.Contains(m.marks, mark) }); {
	case len(marks) == 0:
	case isSame || len(m.marks) == 0:
		m.marks = marks
		attrs.StorePrivate(ctx, private, marksKey, storedMarks{Scope: m.id(ctx).ValueString(), Cluster: string(m.clusterName()), Marks: marks}, diags)
	default:
		diags.Append(attrs.Warnings(refusal.Warning{
			Summary: "The provider is connected to another cluster",
			Detail:  "This resource was created for one cluster, and another one answers now. The resource keeps the IDs of the first.",
			Cure: "Check the provider's kubernetes setting. If you have replaced the cluster, first sweep what the old one left. " +
				"Then remove this resource with terraform state rm, and apply.",
		})...)
	}
}
