package tf

import (
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// The session lengths that STS accepts.
const (
	minSession = 15 * time.Minute
	maxSession = 12 * time.Hour
)

// settings is the provider's `aws` argument. The zero value leaves everything to
// the SDK's own chain.
type settings struct {
	Region                 types.String         `tfsdk:"region"`
	Profile                types.String         `tfsdk:"profile"`
	AccessKey              types.String         `tfsdk:"access_key"`
	SecretKey              types.String         `tfsdk:"secret_key"`
	Token                  types.String         `tfsdk:"token"`
	SharedConfigFiles      types.List           `tfsdk:"shared_config_files"`
	SharedCredentialsFiles types.List           `tfsdk:"shared_credentials_files"`
	CustomCABundle         types.String         `tfsdk:"custom_ca_bundle"`
	UseFIPSEndpoint        types.Bool           `tfsdk:"use_fips_endpoint"`
	UseDualStackEndpoint   types.Bool           `tfsdk:"use_dualstack_endpoint"`
	SkipMetadataAPICheck   types.Bool           `tfsdk:"skip_metadata_api_check"`
	MaxRetries             types.Int64          `tfsdk:"max_retries"`
	AssumeRole             *assumeRoleSettings  `tfsdk:"assume_role"`
	WebIdentity            *webIdentitySettings `tfsdk:"assume_role_with_web_identity"`
	Endpoints              *endpointSettings    `tfsdk:"endpoints"`

	AssumeRoleChain     []*assumeRoleSettings `tfsdk:"assume_role_chain"`
	AllowedAccountIDs   types.Set             `tfsdk:"allowed_account_ids"`
	ForbiddenAccountIDs types.Set             `tfsdk:"forbidden_account_ids"`

	STSRegion        types.String `tfsdk:"sts_region"`
	HTTPProxy        types.String `tfsdk:"http_proxy"`
	HTTPSProxy       types.String `tfsdk:"https_proxy"`
	NoProxy          types.String `tfsdk:"no_proxy"`
	Insecure         types.Bool   `tfsdk:"insecure"`
	MetadataEndpoint types.String `tfsdk:"ec2_metadata_service_endpoint"`
	MetadataMode     types.String `tfsdk:"ec2_metadata_service_endpoint_mode"`

	DefaultTags *defaultTagSettings `tfsdk:"default_tags"`
	IgnoreTags  *ignoreTagSettings  `tfsdk:"ignore_tags"`
}

type sessionSettings struct {
	RoleARN     types.String `tfsdk:"role_arn"`
	SessionName types.String `tfsdk:"session_name"`
	Duration    types.String `tfsdk:"duration"`
	Policy      types.String `tfsdk:"policy"`
	PolicyARNs  types.List   `tfsdk:"policy_arns"`
}

type assumeRoleSettings struct {
	sessionSettings
	ExternalID        types.String `tfsdk:"external_id"`
	SourceIdentity    types.String `tfsdk:"source_identity"`
	Tags              types.Map    `tfsdk:"tags"`
	TransitiveTagKeys types.List   `tfsdk:"transitive_tag_keys"`
}

type webIdentitySettings struct {
	sessionSettings
	Token     types.String `tfsdk:"web_identity_token"`
	TokenFile types.String `tfsdk:"web_identity_token_file"`
}

// Config checks the settings, which must be wholly known, and converts them.
func (s settings) config() (api.Config, diag.Diagnostics) {
	var diags diag.Diagnostics
	root := path.Root("aws")
	config := api.Config{
		Region:                 strings.ToLower(attrs.Text(s.Region)),
		Profile:                attrs.Text(s.Profile),
		AccessKey:              attrs.Text(s.AccessKey),
		SecretKey:              attrs.Text(s.SecretKey),
		Token:                  attrs.Text(s.Token),
		SharedConfigFiles:      attrs.Texts(s.SharedConfigFiles),
		SharedCredentialsFiles: attrs.Texts(s.SharedCredentialsFiles),
		CustomCABundle:         attrs.Text(s.CustomCABundle),
		UseFIPS:                s.UseFIPSEndpoint.ValueBool(),
		UseDualStack:           s.UseDualStackEndpoint.ValueBool(),
		SkipMetadata:           s.SkipMetadataAPICheck.ValueBool(),
		MetadataEndpoint:       endpoint(s.MetadataEndpoint, root.AtName("ec2_metadata_service_endpoint"), &diags),
		MetadataMode:           metadataModeFormat.Value(s.MetadataMode),
		STSRegion:              strings.ToLower(attrs.Text(s.STSRegion)),
		Proxies:                s.proxies(root, &diags),
		Insecure:               s.Insecure.ValueBool(),
		Accounts:               s.accounts(root, &diags),
		AssumeRoles:            s.roles(root, &diags),
		WebIdentity:            s.WebIdentity.config(root.AtName("assume_role_with_web_identity"), &diags),
		Endpoints:              s.Endpoints.config(root.AtName("endpoints"), &diags),
	}
	if !s.MaxRetries.IsNull() {
		config.MaxRetries = new(int(s.MaxRetries.ValueInt64()))
	}
	if (config.AccessKey == "") != (config.SecretKey == "") {
		diags.AddAttributeError(root.AtName("access_key"), "Incomplete AWS credentials",
			"Only one of access_key and secret_key is set. Set both. Or set neither, and the AWS SDK looks for credentials in its usual places.")
	}
	return config, diags
}

// roles returns the roles to assume, in order. A chain with a gap could end in another account, so that is refused.
func (s settings) roles(root path.Path, diags *diag.Diagnostics) []api.AssumeRole {
	var roles []api.AssumeRole
	chain := root.AtName("assume_role_chain")
	for i, link := range s.AssumeRoleChain {
		role := link.config(chain.AtListIndex(i), diags)
		if role == nil {
			diags.AddAttributeError(chain.AtListIndex(i), "No role ARN",
				fmt.Sprintf("%s has no role_arn. Check that the variable for it is set.", chain.AtListIndex(i)))
			continue
		}
		roles = append(roles, *role)
	}
	single := s.AssumeRole.config(root.AtName("assume_role"), diags)
	if single == nil {
		return roles
	}
	if len(s.AssumeRoleChain) > 0 {
		diags.AddAttributeError(chain, "Two ways to assume a role",
			"Set assume_role or assume_role_chain, not both. Put all the roles in assume_role_chain, in order.")
	}
	return []api.AssumeRole{*single}
}

func (s *assumeRoleSettings) config(at path.Path, diags *diag.Diagnostics) *api.AssumeRole {
	if s == nil || attrs.Text(s.RoleARN) == "" {
		return nil
	}
	return &api.AssumeRole{
		Role:              s.role(at, diags),
		ExternalID:        attrs.Text(s.ExternalID),
		SourceIdentity:    attrs.Text(s.SourceIdentity),
		Tags:              attrs.TextMap(s.Tags),
		TransitiveTagKeys: attrs.Texts(s.TransitiveTagKeys),
	}
}

func (s *webIdentitySettings) config(at path.Path, diags *diag.Diagnostics) *api.WebIdentity {
	if s == nil || attrs.Text(s.RoleARN) == "" {
		return nil
	}
	identity := &api.WebIdentity{Role: s.role(at, diags), Token: attrs.Text(s.Token), TokenFile: attrs.Text(s.TokenFile)}
	if identity.Token != "" && identity.TokenFile != "" {
		diags.AddAttributeError(at.AtName("web_identity_token_file"), "Two web identity tokens",
			"Set web_identity_token or web_identity_token_file, not both.")
	}
	return identity
}

func (s sessionSettings) role(at path.Path, diags *diag.Diagnostics) api.Role {
	role := api.Role{
		ARN:         attrs.Text(s.RoleARN),
		SessionName: attrs.Text(s.SessionName),
		Policy:      attrs.Text(s.Policy),
		PolicyARNs:  attrs.Texts(s.PolicyARNs),
	}
	if !strings.HasPrefix(role.ARN, "arn:") {
		diags.AddAttributeError(at.AtName("role_arn"), "Invalid role ARN",
			fmt.Sprintf("%q is not an ARN. It should look like arn:aws:iam::123456789012:role/name.", role.ARN))
	}
	if given := attrs.Text(s.Duration); given != "" {
		duration, err := time.ParseDuration(given)
		if err != nil || duration < minSession || duration > maxSession {
			diags.AddAttributeError(at.AtName("duration"), "Invalid session duration",
				fmt.Sprintf("%q is not a duration from 15m to 12h. Give one such as 1h.", given))
		}
		role.Duration = duration
	}
	return role
}
