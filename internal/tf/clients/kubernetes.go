package clients

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/access"
)

// kubernetesSettings is the provider's kubernetes setting. Its zero value leaves everything to the environment.
type kubernetesSettings struct {
	Host                  types.String `tfsdk:"host"`
	TLSServerName         types.String `tfsdk:"tls_server_name"`
	ProxyURL              types.String `tfsdk:"proxy_url"`
	Insecure              types.Bool   `tfsdk:"insecure"`
	ClusterCACertificate  types.String `tfsdk:"cluster_ca_certificate"`
	ClientCertificate     types.String `tfsdk:"client_certificate"`
	ClientKey             types.String `tfsdk:"client_key"`
	Token                 types.String `tfsdk:"token"`
	Username              types.String `tfsdk:"username"`
	Password              types.String `tfsdk:"password"`
	Exec                  types.Object `tfsdk:"exec"`
	ConfigPath            types.String `tfsdk:"config_path"`
	ConfigPaths           types.List   `tfsdk:"config_paths"`
	ConfigContext         types.String `tfsdk:"config_context"`
	ConfigContextAuthInfo types.String `tfsdk:"config_context_auth_info"`
	ConfigContextCluster  types.String `tfsdk:"config_context_cluster"`
}

type execSettings struct {
	APIVersion string            `tfsdk:"api_version"`
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

// KubernetesAttribute is the schema of the provider's own cluster.
func KubernetesAttribute() schema.SingleNestedAttribute {
	return refusedForKubernetes.AddTo(schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "The connection to the cluster, with the arguments and `KUBE_*` variables of the `hashicorp/kubernetes` provider. " +
			"Only a cluster named here or in those variables is contacted: `KUBECONFIG`, `~/.kube/config` and localhost are never assumed. " +
			"If this names a cluster, variables that name another one are ignored.",
		Attributes: kubernetesAttributes(true),
	})
}

// kubernetesAttributes are those of kubernetesSettings.
func kubernetesAttributes(withVariables bool) map[string]schema.Attribute {
	describe := func(description, variable string) string {
		if !withVariables {
			return description
		}
		return description + " Defaults to `" + variable + "`."
	}
	text := func(description, variable string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: describe(description, variable)}
	}
	secret := func(description, variable string) schema.StringAttribute {
		attribute := text(description, variable)
		attribute.Sensitive = true
		return attribute
	}
	return map[string]schema.Attribute{
		"host":                   text("The address of the API server. An empty string means that the cluster does not exist yet, and no other is used in its place.", "KUBE_HOST"),
		"tls_server_name":        text("The name to expect in the API server's certificate.", "KUBE_TLS_SERVER_NAME"),
		"proxy_url":              secret("An `http`, `https` or `socks5` proxy for all requests to the cluster.", "KUBE_PROXY_URL"),
		"cluster_ca_certificate": text("The certificate authority of the API server, as PEM or base64 of PEM.", "KUBE_CLUSTER_CA_CERT_DATA"),
		"client_certificate":     text("A client certificate, as PEM or base64 of PEM.", "KUBE_CLIENT_CERT_DATA"),
		"client_key":             secret("The key of the client certificate, as PEM or base64 of PEM.", "KUBE_CLIENT_KEY_DATA"),
		"token":                  secret("A bearer token.", "KUBE_TOKEN"),
		"username":               text("A user name for basic authentication.", "KUBE_USER"),
		"password":               secret("A password for basic authentication.", "KUBE_PASSWORD"),
		"config_path":            text("The path of a kubeconfig file. A leading `~` is the home directory.", "KUBE_CONFIG_PATH"),
		"config_paths": schema.ListAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: describe("Several kubeconfig files, merged as `kubectl` merges them, after `config_path`.", "KUBE_CONFIG_PATHS"),
		},
		"config_context":           text("The kubeconfig context to use in place of the current one.", "KUBE_CTX"),
		"config_context_auth_info": text("The kubeconfig user to use in place of the context's.", "KUBE_CTX_AUTH_INFO"),
		"config_context_cluster":   text("The kubeconfig cluster to use in place of the context's.", "KUBE_CTX_CLUSTER"),
		"insecure": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: describe("Whether to accept any certificate from the API server.", "KUBE_INSECURE"),
		},
		"exec": schema.SingleNestedAttribute{
			Optional:            true,
			MarkdownDescription: "A credential plugin, such as `kubelogin` or `aws eks get-token`.",
			Attributes: map[string]schema.Attribute{
				"api_version": schema.StringAttribute{Required: true, MarkdownDescription: "The plugin's API version, such as `client.authentication.k8s.io/v1beta1`."},
				"command":     schema.StringAttribute{Required: true, MarkdownDescription: "The program to run."},
				"args":        schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Its arguments."},
				"env":         schema.MapAttribute{Optional: true, Sensitive: true, ElementType: types.StringType, MarkdownDescription: "Variables to add to its environment."},
			},
		},
	}
}

// config converts settings that are wholly known.
func (s kubernetesSettings) config(ctx context.Context) (access.Config, diag.Diagnostics) {
	config := access.Config{
		Host:                  s.Host.ValueStringPointer(),
		TLSServerName:         s.TLSServerName.ValueString(),
		ProxyURL:              s.ProxyURL.ValueString(),
		Insecure:              s.Insecure.ValueBoolPointer(),
		ClusterCACertificate:  s.ClusterCACertificate.ValueString(),
		ClientCertificate:     s.ClientCertificate.ValueString(),
		ClientKey:             s.ClientKey.ValueString(),
		Token:                 s.Token.ValueString(),
		Username:              s.Username.ValueString(),
		Password:              s.Password.ValueString(),
		ConfigPaths:           []string{s.ConfigPath.ValueString()},
		ConfigContext:         s.ConfigContext.ValueString(),
		ConfigContextAuthInfo: s.ConfigContextAuthInfo.ValueString(),
		ConfigContextCluster:  s.ConfigContextCluster.ValueString(),
	}
	var diags diag.Diagnostics
	if !s.ConfigPaths.IsNull() {
		var paths []types.String
		diags.Append(s.ConfigPaths.ElementsAs(ctx, &paths, false)...)
		for _, path := range paths {
			config.ConfigPaths = append(config.ConfigPaths, path.ValueString())
		}
	}
	if !s.Exec.IsNull() {
		var exec execSettings
		diags.Append(s.Exec.As(ctx, &exec, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})...)
		config.Exec = (*access.Exec)(&exec)
	}
	return config, diags
}

func readKubernetes(ctx context.Context, settings types.Object, version string) (Build[*cluster.Client], diag.Diagnostics) {
	config, diags := decodeCluster(ctx, settings, version)
	return func(context.Context) (*cluster.Client, error) { return cluster.New(config) }, diags
}

func readNamedCluster(ctx context.Context, settings types.Object, version string) (Build[*cluster.Client], diag.Diagnostics) {
	config, diags := decodeCluster(ctx, settings, version)
	config.NoVariables = true
	return func(context.Context) (*cluster.Client, error) { return cluster.New(config) }, diags
}

func decodeCluster(ctx context.Context, settings types.Object, version string) (access.Config, diag.Diagnostics) {
	var diags diag.Diagnostics
	config, invalid := Decode[kubernetesSettings](ctx, refusedForKubernetes.Strip(ctx, settings), &diags).config(ctx)
	config.UserAgent = UserAgent(version)
	return config, append(diags, invalid...)
}
