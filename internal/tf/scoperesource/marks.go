package scoperesource

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"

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

// remember stores the cluster's marks if it gives them now, and gives the model the latest ones.
func (s scopes) remember(ctx context.Context, m *scopeModel, private attrs.PrivateState, diags *diag.Diagnostics) {
	if m.cloud.Scope.Marks == nil || m.id(ctx).IsUnknown() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	if marks := m.cloud.Scope.Marks(ctx, m.argument, s.witness(ctx, *m)); len(marks) > 0 {
		attrs.StorePrivate(ctx, private, marksKey, storedMarks{Scope: m.id(ctx).ValueString(), Cluster: string(m.clusterName()), Marks: marks}, diags)
	}
	m.recall(ctx, private, diags)
}
