package api

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"software.sslmate.com/src/go-pkcs12"
)

var errNoSignIn = errors.New("no way to sign in to Azure is configured. " +
	"Set a client secret or certificate, or one of use_oidc, use_aks_workload_identity, use_msi and use_cli")

// method is a way to sign in.
type method int

const (
	noMethod method = iota
	byCertificate
	bySecret
	byFederatedToken
	byManagedIdentity
	byCLI
)

// method returns the first sign-in that is configured, in azurerm's order.
func (c Config) method() method {
	switch {
	case c.ClientCertificate != "" || c.ClientCertificatePath != "":
		return byCertificate
	case c.ClientSecret != "":
		return bySecret
	case (c.UseOIDC || c.UseAKSWorkloadIdentity) && c.hasFederatedToken():
		return byFederatedToken
	case c.UseMSI:
		return byManagedIdentity
	case c.UseCLI:
		return byCLI
	default:
		return noMethod
	}
}

// withFiles returns the configuration with the client's ID and secret as their files have them now.
func (c Config) withFiles() (Config, error) {
	var errID, errSecret error
	c.ClientID, errID = valueOrFile("client_id", c.ClientID, c.ClientIDFilePath)
	c.ClientSecret, errSecret = valueOrFile("client_secret", c.ClientSecret, c.ClientSecretFilePath)
	return c, errors.Join(errID, errSecret)
}

// signsIn reports whether that is the method in use. A file that cannot be read is for credential to report.
func (c Config) signsIn(by method) bool {
	c, err := c.withFiles()
	return err == nil && c.method() == by
}

// credential never tries another method if the first fails, and never probes for a managed identity.
func (c Config) credential(options azcore.ClientOptions, account cliAccount) (azcore.TokenCredential, error) {
	c, err := c.withFiles()
	if err != nil {
		return nil, err
	}
	var signIn func(azcore.ClientOptions) (azcore.TokenCredential, error)
	switch c.method() {
	case byCertificate:
		signIn = c.certificateCredential
	case bySecret:
		signIn = c.secretCredential
	case byFederatedToken:
		signIn = c.federatedCredential
	case byManagedIdentity:
		return c.managedIdentityCredential(options)
	case byCLI:
		return c.cliCredential(account)
	case noMethod:
		return nil, errNoSignIn
	}
	if c.TenantID == "" || c.ClientID == "" {
		return nil, errors.New("signing in to Azure as an application needs tenant_id and client_id (or ARM_TENANT_ID and ARM_CLIENT_ID)")
	}
	return signIn(options)
}

func (c Config) secretCredential(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	return azidentity.NewClientSecretCredential(c.TenantID, c.ClientID, c.ClientSecret, &azidentity.ClientSecretCredentialOptions{
		ClientOptions: options, AdditionallyAllowedTenants: c.AuxiliaryTenantIDs, DisableInstanceDiscovery: c.MetadataHost != "",
	})
}

func (c Config) certificateCredential(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	bundle, err := base64.StdEncoding.DecodeString(c.ClientCertificate)
	if err != nil {
		return nil, errors.New("client_certificate is not base64")
	}
	if len(bundle) == 0 {
		if bundle, err = os.ReadFile(c.ClientCertificatePath); err != nil {
			return nil, fmt.Errorf("reading client_certificate_path: %w", err)
		}
	}
	certificates, key, err := parseCertificates(bundle, c.ClientCertificatePassword)
	if err != nil {
		return nil, fmt.Errorf("reading the client certificate, which must be PKCS #12 or PEM and hold its key: %w", err)
	}
	return azidentity.NewClientCertificateCredential(c.TenantID, c.ClientID, certificates, key, &azidentity.ClientCertificateCredentialOptions{
		ClientOptions: options, AdditionallyAllowedTenants: c.AuxiliaryTenantIDs, DisableInstanceDiscovery: c.MetadataHost != "",
		SendCertificateChain: true,
	})
}

// parseCertificates also reads the PKCS #12 that OpenSSL 3 writes, which the SDK cannot.
func parseCertificates(bundle []byte, password string) ([]*x509.Certificate, crypto.PrivateKey, error) {
	if block, _ := pem.Decode(bundle); block != nil {
		return azidentity.ParseCertificates(bundle, nil)
	}
	key, leaf, chain, err := pkcs12.DecodeChain(bundle, password)
	return append([]*x509.Certificate{leaf}, chain...), key, err
}

func (c Config) hasFederatedToken() bool {
	return c.OIDCToken != "" || c.OIDCTokenFilePath != "" || c.OIDCRequestURL != "" && c.OIDCRequestToken != ""
}

func (c Config) federatedCredential(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	// The assertion is fetched anew each time: a file is rotated, and a requested token lasts minutes.
	assertion := func(ctx context.Context) (string, error) {
		if c.OIDCToken != "" || c.OIDCTokenFilePath != "" {
			return valueOrFile("oidc_token", c.OIDCToken, c.OIDCTokenFilePath)
		}
		token, err := c.requestOIDCToken(ctx, options)
		if err != nil {
			return "", fmt.Errorf("asking oidc_request_url for a token: %w", err)
		}
		return token, nil
	}
	return azidentity.NewClientAssertionCredential(c.TenantID, c.ClientID, assertion, &azidentity.ClientAssertionCredentialOptions{
		ClientOptions: options, AdditionallyAllowedTenants: c.AuxiliaryTenantIDs, DisableInstanceDiscovery: c.MetadataHost != "",
	})
}

// requestOIDCToken speaks to Azure Pipelines if a service connection is named, and otherwise to GitHub Actions.
func (c Config) requestOIDCToken(ctx context.Context, options azcore.ClientOptions) (string, error) {
	method, parameters := http.MethodGet, map[string]string{"audience": "api://AzureADTokenExchange"}
	if c.ADOServiceConnectionID != "" {
		method, parameters = http.MethodPost, map[string]string{"api-version": "7.1", "serviceConnectionId": c.ADOServiceConnectionID}
	}
	req, err := runtime.NewRequest(ctx, method, c.OIDCRequestURL)
	if err != nil {
		return "", err
	}
	query := req.Raw().URL.Query()
	for name, parameter := range parameters {
		if !query.Has(name) {
			query.Set(name, parameter)
		}
	}
	req.Raw().URL.RawQuery = query.Encode()
	req.Raw().Header.Set("Authorization", "Bearer "+c.OIDCRequestToken)

	var answer struct {
		GitHub    string `json:"value"`
		Pipelines string `json:"oidcToken"`
	}
	err = fetchJSON(runtime.NewPipeline(moduleName, moduleVersion, runtime.PipelineOptions{}, &options), req, &answer)
	return cmp.Or(answer.GitHub, answer.Pipelines), err
}

func (c Config) managedIdentityCredential(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	if c.MSIEndpoint != "" {
		endpoint, err := url.Parse(c.MSIEndpoint)
		if err != nil || endpoint.Host == "" {
			return nil, fmt.Errorf("msi_endpoint %q is not a URL", c.MSIEndpoint)
		}
		options.Transport = redirectTransport{to: endpoint, next: options.Transport}
	}
	if c.MSIAPIVersion != "" {
		options.Transport = versionTransport{version: c.MSIAPIVersion, next: options.Transport}
	}
	identity := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
	if c.ClientID != "" {
		identity.ID = azidentity.ClientID(c.ClientID)
	}
	return azidentity.NewManagedIdentityCredential(identity)
}

// valueOrFile returns a setting that may be given directly or in a file.
func valueOrFile(name, direct, path string) (string, error) {
	if path == "" {
		return direct, nil
	}
	content, err := os.ReadFile(path) //nolint:gosec // The user names the file.
	if err != nil {
		return "", fmt.Errorf("reading %s_file_path: %w", name, err)
	}
	stored := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if direct != "" && direct != stored {
		return "", fmt.Errorf("%s and the content of %[1]s_file_path differ. Set only one of them", name)
	}
	return stored, nil
}
