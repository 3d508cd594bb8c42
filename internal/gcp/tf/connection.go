package tf

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/groups"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// account is the provider's settings, and the run that it makes of them on first use.
type account struct {
	// given says that the configuration or the environment names a project or a sign-in.
	given bool
	run   *snapshot.Cache[struct{}, *run]
}

// run is the client, and what the resources of one run know of each other.
type run struct {
	reservation.Reserver
	groups groups.Run
}

func readSettings(_ context.Context, settings types.Object, version string) (clients.Build[account], diag.Diagnostics) {
	config, diags := readConfig(settings, os.Getenv)
	config.UserAgent = clients.UserAgent(version)
	var unused error
	if settings.IsNull() && diags.HasError() {
		// The variables may be meant for another tool. They must not stop a configuration that has no use for Google Cloud.
		unused, diags = errors.New(strings.TrimSuffix(diags[0].Detail(), ".")), nil
	}
	a := account{given: !settings.IsNull() || config.Region.Project != "" || config.AccessToken != "" || config.Credentials != ""}
	a.run = snapshot.New(snapshot.Always[struct{}]("signing in to Google Cloud"), func(ctx context.Context, _ struct{}) (*run, error) {
		if unused != nil {
			return nil, unused
		}
		client, err := api.New(ctx, config)
		return &run{Reserver: reservation.Reserver{Client: client}}, err
	})
	return func(context.Context) (account, error) { return a, nil }, diags
}

// configured gives a resource its provider's clients.
type configured struct {
	clients *clients.Set
	gcp     *clients.Connection[account]
}

func (c configured) run(ctx context.Context) (*run, error) {
	a, err := c.gcp.Get(ctx)
	if err != nil {
		return nil, err
	}
	return a.run.Shared(ctx, struct{}{})
}

// connectIfAsked is for the dialects. A Service alone is no reason to look for default credentials, which ends at the metadata server.
func (c configured) connectIfAsked(ctx context.Context) (*reservation.Reserver, error) {
	if a, err := c.gcp.Get(ctx); err == nil && !a.given {
		return nil, dialect.ErrNotConfigured
	}
	r, err := c.run(ctx)
	if err != nil {
		return nil, err
	}
	return &r.Reserver, nil
}

// connection is the run, with the cluster and the ignore rules of one resource.
type connection struct {
	*run
	witness workload.Witness
	ignore  ownership.IgnoreRules
	// whole is false while the cluster or an ignore rule is not known yet.
	whole bool
}

var noIgnore = types.ListNull(attrs.IgnoreType)

// connect reports whether there is a connection and diags has no error.
func (c configured) connect(ctx context.Context, cluster types.String, ignore types.List, diags *diag.Diagnostics) (connection, bool) {
	r, err := c.run(ctx)
	diags.Append(attrs.Errors("Cannot connect to Google Cloud", err)...)
	name := attrs.ClusterName.Value(cluster)
	rules, errIgnore := c.clients.Ignore(ctx, ignore)
	_, errCluster := c.clients.ClusterNamed(ctx, name)
	whole := errIgnore == nil && !cluster.IsUnknown() && !errors.Is(errCluster, clients.ErrUnknown)
	return connection{run: r, witness: c.clients.WitnessNamed(ctx, name), ignore: rules, whole: whole}, !diags.HasError()
}

// connectIfKnown is connect for a refresh or a plan check, which are passed over in silence while the settings are unknown.
func (c configured) connectIfKnown(ctx context.Context, cluster types.String, ignore types.List, diags *diag.Diagnostics) (connection, bool) {
	if !c.gcp.Known() {
		return connection{}, false
	}
	return c.connect(ctx, cluster, ignore, diags)
}

// checkCluster refuses a name that the provider does not know.
func (c configured) checkCluster(ctx context.Context, cluster types.String) diag.Diagnostics {
	if _, err := c.clients.ClusterNamed(ctx, attrs.ClusterName.Value(cluster)); errors.Is(err, clients.ErrNoSuchCluster) {
		return attrs.Errors("Unknown cluster", err)
	}
	return nil
}

func (c connection) finder() frontend.Finder {
	return frontend.Finder{Client: c.Client, Witness: c.witness}
}

func (c connection) manager() groups.Manager {
	return groups.Manager{Client: c.Client, Witness: c.witness, Ignore: c.ignore, Run: &c.groups}
}
