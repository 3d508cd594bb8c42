package tf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/pasted"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/setting"
)

// The variables of the two sign-ins that an argument of either turns off.
const (
	tokenVariables = "GOOGLE_OAUTH_ACCESS_TOKEN" //nolint:gosec // It is the name of a variable.
	keyVariables   = "GOOGLE_CREDENTIALS GOOGLE_CLOUD_KEYFILE_JSON GCLOUD_KEYFILE_JSON"
)

func settings(c *api.Config, zone *string) setting.Table {
	return setting.Table{
		setting.New("project", "GOOGLE_PROJECT GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT CLOUDSDK_CORE_PROJECT",
			"The ID of the cluster's project. A resource can name another.", setting.Checked(&c.Region.Project, model.CheckProject)),
		setting.New("region", "GOOGLE_REGION GCLOUD_REGION CLOUDSDK_COMPUTE_REGION",
			"The cluster's region. A resource can name another.", setting.Checked(&c.Region.Name, model.CheckRegion)),
		setting.New("zone", "GOOGLE_ZONE GCLOUD_ZONE CLOUDSDK_COMPUTE_ZONE", "A zone, whose region is used if `region` is not set.", setting.Checked(zone, model.CheckZone)),
		setting.New("access_token", tokenVariables, "An OAuth 2.0 access token. The provider cannot renew it.", setting.Secret(&c.AccessToken)),
		setting.New("credentials", keyVariables, "The path or the content of a key file, such as a service account's.", setting.Secret(&c.Credentials)),
		setting.New("impersonate_service_account", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "A service account to act as.", setting.Text(&c.Impersonate)),
		setting.New("impersonate_service_account_delegates", "", "The chain of service accounts that leads to that one.", setting.Texts(&c.Delegates)),
		setting.New("scopes", "", "The OAuth 2.0 scopes to ask for. The default is the scope `cloud-platform`.", setting.Texts(&c.Scopes)),
		setting.New("universe_domain", "", "The domain of Google's APIs, if it is not `googleapis.com`.", setting.Text(&c.UniverseDomain)),
		setting.New("user_project_override", "USER_PROJECT_OVERRIDE",
			"Whether each request counts against `billing_project`, or else against the project that it is for.", setting.Flag(&c.UserProjectOverride)),
		setting.New("billing_project", "GOOGLE_BILLING_PROJECT", "The project for `user_project_override`.", setting.Text(&c.BillingProject)),
		setting.New("request_reason", "CLOUDSDK_CORE_REQUEST_REASON", "A reason for the audit log, which is sent with each request.", setting.Text(&c.RequestReason)),
		setting.New("request_timeout", "", "How long one request may take. Defaults to `150s`.", setting.Duration(&c.RequestTimeout)),
		setting.New("compute_custom_endpoint", "GOOGLE_COMPUTE_CUSTOM_ENDPOINT",
			"The URL of the Compute API, which ends with `/compute/v1/`. With this and `access_token`, the provider contacts no other host.", setting.Checked(&c.Endpoint, api.CheckEndpoint)),
	}
}

// refusedSettings would, if they were dropped, let the provider reach another project or host, or leave labels out.
var refusedSettings = pasted.Refusals{
	// Settings of hashicorp/google.
	{Name: "default_labels", Shape: pasted.Object, Cure: "Remove it. The provider sets no labels. For an address with labels, use google_compute_address."},
	{Name: "iam_credentials_custom_endpoint", Cure: "Remove it, and give the provider an access_token of the service account."},
	{Name: "prefer_regional_endpoints", Off: "false", Cure: "Remove it, and give the regional URL as compute_custom_endpoint."},
	// The names in gcloud and in key files, and likely slips.
	{Name: "project_id", Cure: pasted.Use("project")},
	{Name: "location", Cure: pasted.Use("region")},
	{Name: "token", Cure: pasted.Use("access_token")},
	{Name: "credentials_file", Cure: pasted.Use("credentials")},
	{Name: "service_account", Cure: pasted.Use("impersonate_service_account")},
	{Name: "endpoint", Cure: pasted.Use("compute_custom_endpoint")},
}

const externalCredentials = "external_credentials"

// settingsAttribute returns the provider's `gcp` argument.
func settingsAttribute() schema.SingleNestedAttribute {
	attributes := settings(&api.Config{}, new(string)).Attributes()
	attributes[externalCredentials] = schema.SingleNestedAttribute{
		MarkdownDescription: "Signs in through workload identity federation, as on HCP Terraform.", Optional: true,
		Attributes: map[string]schema.Attribute{
			"audience":              schema.StringAttribute{Required: true, MarkdownDescription: "The full name of the workload identity pool's provider."},
			"service_account_email": schema.StringAttribute{Required: true, MarkdownDescription: "The service account to act as."},
			"identity_token":        schema.StringAttribute{Required: true, Sensitive: true, MarkdownDescription: "The OpenID Connect token."},
		},
	}
	return refusedSettings.AddTo(schema.SingleNestedAttribute{
		MarkdownDescription: "How to connect to Google Cloud. The arguments and environment variables have the same names as in the google provider. " +
			"The provider uses the first sign-in that is configured, in this order: `external_credentials`, `access_token`, `credentials`, application default credentials.",
		Optional: true, Attributes: attributes,
	})
}

// readConfig reads the provider's `gcp`, which must be wholly known, and completes it from the environment.
func readConfig(given types.Object, getenv func(string) string) (api.Config, diag.Diagnostics) {
	var config api.Config
	var zone string
	// As in the google provider, a token in the environment does not beat a key in the configuration.
	signsIn := attrs.Text(attrs.Field(given, "credentials"))+attrs.Text(attrs.Field(given, "access_token")) != ""
	diags := settings(&config, &zone).Read(cloudName, given, func(name string) string {
		if signsIn && slices.Contains(strings.Fields(tokenVariables+" "+keyVariables), name) {
			return ""
		}
		return getenv(name)
	})
	config.Region.Name = cmp.Or(config.Region.Name, model.RegionOf(zone))
	external, _ := given.Attributes()[externalCredentials].(types.Object)
	config.External = api.ExternalCredentials{
		Audience: attrs.Text(attrs.Field(external, "audience")), ServiceAccount: attrs.Text(attrs.Field(external, "service_account_email")),
		IdentityToken: attrs.Text(attrs.Field(external, "identity_token")),
	}
	return config, diags
}
