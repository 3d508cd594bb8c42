package clients

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrNoSuchCluster is the cause of the refusal of a name that the provider's clusters do not have.
var ErrNoSuchCluster = errors.New("the provider has no cluster of that name")

// ClustersAttribute is the schema of the provider's further clusters.
func ClustersAttribute() schema.MapNestedAttribute {
	one := refusedForKubernetes.AddTo(schema.SingleNestedAttribute{Attributes: kubernetesAttributes(false)})
	return schema.MapNestedAttribute{
		Optional: true,
		MarkdownDescription: "More clusters, by a name of your choice. A resource selects one with `cluster`. " +
			"Each has the arguments of `kubernetes`, and no `KUBE_*` variable applies to it. Only the name is stored in the state.",
		NestedObject: schema.NestedAttributeObject{Attributes: one.Attributes, Validators: one.Validators},
	}
}

type connectionsByName = map[workload.ClusterName]*Connection[*cluster.Client]

// namedClusters are the connections of the provider's clusters. One may be known while another is not.
type namedClusters struct {
	// connections is nil while the names are not known.
	connections atomic.Pointer[connectionsByName]
}

func (n *namedClusters) configure(ctx context.Context, clusters types.Map, version string) diag.Diagnostics {
	if clusters.IsUnknown() {
		n.connections.Store(nil)
		return nil
	}
	var diags diag.Diagnostics
	connections := connectionsByName{}
	for key, element := range clusters.Elements() {
		name, err := workload.ParseClusterName(key)
		if err != nil {
			diags.AddAttributeError(path.Root("clusters").AtMapKey(key), "Invalid cluster name", attrs.Sentence(err.Error()))
			continue
		}
		settings, _ := element.(types.Object)
		connections[name] = NewConnection(fmt.Sprintf("clusters[%q]", key), readNamedCluster)
		diags.Append(connections[name].Configure(ctx, settings, version)...)
	}
	n.connections.Store(&connections)
	return diags
}

func (n *namedClusters) get(ctx context.Context, name workload.ClusterName) (*cluster.Client, error) {
	connections := n.connections.Load()
	if connections == nil {
		return nil, unknown("clusters")
	}
	connection, found := (*connections)[name]
	if !found {
		return nil, noSuchCluster(name, slices.Sorted(maps.Keys(*connections)))
	}
	client, err := connection.Get(ctx)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	return client, nil
}

func noSuchCluster(name workload.ClusterName, names []workload.ClusterName) error {
	detail := fmt.Sprintf("The provider's clusters have no entry %q.", name)
	if len(names) > 0 {
		detail += fmt.Sprintf(" They have these: %q.", names)
	}
	return &refusal.Error{
		Summary: "Unknown cluster", Detail: detail,
		Cure:     "Correct the name, or add that cluster to clusters in the provider block. For the cluster of kubernetes, leave cluster out.",
		Argument: refusal.At("cluster"), Cause: ErrNoSuchCluster,
	}
}
