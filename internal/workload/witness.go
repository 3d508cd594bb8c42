package workload

import (
	"cmp"
	"context"
	"errors"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// The two reasons for silence that a deleted cluster gives. A living cluster can give any other.
var (
	// ErrNoCluster means that neither the configuration nor the environment names a cluster.
	ErrNoCluster = errors.New("no Kubernetes connection is configured")
	// ErrNoServer means that the API server's name does not exist, or that nothing listens at its address.
	ErrNoServer = errors.New("there is no API server at that address")
)

// Witness is a cluster as the clouds see it: a source of names and proof that may
// have nothing to say. It is passed to each call that needs one, so one cloud
// client can work with several clusters.
type Witness interface {
	// Census lists the Services, and the workloads of any other kinds that are given.
	Census(ctx context.Context, freshness snapshot.Freshness, also ...Kind) Census
	// Service reads one Service. The error is set exactly when the presence is Unknown.
	Service(ctx context.Context, name Name, freshness snapshot.Freshness) (Service, Presence, error)
	// ServiceOf is Service for a Service, or for the Service that was generated for a Gateway.
	ServiceOf(ctx context.Context, ref Ref, freshness snapshot.Freshness) (Service, Presence, error)
	Nodes(ctx context.Context, freshness snapshot.Freshness) ([]Node, error)
	// UID returns that of the namespace kube-system, which is how controllers tell clusters apart.
	UID(ctx context.Context, freshness snapshot.Freshness) (string, error)
	ConfigMap(ctx context.Context, namespace, name string, freshness snapshot.Freshness) (map[string]string, error)
	// BoundServices returns, by the cloud's ID of a group of backends, the Service that the cluster
	// fills it from. A Service that cannot be seen counts as alive. With an error, any group may have one.
	// It leaves out what a controller has bound for an Ingress or a Gateway, which lasts only as long as that does.
	BoundServices(ctx context.Context) (map[string]Name, error)
	// LatestWarning returns the Service's latest warning event, or nothing.
	LatestWarning(ctx context.Context, name Name) string
}

// Silent is the Witness of a cluster that cannot be asked, for the reason given.
type Silent struct{ Reason error }

// Census knows nothing.
func (s Silent) Census(context.Context, snapshot.Freshness, ...Kind) Census {
	return Incomplete(s.reason())
}

// Service is always Unknown.
func (s Silent) Service(context.Context, Name, snapshot.Freshness) (Service, Presence, error) {
	return Service{}, Unknown, s.reason()
}

// ServiceOf is always Unknown.
func (s Silent) ServiceOf(context.Context, Ref, snapshot.Freshness) (Service, Presence, error) {
	return Service{}, Unknown, s.reason()
}

// Nodes always fails.
func (s Silent) Nodes(context.Context, snapshot.Freshness) ([]Node, error) { return nil, s.reason() }

// UID always fails.
func (s Silent) UID(context.Context, snapshot.Freshness) (string, error) { return "", s.reason() }

// ConfigMap always fails.
func (s Silent) ConfigMap(context.Context, string, string, snapshot.Freshness) (map[string]string, error) {
	return nil, s.reason()
}

// BoundServices always fails.
func (s Silent) BoundServices(context.Context) (map[string]Name, error) { return nil, s.reason() }

// LatestWarning is always empty.
func (Silent) LatestWarning(context.Context, Name) string { return "" }

func (s Silent) reason() error { return cmp.Or(s.Reason, errNotAsked) }
