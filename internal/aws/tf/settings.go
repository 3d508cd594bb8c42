package tf

import (
	"fmt"
	"net/url"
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

type endpointSettings struct {
	EC2   types.String `tfsdk:"ec2"`
	ELB   types.String `tfsdk:"elb"`
	ELBv2 types.String `tfsdk:"elbv2"`
	STS   types.String `tfsdk:"sts"`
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
		AssumeRole:             s.AssumeRole.config(root.AtName("assume_role"), &diags),
		WebIdentity:            s.WebIdentity.config(root.AtName("assume_role_with_web_identity"), &diags),
		Endpoints:              s.Endpoints.config(root.AtName("endpoints"), &diags),
	}
	if !s.MaxRetries.IsNull() {
		config.MaxRetries = new(int(s.MaxRetries.ValueInt64()))
	}
	if (config.AccessKey == "") != (config.SecretKey == "") {
		diags.AddAttributeError(root.AtName("access_key"), "Incomplete AWS credentials",
			"access_key and secret_key go together, and one of them is empty. Set both, or neither to use the SDK's own chain.")
	}
	return config, diags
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
				fmt.Sprintf("%q is not a duration from 15m to 12h.", given))
		}
		role.Duration = duration
	}
	return role
}

func (s *endpointSettings) config(at path.Path, diags *diag.Diagnostics) api.Endpoints {
	if s == nil {
		return api.Endpoints{}
	}
	endpoint := func(name string, value types.String) string {
		given := attrs.Text(value)
		if given == "" {
			return ""
		}
		if parsed, err := url.Parse(given); err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
			diags.AddAttributeError(at.AtName(name), "Invalid AWS endpoint",
				"An endpoint is a URL with a scheme and a host, such as https://ec2.eu-west-1.amazonaws.com.")
		}
		return given
	}
	return api.Endpoints{
		EC2:   endpoint("ec2", s.EC2),
		ELB:   endpoint("elb", s.ELB),
		ELBv2: endpoint("elbv2", s.ELBv2),
		STS:   endpoint("sts", s.STS),
	}
}
