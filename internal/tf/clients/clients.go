// Package clients holds what a configured provider gives to its resources: the clusters, the provider's
// ignore rules, and the Connection that each cloud keeps its client in.
package clients

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Set is what the resources of every cloud share. Its settings are unknown until it is configured.
type Set struct {
	// Siblings is what the resources know of each other.
	Siblings *siblings.Run
	cluster  *Connection[*cluster.Client]
	clusters namedClusters
	ignore   atomic.Pointer[types.List]
}

// New returns a Set that is not configured yet.
func New() *Set {
	return &Set{Siblings: siblings.NewRun(), cluster: NewConnection("kubernetes", readKubernetes)}
}

// Settings are the provider's arguments that belong to no cloud.
type Settings struct {
	Kubernetes types.Object
	Clusters   types.Map
	Ignore     types.List
}

// Configure builds no client.
func (s *Set) Configure(ctx context.Context, settings Settings, version string) diag.Diagnostics {
	s.ignore.Store(&settings.Ignore)
	return append(s.cluster.Configure(ctx, settings.Kubernetes, version), s.clusters.configure(ctx, settings.Clusters, version)...)
}

// Cluster returns the client of the provider's own cluster. With no connection configured, the error is workload.ErrNoCluster.
func (s *Set) Cluster(ctx context.Context) (*cluster.Client, error) { return s.cluster.Get(ctx) }

// ClusterNamed returns the client of the cluster that a `cluster` argument selects.
func (s *Set) ClusterNamed(ctx context.Context, name workload.ClusterName) (*cluster.Client, error) {
	if name == "" {
		return s.Cluster(ctx)
	}
	return s.clusters.get(ctx, name)
}

// Witness returns the provider's own cluster as the clouds see it.
func (s *Set) Witness(ctx context.Context) workload.Witness { return s.WitnessNamed(ctx, "") }

// WitnessNamed returns a cluster as the clouds see it. A connection that is missing, unknown or invalid has nothing to say but why.
func (s *Set) WitnessNamed(ctx context.Context, name workload.ClusterName) workload.Witness {
	client, err := s.ClusterNamed(ctx, name)
	if err != nil {
		return workload.Silent{Reason: err}
	}
	return client
}

// Ignore returns the provider's ignore rules together with a resource's own. If
// some are not known yet, it returns the rest with ErrUnknown; nothing may be
// removed on the strength of those alone.
func (s *Set) Ignore(ctx context.Context, own types.List) (ownership.IgnoreRules, error) {
	ownRules, ownKnown := attrs.IgnoreRules(ctx, own, "this resource's")
	shared := s.ignore.Load()
	if shared == nil {
		return ownRules, unknown("ignore")
	}
	sharedRules, sharedKnown := attrs.IgnoreRules(ctx, *shared, "the provider's")
	rules := slices.Concat(ownRules, sharedRules)
	if !ownKnown || !sharedKnown {
		return rules, unknown("ignore")
	}
	return rules, nil
}

// ProviderIgnore is Ignore for a resource that has no rules of its own.
func (s *Set) ProviderIgnore(ctx context.Context) (ownership.IgnoreRules, error) {
	return s.Ignore(ctx, types.ListNull(attrs.IgnoreType))
}
