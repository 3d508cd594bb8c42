package tf

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// setting is one argument of the provider's `azure`. It is read as text, from
// the configuration or else from the first of its variables that is set.
type setting struct {
	name        string
	variables   []string
	description string
	field
}

// field is a setting's type and its place in an azure.Config.
type field struct {
	attribute func(description string) schema.Attribute
	store     func(text string) error
}

func settings(c *api.Config) []setting {
	variables := strings.Fields
	return []setting{
		{"subscription_id", variables("ARM_SUBSCRIPTION_ID"), "The subscription of the resource groups that you give by name. " +
			"If you sign in with the Azure CLI, it defaults to the CLI's subscription.", text(&c.SubscriptionID)},
		{"tenant_id", variables("ARM_TENANT_ID"), "The Entra tenant to sign in to.", text(&c.TenantID)},
		{"auxiliary_tenant_ids", variables("ARM_AUXILIARY_TENANT_IDS"), "More tenants to get tokens from, if resources refer to another tenant.", texts(&c.AuxiliaryTenantIDs)},
		{"environment", variables("ARM_ENVIRONMENT"), "The cloud: `public` (the default), `usgovernment` or `china`.", text(&c.Environment)},
		{"metadata_host", variables("ARM_METADATA_HOSTNAME"), "The host of a cloud's metadata service. " +
			"If it is set, the provider gets every endpoint from it, and does not use Entra instance discovery.", text(&c.MetadataHost)},
		{"api_version", variables("LBFRONTEND_AZURE_API_VERSION"), "The API version of `Microsoft.Network`, if your cloud does not have the default, `" + api.DefaultAPIVersion + "`. " +
			"Use the newest version that the cloud has. A write with an older version can remove settings that this version does not know.", checked(&c.APIVersion, api.CheckNetworkVersion)},
		{"client_id", variables("ARM_CLIENT_ID"), "The application or user-assigned managed identity to sign in as.", text(&c.ClientID)},
		{"client_id_file_path", variables("ARM_CLIENT_ID_FILE_PATH"), "A file that holds the client ID.", text(&c.ClientIDFilePath)},
		{"client_secret", variables("ARM_CLIENT_SECRET"), "The application's secret.", secret(&c.ClientSecret)},
		{"client_secret_file_path", variables("ARM_CLIENT_SECRET_FILE_PATH"), "A file that holds the application's secret.", text(&c.ClientSecretFilePath)},
		{"client_certificate", variables("ARM_CLIENT_CERTIFICATE"), "The application's certificate and key, as base64 of PKCS #12 or PEM.", secret(&c.ClientCertificate)},
		{"client_certificate_path", variables("ARM_CLIENT_CERTIFICATE_PATH"), "A PKCS #12 or PEM file with the application's certificate and key.", text(&c.ClientCertificatePath)},
		{"client_certificate_password", variables("ARM_CLIENT_CERTIFICATE_PASSWORD"), "The password of the PKCS #12 bundle.", secret(&c.ClientCertificatePassword)},
		{"use_oidc", variables("ARM_USE_OIDC"), "Sign in with an OpenID Connect token.", flag(&c.UseOIDC)},
		{"oidc_token", variables("ARM_OIDC_TOKEN"), "The OpenID Connect token.", secret(&c.OIDCToken)},
		{"oidc_token_file_path", variables("ARM_OIDC_TOKEN_FILE_PATH"), "A file that holds the OpenID Connect token.", text(&c.OIDCTokenFilePath)},
		{"oidc_request_url", variables("ARM_OIDC_REQUEST_URL ACTIONS_ID_TOKEN_REQUEST_URL SYSTEM_OIDCREQUESTURI"), "Where to ask GitHub Actions or Azure Pipelines for the token.", text(&c.OIDCRequestURL)},
		{"oidc_request_token", variables("ARM_OIDC_REQUEST_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN SYSTEM_ACCESSTOKEN"), "The bearer token for `oidc_request_url`.", secret(&c.OIDCRequestToken)},
		{"ado_pipeline_service_connection_id", variables("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"), "The Azure Pipelines service connection to get a token for.", text(&c.ADOServiceConnectionID)},
		{"use_aks_workload_identity", variables("ARM_USE_AKS_WORKLOAD_IDENTITY"), "Sign in with the `AZURE_CLIENT_ID`, `AZURE_TENANT_ID` and `AZURE_FEDERATED_TOKEN_FILE` that AKS gives a pod.", flag(&c.UseAKSWorkloadIdentity)},
		{"use_msi", variables("ARM_USE_MSI"), "Sign in with a managed identity. Without this, the instance metadata service is never contacted.", flag(&c.UseMSI)},
		{"msi_endpoint", variables("ARM_MSI_ENDPOINT"), "The URL that gives a managed identity's token. It replaces the machine's own endpoint.", text(&c.MSIEndpoint)},
		{"msi_api_version", variables("ARM_MSI_API_VERSION"), "The API version for a managed identity's token request. " +
			"By default, the provider chooses it for the host.", checked(&c.MSIAPIVersion, api.CheckVersion)},
		{"use_cli", variables("ARM_USE_CLI"), "Sign in through the Azure CLI when nothing else is configured. Defaults to `true`.", flag(&c.UseCLI)},
		{"controller_cache_ttl", variables("LBFRONTEND_AZURE_CONTROLLER_CACHE_TTL"), "How long the controller caches public IPs (its `publicIPCacheTTLInSeconds`). " +
			"After the provider removes the ownership tags, the address still needs a pin for this long. Defaults to `120s`. " +
			"If this is lower than the controller's value, you can lose the address.", duration(&c.ControllerCacheTTL)},
		{"controller_grace_period", variables("LBFRONTEND_AZURE_CONTROLLER_GRACE_PERIOD"), "How long a destroy waits for the controller to remove its rules, if the provider cannot ask the cluster. " +
			"Defaults to `30s`.", duration(&c.ControllerGracePeriod)},
	}
}

// settingsAttribute returns the provider's `azure` argument.
func settingsAttribute() schema.SingleNestedAttribute {
	attributes := map[string]schema.Attribute{}
	for _, s := range settings(&api.Config{}) {
		attributes[s.name] = s.attribute(s.description + " Environment: `" + strings.Join(s.variables, "`, `") + "`.")
	}
	return refusedSettings.AddTo(schema.SingleNestedAttribute{
		MarkdownDescription: "How to connect to Azure. The arguments and environment variables have the same names as in the azurerm provider. " +
			"The provider uses the first sign-in that is configured, in this order: certificate, secret, OpenID Connect or workload identity, managed identity, Azure CLI.",
		Optional:   true,
		Attributes: attributes,
	})
}

// readConfig reads the provider's `azure`, which must be wholly known, and completes it from the environment.
func readConfig(given types.Object, getenv func(string) string) (api.Config, diag.Diagnostics) {
	config := api.Config{
		UseCLI:                true,
		ControllerCacheTTL:    api.DefaultControllerCacheTTL,
		ControllerGracePeriod: api.DefaultControllerGracePeriod,
	}
	var diags diag.Diagnostics
	for _, s := range settings(&config) {
		source, found := s.name, asText(given.Attributes()[s.name])
		for _, variable := range s.variables {
			if found == "" {
				source, found = variable, strings.TrimSpace(getenv(variable))
			}
		}
		if found == "" {
			continue
		}
		if err := s.store(found); err != nil {
			diags.AddAttributeError(path.Root("azure").AtName(s.name), "Invalid Azure setting", fmt.Sprintf("%s is %q, but %v.", source, found, err))
		}
	}
	if config.UseAKSWorkloadIdentity {
		config.ClientID = cmp.Or(config.ClientID, getenv("AZURE_CLIENT_ID"))
		config.TenantID = cmp.Or(config.TenantID, getenv("AZURE_TENANT_ID"))
		config.OIDCTokenFilePath = cmp.Or(config.OIDCTokenFilePath, getenv("AZURE_FEDERATED_TOKEN_FILE"))
	}
	return config, diags
}

func asText(value attr.Value) string {
	switch value := value.(type) {
	case types.String:
		return attrs.Text(value)
	case types.List:
		return strings.Join(attrs.Texts(value), ";")
	case types.Bool:
		if !value.IsNull() {
			return value.String()
		}
	}
	return ""
}

func stringAttribute(description string) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true}
}

func text(into *string) field {
	return field{attribute: stringAttribute, store: func(text string) error { *into = text; return nil }}
}

func checked(into *string, check func(string) error) field {
	return field{attribute: stringAttribute, store: func(text string) error { *into = text; return check(text) }}
}

func secret(into *string) field {
	return field{store: text(into).store, attribute: func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Sensitive: true}
	}}
}

func texts(into *[]string) field {
	return field{
		attribute: func(description string) schema.Attribute {
			return schema.ListAttribute{MarkdownDescription: description, Optional: true, ElementType: types.StringType}
		},
		store: func(text string) error {
			*into = strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(";, ", r) })
			return nil
		},
	}
}

func flag(into *bool) field {
	return field{
		attribute: func(description string) schema.Attribute {
			return schema.BoolAttribute{MarkdownDescription: description, Optional: true}
		},
		store: func(text string) (err error) {
			*into, err = strconv.ParseBool(text)
			if err != nil {
				return errors.New("it must be true or false")
			}
			return nil
		},
	}
}

func duration(into *time.Duration) field {
	return field{attribute: stringAttribute, store: func(text string) (err error) {
		*into, err = time.ParseDuration(text)
		if err != nil || *into < 0 {
			return errors.New("it must be a duration such as 90s or 2m")
		}
		return nil
	}}
}
