package tf

import (
	"context"
	"os"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
)

// account is what the AWS resources of one Terraform run share.
type account struct {
	writer *nlb.Writer
	turns  *binding.Turns
	tags   model.TagSettings
}

func readSettings(ctx context.Context, given types.Object, version string) (clients.Build[account], diag.Diagnostics) {
	var diags diag.Diagnostics
	decoded := clients.Decode[settings](ctx, refusedSettings.Strip(ctx, given), &diags)
	declaredTags := decoded.tagSettings(&diags)
	config, invalid := decoded.config()
	config.AppID = clients.UserAgent(version)
	return func(ctx context.Context) (account, error) {
		// The variables may be there for hashicorp/aws alone, so a bad one fails only what needs AWS.
		tags, err := withTagVariables(declaredTags, os.Environ())
		if err != nil {
			return account{}, err
		}
		client, err := api.New(ctx, config)
		return account{writer: nlb.NewWriter(client), turns: &binding.Turns{}, tags: tags}, err
	}, append(diags, invalid...)
}

// configured gives a resource its provider's clients.
type configured struct {
	clients            *clients.Set
	aws                *clients.Connection[account]
	defaultTagsUnknown *atomic.Bool
	// writtenDefaultTags are default_tags.tags as they are written, with null and unknown values.
	writtenDefaultTags *atomic.Pointer[types.Map]
}

// configure sets default tags aside while they are unknown. One such as timestamp() is unknown in every plan,
// and must not keep the plan from reading AWS.
func (c configured) configure(ctx context.Context, given types.Object, version string) diag.Diagnostics {
	values := given.Attributes()
	defaults, isSet := values["default_tags"].(types.Object)
	unknown := isSet && !attrs.FullyKnown(ctx, defaults)
	c.defaultTagsUnknown.Store(unknown)
	written, _ := defaults.Attributes()["tags"].(types.Map)
	if defaults.IsUnknown() {
		written = types.MapUnknown(types.StringType)
	}
	c.writtenDefaultTags.Store(&written)
	if unknown {
		values["default_tags"] = types.ObjectNull(defaults.AttributeTypes(ctx))
		given = types.ObjectValueMust(given.AttributeTypes(ctx), values)
	}
	return c.aws.Configure(ctx, given, version)
}

// account adds an error diagnostic if there is no connection to AWS.
func (c configured) account(ctx context.Context, diags *diag.Diagnostics) account {
	connected, err := c.aws.Get(ctx)
	diags.Append(attrs.Errors("Cannot connect to AWS", err)...)
	return connected
}

func (c configured) keeper(client *api.Client) targets.Keeper {
	return targets.Keeper{AWS: client, Clusters: c.clients.ClusterNamed}
}

// connect returns the AWS client.
func (c configured) connect(ctx context.Context) (*api.Client, error) {
	connected, err := c.aws.Get(ctx)
	if err != nil {
		return nil, err
	}
	return connected.writer.Client, nil
}

// client returns nil, with an error diagnostic, if there is no AWS client.
func (c configured) client(ctx context.Context, diags *diag.Diagnostics) *api.Client {
	client, err := c.connect(ctx)
	diags.Append(attrs.Errors("Cannot connect to AWS", err)...)
	return client
}

// clientIfKnown is client for a refresh or a plan check, which are skipped
// in silence while the provider's settings are unknown.
func (c configured) clientIfKnown(ctx context.Context, diags *diag.Diagnostics) *api.Client {
	if !c.aws.Known() {
		return nil
	}
	return c.client(ctx, diags)
}
