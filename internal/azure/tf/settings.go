package tf

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/setting"
)

func settings(c *api.Config) setting.Table {
	return setting.Table{
		setting.New("subscription_id", "ARM_SUBSCRIPTION_ID", "The subscription of the resource groups that you give by name. "+
			"If you sign in with the Azure CLI, it defaults to the CLI's subscription.", setting.Text(&c.SubscriptionID)),
		setting.New("tenant_id", "ARM_TENANT_ID", "The Entra tenant to sign in to.", setting.Text(&c.TenantID)),
		setting.New("auxiliary_tenant_ids", "ARM_AUXILIARY_TENANT_IDS", "More tenants to get tokens from, if resources refer to another tenant.", setting.Texts(&c.AuxiliaryTenantIDs)),
		setting.New("environment", "ARM_ENVIRONMENT", "The cloud: `public` (the default), `usgovernment` or `china`.", setting.Text(&c.Environment)),
		setting.New("metadata_host", "ARM_METADATA_HOSTNAME", "The host of a cloud's metadata service. "+
			"If it is set, the provider gets every endpoint from it, and does not use Entra instance discovery.", setting.Text(&c.MetadataHost)),
		setting.New("api_version", "LBFRONTEND_AZURE_API_VERSION", "The API version of `Microsoft.Network`, if your cloud does not have the default, `"+api.DefaultAPIVersion+"`. "+
			"Use the newest version that the cloud has. A write with an older version can remove settings that this version does not know.", setting.Checked(&c.APIVersion, api.CheckNetworkVersion)),
		setting.New("client_id", "ARM_CLIENT_ID", "The application or user-assigned managed identity to sign in as.", setting.Text(&c.ClientID)),
		setting.New("client_id_file_path", "ARM_CLIENT_ID_FILE_PATH", "A file that holds the client ID.", setting.Text(&c.ClientIDFilePath)),
		setting.New("client_secret", "ARM_CLIENT_SECRET", "The application's secret.", setting.Secret(&c.ClientSecret)),
		setting.New("client_secret_file_path", "ARM_CLIENT_SECRET_FILE_PATH", "A file that holds the application's secret.", setting.Text(&c.ClientSecretFilePath)),
		setting.New("client_certificate", "ARM_CLIENT_CERTIFICATE", "The application's certificate and key, as base64 of PKCS #12 or PEM.", setting.Secret(&c.ClientCertificate)),
		setting.New("client_certificate_path", "ARM_CLIENT_CERTIFICATE_PATH", "A PKCS #12 or PEM file with the application's certificate and key.", setting.Text(&c.ClientCertificatePath)),
		setting.New("client_certificate_password", "ARM_CLIENT_CERTIFICATE_PASSWORD", "The password of the PKCS #12 bundle.", setting.Secret(&c.ClientCertificatePassword)),
		setting.New("use_oidc", "ARM_USE_OIDC", "Sign in with an OpenID Connect token.", setting.Flag(&c.UseOIDC)),
		setting.New("oidc_token", "ARM_OIDC_TOKEN", "The OpenID Connect token.", setting.Secret(&c.OIDCToken)),
		setting.New("oidc_token_file_path", "ARM_OIDC_TOKEN_FILE_PATH", "A file that holds the OpenID Connect token.", setting.Text(&c.OIDCTokenFilePath)),
		setting.New("oidc_request_url", "ARM_OIDC_REQUEST_URL ACTIONS_ID_TOKEN_REQUEST_URL SYSTEM_OIDCREQUESTURI", "Where to ask GitHub Actions or Azure Pipelines for the token.", setting.Text(&c.OIDCRequestURL)),
		setting.New("oidc_request_token", "ARM_OIDC_REQUEST_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN SYSTEM_ACCESSTOKEN", "The bearer token for `oidc_request_url`.", setting.Secret(&c.OIDCRequestToken)),
		setting.New("ado_pipeline_service_connection_id", "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", "The Azure Pipelines service connection to get a token for.", setting.Text(&c.ADOServiceConnectionID)),
		setting.New("use_aks_workload_identity", "ARM_USE_AKS_WORKLOAD_IDENTITY", "Sign in with the `AZURE_CLIENT_ID`, `AZURE_TENANT_ID` and `AZURE_FEDERATED_TOKEN_FILE` that AKS gives a pod.", setting.Flag(&c.UseAKSWorkloadIdentity)),
		setting.New("use_msi", "ARM_USE_MSI", "Sign in with a managed identity. Without this, the instance metadata service is never contacted.", setting.Flag(&c.UseMSI)),
		setting.New("msi_endpoint", "ARM_MSI_ENDPOINT", "The URL that gives a managed identity's token. It replaces the machine's own endpoint.", setting.Text(&c.MSIEndpoint)),
		setting.New("msi_api_version", "ARM_MSI_API_VERSION", "The API version for a managed identity's token request. "+
			"By default, the provider chooses it for the host.", setting.Checked(&c.MSIAPIVersion, api.CheckVersion)),
		setting.New("use_cli", "ARM_USE_CLI", "Sign in through the Azure CLI when nothing else is configured. Defaults to `true`.", setting.Flag(&c.UseCLI)),
		setting.New("controller_cache_ttl", "LBFRONTEND_AZURE_CONTROLLER_CACHE_TTL", "How long the controller caches public IPs (its `publicIPCacheTTLInSeconds`). "+
			"After the provider removes the ownership tags, the address still needs a pin for this long. Defaults to `120s`. "+
			"If this is lower than the controller's value, you can lose the address.", setting.Duration(&c.ControllerCacheTTL)),
		setting.New("controller_grace_period", "LBFRONTEND_AZURE_CONTROLLER_GRACE_PERIOD", "How long a destroy waits for the controller to remove its rules, if the provider cannot ask the cluster. "+
			"Defaults to `30s`.", setting.Duration(&c.ControllerGracePeriod)),
	}
}

// settingsAttribute returns the provider's `azure` argument.
func settingsAttribute() schema.SingleNestedAttribute {
	return refusedSettings.AddTo(schema.SingleNestedAttribute{
		MarkdownDescription: "How to connect to Azure. The arguments and environment variables have the same names as in the azurerm provider. " +
			"The provider uses the first sign-in that is configured, in this order: certificate, secret, OpenID Connect or workload identity, managed identity, Azure CLI.",
		Optional:   true,
		Attributes: settings(&api.Config{}).Attributes(),
	})
}

// readConfig reads the provider's `azure`, which must be wholly known, and completes it from the environment.
func readConfig(given types.Object, getenv func(string) string) (api.Config, diag.Diagnostics) {
	config := api.Config{
		UseCLI:                true,
		ControllerCacheTTL:    api.DefaultControllerCacheTTL,
		ControllerGracePeriod: api.DefaultControllerGracePeriod,
	}
	diags := settings(&config).Read(cloudName, given, getenv)
	if config.UseAKSWorkloadIdentity {
		config.ClientID = cmp.Or(config.ClientID, getenv("AZURE_CLIENT_ID"))
		config.TenantID = cmp.Or(config.TenantID, getenv("AZURE_TENANT_ID"))
		config.OIDCTokenFilePath = cmp.Or(config.OIDCTokenFilePath, getenv("AZURE_FEDERATED_TOKEN_FILE"))
	}
	return config, diags
}
