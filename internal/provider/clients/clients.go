// Package clients hands a configured provider's clients to its resources. Each
// client is built on first use, so a part that no resource needs costs nothing
// and cannot fail.
package clients

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// ErrUnknown means that a setting of the provider is not known yet, as during a
// plan that creates the cluster. A refresh then keeps its prior state, and a
// plan skips its live checks.
var ErrUnknown = errors.New("not known until apply")

// Settings is the provider's configuration. A nil part is one that is not known yet.
type Settings struct {
	Azure      *azure.Config
	AWS        *aws.Config
	Kubernetes *cluster.Config
	Ignore     types.List
}

// Set holds the clients of one configured provider. The nil Set is that of a
// provider not yet configured, and all its settings are unknown.
type Set struct {
	azure   lazy[*azure.Client]
	aws     lazy[*aws.Client]
	cluster lazy[*cluster.Client]
	ignore  types.List
}

// New returns the clients for settings. It builds none of them.
func New(settings Settings) *Set {
	set := &Set{ignore: settings.Ignore}
	set.azure = newLazy("azure", settings.Azure, func(ctx context.Context, config azure.Config) (*azure.Client, error) {
		return azure.New(ctx, config, set.Witness())
	})
	set.aws = newLazy("aws", settings.AWS, aws.New)
	set.cluster = newLazy("kubernetes", settings.Kubernetes, func(_ context.Context, config cluster.Config) (*cluster.Client, error) {
		return cluster.New(config)
	})
	return set
}

// From returns the Set in a Configure request's ProviderData.
func From(providerData any) *Set {
	set, _ := providerData.(*Set)
	return set
}

// Azure returns the Azure client.
func (s *Set) Azure(ctx context.Context) (*azure.Client, error) {
	if s == nil {
		return nil, unknown("azure")
	}
	return s.azure(ctx)
}

// AWS returns the AWS client.
func (s *Set) AWS(ctx context.Context) (*aws.Client, error) {
	if s == nil {
		return nil, unknown("aws")
	}
	return s.aws(ctx)
}

// Cluster returns the Kubernetes client. With no connection configured, the
// error is cluster.ErrNotConfigured.
func (s *Set) Cluster(ctx context.Context) (*cluster.Client, error) {
	if s == nil {
		return nil, unknown("kubernetes")
	}
	return s.cluster(ctx)
}

// Ignore returns the provider's ignore rules together with a resource's own. If
// some are not known yet, it returns the rest with ErrUnknown; nothing may be
// removed on the strength of those alone.
func (s *Set) Ignore(ctx context.Context, own types.List) (ownership.IgnoreRules, error) {
	ownRules, ownKnown := attrs.IgnoreRules(ctx, own, "this resource's")
	if s == nil {
		return ownRules, unknown("ignore")
	}
	sharedRules, sharedKnown := attrs.IgnoreRules(ctx, s.ignore, "the provider's")
	rules := slices.Concat(ownRules, sharedRules)
	if !ownKnown || !sharedKnown {
		return rules, unknown("ignore")
	}
	return rules, nil
}

func unknown(setting string) error {
	return fmt.Errorf("the %s setting is %w", setting, ErrUnknown)
}

type lazy[T any] func(context.Context) (T, error)

func newLazy[C, T any](name string, config *C, build func(context.Context, C) (T, error)) lazy[T] {
	built := snapshot.New(func(ctx context.Context, _ struct{}) (T, error) {
		if config == nil {
			var none T
			return none, unknown(name)
		}
		return build(ctx, *config)
	})
	return func(ctx context.Context) (T, error) { return built.Shared(ctx, struct{}{}) }
}
