package targets

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Read returns the TargetGroupBinding of a resource that has been applied, or the zero one. With an error, nothing is known of it.
// It accepts the absence only if no other cluster seems to have it, or others are expected to.
func (k Keeper) Read(ctx context.Context, applied Spec, group model.TargetGroup) (targetgroupbinding.Binding, error) {
	client, err := k.Clusters(ctx, applied.Cluster)
	if err != nil {
		return targetgroupbinding.Binding{}, err
	}
	live, err := Connection{name: applied.Cluster, client: client}.locate(ctx, applied.BindingName, group)
	if err != nil || live.Name != "" || applied.MultiCluster {
		return live.Binding, err
	}
	return live.Binding, k.checkUnserved(ctx, client, group)
}

// checkUnserved is for a binding whose TargetGroupBinding the connected cluster does not have. Healthy
// targets then show that it lives in another, whose targets a second one would deregister.
func (k Keeper) checkUnserved(ctx context.Context, client *cluster.Client, group model.TargetGroup) error {
	if group.ARN == "" {
		return nil
	}
	targets, err := k.AWS.Targets(ctx, group.ARN)
	if err != nil || len(targets.Healthy) == 0 {
		return err
	}
	others, _ := client.Bindings.List(ctx) // The list only tells which refusal fits.
	if at := slices.IndexFunc(others, func(other targetgroupbinding.Binding) bool { return other.TargetGroupARN == string(group.ARN) }); at >= 0 {
		return &refusal.Error{
			Summary: "Target group has another TargetGroupBinding",
			Detail: fmt.Sprintf("TargetGroupBinding %s/%s already registers the targets of target group %q. A second one would remove them.",
				others[at].Namespace, others[at].Name, group.Name),
			Unless: "Unless this run removes that TargetGroupBinding first, the apply fails.",
			Cure:   "Use a target group of your own. If no controller made that TargetGroupBinding, you can also import it.",
			Live:   true, Obstacle: refusal.Obstacle{ID: string(group.ARN)},
		}
	}
	return &refusal.Error{
		Summary: "Target group is served from elsewhere",
		Detail: fmt.Sprintf("The connected cluster has no TargetGroupBinding for target group %q. But that group has healthy targets (%d). "+
			"They may belong to another cluster, and a new TargetGroupBinding would remove them.", group.Name, len(targets.Healthy)),
		Unless: "Unless this run deregisters those targets first, the apply fails.",
		Cure: "Check the provider's kubernetes settings. To move the binding, give the provider both clusters, and change cluster. " +
			"To use both clusters, set multi_cluster = true in both. If there is no other cluster, deregister the targets.",
		Live: true, Obstacle: refusal.Obstacle{ID: string(group.ARN)},
	}
}

// Survey is every TargetGroupBinding that one resource has. There are two during a move. The zero Survey has none.
type Survey struct {
	all []located
	// origin is the UID of the one that the state names.
	origin string
	// leftBehind says that a cluster could not be read, and that force lets the run go on.
	leftBehind bool
	Warnings   []refusal.Warning
}

func (s *Survey) add(found located) {
	known := slices.ContainsFunc(s.all, func(other located) bool { return other.UID == found.UID })
	if found.Name != "" && !known {
		s.all = append(s.all, found)
	}
}

// Survey finds what an update starts from. Wanted is the connection to want's cluster. For a resource with no state, prior is want.
func (k Keeper) Survey(ctx context.Context, wanted Connection, want, prior Spec, group model.TargetGroup) (Survey, error) {
	var seen Survey
	// The wanted cluster is asked first. If it is the old one under another name, no move is needed.
	if want.Cluster != prior.Cluster || want.Namespace != prior.Namespace {
		there, err := wanted.locate(ctx, want.BindingName, model.TargetGroup{})
		if err != nil {
			return Survey{}, err
		}
		seen.add(there)
	}
	hasArrived := len(seen.all) > 0 && !seen.all[0].MultiCluster && seen.all[0].Partner.IsZero()
	origin, err := k.locateIn(ctx, wanted, prior.Cluster, prior.BindingName, group)
	if err != nil && prior.Cluster == want.Cluster {
		return Survey{}, err
	}
	if err != nil && !hasArrived {
		if err := seen.leaveBehind(ctx, want, prior.Cluster, err); err != nil {
			return Survey{}, err
		}
	}
	seen.origin = origin.UID
	seen.add(origin)
	if err := k.addPartners(ctx, &seen, wanted, want); err != nil {
		return Survey{}, err
	}
	if len(seen.all) > 0 || want.MultiCluster || seen.leftBehind {
		return seen, nil
	}
	return seen, k.checkUnserved(ctx, wanted.client, group)
}

func (k Keeper) locateIn(ctx context.Context, have Connection, in workload.ClusterName, name targetgroupbinding.BindingName, group model.TargetGroup) (located, error) {
	conn, err := k.connection(ctx, have, in)
	if err != nil {
		return located{}, err
	}
	return conn.locate(ctx, name, group)
}

// connection returns have, if that is the cluster of the name.
func (k Keeper) connection(ctx context.Context, have Connection, name workload.ClusterName) (Connection, error) {
	if name == have.name {
		return have, nil
	}
	client, err := k.Clusters(ctx, name)
	return Connection{name: name, client: client}, err
}

// addPartners finds the other half of a move that was cut short. Only a binding of the same target group that names a partner too counts.
func (k Keeper) addPartners(ctx context.Context, seen *Survey, have Connection, want Spec) error {
	for _, one := range slices.Clone(seen.all) {
		if one.Partner.IsZero() {
			continue
		}
		conn, err := k.connection(ctx, have, one.Partner.Cluster)
		other := located{in: conn}
		if err == nil {
			other.Binding, _, err = conn.client.Bindings.Get(ctx, targetgroupbinding.BindingName{API: one.API, Namespace: one.Partner.Name.Namespace, Name: one.Partner.Name.Name})
		}
		if err != nil {
			if err := seen.leaveBehind(ctx, want, one.Partner.Cluster, err); err != nil {
				return err
			}
		}
		if other.TargetGroupARN == one.TargetGroupARN && !other.Partner.IsZero() {
			seen.add(other)
		}
	}
	return nil
}

// leaveBehind refuses to go on without a cluster that may have a TargetGroupBinding, unless force says that it is gone.
func (s *Survey) leaveBehind(ctx context.Context, want Spec, name workload.ClusterName, cause error) error {
	which := "the provider's own cluster"
	if name != "" {
		which = "cluster " + string(name)
	}
	if !want.Force || ctx.Err() != nil {
		return &refusal.Error{
			Summary: "Cannot read the binding's other cluster",
			Detail: fmt.Sprintf("The provider could not read the TargetGroupBinding for %s in %s. If it is still there, two controllers would remove each other's targets. "+
				"Nothing was changed. The cause was:\n\n%v", want.Entrance, which, cause),
			Cure:     "Fix the connection to that cluster, and apply again. If that cluster is deleted, set force_destroy = true for this apply.",
			Argument: refusal.At("cluster"), Cause: cause,
		}
	}
	s.leftBehind = true
	warning := refusal.Warning{
		Summary: "A TargetGroupBinding may be left behind",
		Detail:  fmt.Sprintf("The provider could not read the TargetGroupBinding for %s in %s. It goes on, because force_destroy is set.", want.Entrance, which),
		Cure:    "If that cluster still exists, delete the TargetGroupBinding there at once.", Argument: refusal.At("cluster"),
	}
	if !slices.ContainsFunc(s.Warnings, func(given refusal.Warning) bool { return given.Detail == warning.Detail }) {
		s.Warnings = append(s.Warnings, warning)
	}
	return nil
}
