package azure_test

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const foreignSubscription = "f0e10000-0000-4000-8000-000000000007"

func (w *world) file(content string) string {
	path := filepath.Join(w.t.TempDir(), "file")
	check.Must(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// signIn builds a client, and makes one request.
func (w *world) signIn() error {
	client, err := api.New(w.ctx, w.config)
	if err == nil {
		_, err = client.LoadBalancers(w.ctx, id(publicLB).Group, snapshot.Fresh)
	}
	return err
}

// newCertificate returns one certificate and its key in three encodings. The password is "sesame".
func newCertificate(t *testing.T) (asPEM, legacy, modern string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check.Must(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	check.Must(t, err)
	certificate, err := x509.ParseCertificate(der)
	check.Must(t, err)
	bundle := func(encoder *pkcs12.Encoder) string {
		encoded, err := encoder.Encode(key, certificate, nil, "sesame")
		check.Must(t, err)
		return string(encoded)
	}
	block := func(kind string, content []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
	}
	return block("CERTIFICATE", der) + block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), bundle(pkcs12.LegacyDES), bundle(pkcs12.Modern2023)
}

func TestSignIns(t *testing.T) {
	t.Parallel()
	asPEM, legacy, modern := newCertificate(t)
	for name, test := range map[string]struct {
		configure func(*world, *api.Config, arm.Principal)
		want      arm.SignInMethod
	}{
		"a secret before the CLI": {func(_ *world, c *api.Config, p arm.Principal) { c.ClientSecret, c.UseCLI = p.ClientSecret, true }, arm.BySecret},
		"files saved on Windows": {func(w *world, c *api.Config, p arm.Principal) {
			c.ClientID, c.ClientIDFilePath, c.ClientSecretFilePath = "", w.file(p.ClientID+"\r\n"), w.file("\ufeff"+p.ClientSecret+"\r\n")
		}, arm.BySecret},
		"a certificate before a secret": {func(w *world, c *api.Config, p arm.Principal) {
			c.ClientCertificatePath, c.ClientSecret = w.file(asPEM), p.ClientSecret
		}, arm.ByCertificate},
		"PKCS #12 from OpenSSL 1": {func(w *world, c *api.Config, _ arm.Principal) {
			c.ClientCertificatePath, c.ClientCertificatePassword = w.file(legacy), "sesame"
		}, arm.ByCertificate},
		"PKCS #12 from OpenSSL 3, in base64": {func(_ *world, c *api.Config, _ arm.Principal) {
			c.ClientCertificate, c.ClientCertificatePassword = base64.StdEncoding.EncodeToString([]byte(modern)), "sesame"
		}, arm.ByCertificate},
		"an OIDC token": {func(_ *world, c *api.Config, p arm.Principal) { c.UseOIDC, c.OIDCToken = true, p.FederatedToken }, arm.ByFederatedToken},
		"workload identity": {func(w *world, c *api.Config, p arm.Principal) {
			c.UseAKSWorkloadIdentity, c.OIDCTokenFilePath = true, w.file(p.FederatedToken+"\n")
		}, arm.ByFederatedToken},
		"GitHub Actions": {func(w *world, c *api.Config, p arm.Principal) {
			c.UseOIDC, c.OIDCRequestURL, c.OIDCRequestToken = true, w.OIDCRequestURL(p), p.ClientSecret
		}, arm.ByFederatedToken},
		"Azure Pipelines": {func(w *world, c *api.Config, p arm.Principal) {
			c.UseOIDC, c.OIDCRequestURL, c.OIDCRequestToken, c.ADOServiceConnectionID = true, w.OIDCRequestURL(p), p.ClientSecret, "connection"
		}, arm.ByFederatedToken},
		"a managed identity at msi_endpoint": {func(w *world, c *api.Config, _ arm.Principal) {
			c.UseMSI, c.MSIEndpoint = true, w.ManagedIdentityURL()
		}, arm.ByManagedIdentity},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			principal := w.NewPrincipal(journal.Provider, arm.Reader)
			w.config.ClientID, w.config.ClientSecret = principal.ClientID, ""
			test.configure(w, &w.config, principal)
			check.Must(t, w.signIn())
			wantEqual(t, "the sign-ins", fmt.Sprint(w.SignIns()), fmt.Sprint([]arm.SignIn{{Actor: journal.Provider, ClientID: principal.ClientID, Method: test.want}}))
		})
	}
}

// loggedIn leaves the Azure CLI as the only sign-in.
func (w *world) loggedIn(login arm.Login) arm.AzureCLI {
	az, err := w.InstallAzureCLI(w.t.TempDir(), w.Provider, login)
	check.Must(w.t, err)
	w.t.Setenv("PATH", az.Path())
	w.config.ClientID, w.config.ClientSecret, w.config.UseCLI = "", "", true
	return az
}

func TestSignInThroughTheCLI(t *testing.T) {
	const otherTenant = "07e40000-0000-4000-8000-000000000009"
	bySubscription := "--subscription " + arm.SubscriptionID
	for name, test := range map[string]struct {
		login                arm.Login
		subscription, tenant string
		auxiliary, want      []string
	}{
		"a subscription before a tenant":      {arm.UserLogin, arm.SubscriptionID, arm.TenantID, nil, []string{bySubscription}},
		"a managed identity":                  {arm.IdentityLogin, arm.SubscriptionID, arm.TenantID, nil, []string{bySubscription}},
		"a managed identity, a tenant alone":  {arm.IdentityLogin, "", "example.onmicrosoft.com", nil, []string{bySubscription}},
		"nothing but the login":               {arm.UserLogin, "", "", nil, []string{bySubscription}},
		"a tenant that is not the default":    {arm.UserLogin, "", otherTenant, nil, []string{"--tenant " + otherTenant}},
		"a subscription and a further tenant": {arm.UserLogin, arm.SubscriptionID, arm.TenantID, []string{otherTenant}, []string{bySubscription, "--tenant " + otherTenant}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSerialWorld(t)
			az := w.loggedIn(test.login)
			w.config.SubscriptionID, w.config.TenantID, w.config.AuxiliaryTenantIDs = test.subscription, test.tenant, test.auxiliary
			check.Must(t, w.signIn())
			if runtime.GOOS != "windows" {
				check.Contains(t, az.Calls(), test.want...)
			}
			found, err := w.client().Group(group)
			check.Must(t, err)
			wantEqual(t, "the subscription", found.Subscription, arm.SubscriptionID)
		})
	}
}

func TestOnlyASignInThroughTheCLITakesItsSubscription(t *testing.T) {
	w := newSerialWorld(t)
	az := w.loggedIn(arm.UserLogin)
	w.signInAs(w.Provider)
	w.config.SubscriptionID = ""
	_, err := w.client().Group(group)
	check.Fails(t, err, "subscription_id")
	wantEqual(t, "the calls of the CLI", az.Calls(), "")
}

func TestAnOIDCTokenThatIsRedeemedEarlyOutlivesItsExpiry(t *testing.T) {
	t.Parallel()
	for name, give := range map[string]func(*world){
		"given":     func(w *world) { w.config.OIDCToken = w.Provider.FederatedToken },
		"in a file": func(w *world) { w.config.OIDCTokenFilePath = w.file(w.Provider.FederatedToken) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.config.ClientSecret, w.config.UseOIDC = "", true
			give(w)
			connect := w.config.Early(w.ctx)
			w.ExpireFederatedToken(w.Provider)
			check.Fails(t, w.signIn(), "AADSTS700024")

			client, err := connect(w.ctx)
			check.Must(t, err)
			// A subscription of another tenant must not cost the one token that there is.
			w.PutInOtherTenant(foreignSubscription)
			_, err = client.Subscription(w.ctx, foreignSubscription, snapshot.Fresh)
			check.Fails(t, err, "InvalidAuthenticationTokenTenant")
			_, err = client.LoadBalancers(w.ctx, id(publicLB).Group, snapshot.Fresh)
			check.Must(t, err)
		})
	}
}

func TestNoOtherSignInIsMadeEarly(t *testing.T) {
	w := newWorld(t)
	var requests atomic.Int32
	w.Tap.Set(func(http.ResponseWriter, *http.Request) bool {
		requests.Add(1)
		return false
	})
	for _, change := range []func(*api.Config){
		func(c *api.Config) { c.ClientSecret, c.UseOIDC, c.OIDCToken = w.Provider.ClientSecret, true, "unused" },
		func(c *api.Config) { c.OIDCToken = "without use_oidc" },
		func(c *api.Config) {
			c.UseOIDC, c.OIDCRequestURL, c.OIDCRequestToken = true, w.OIDCRequestURL(w.Provider), "token"
		},
		func(c *api.Config) { c.UseAKSWorkloadIdentity, c.OIDCTokenFilePath = true, w.file("token") },
	} {
		config := w.config
		config.ClientSecret = ""
		change(&config)
		config.Early(w.ctx)
	}
	wantEqual(t, "the number of requests", requests.Load(), 0)
}

func TestSignInThatFailsSaysWhyAndTriesNoOther(t *testing.T) {
	t.Parallel()
	_, _, modern := newCertificate(t)
	for words, spoil := range map[string]func(*world, *api.Config){
		"no way to sign in":             func(_ *world, c *api.Config) { c.ClientSecret = "" },
		"needs tenant_id and client_id": func(_ *world, c *api.Config) { c.TenantID = "" },
		"AADSTS7000215": func(w *world, c *api.Config) {
			c.ClientSecret, c.UseOIDC, c.OIDCToken = "wrong", true, w.Provider.FederatedToken
		},
		"Set only one of them":            func(w *world, c *api.Config) { c.ClientSecretFilePath = w.file("another") },
		"reading client_certificate_path": func(w *world, c *api.Config) { c.ClientCertificatePath = w.file("") + "-not" },
		"not base64":                      func(_ *world, c *api.Config) { c.ClientCertificate = "-----BEGIN" },
		"password incorrect":              func(w *world, c *api.Config) { c.ClientCertificatePath = w.file(modern) },
		"asking oidc_request_url": func(w *world, c *api.Config) {
			c.ClientSecret, c.UseOIDC, c.OIDCRequestURL, c.OIDCRequestToken = "", true, w.OIDCRequestURL(w.Provider), "wrong"
		},
		"from metadata_host": func(_ *world, c *api.Config) { c.MetadataHost += "/elsewhere" },
	} {
		t.Run(words, func(t *testing.T) {
			w := newWorld(t)
			spoil(w, &w.config)
			check.Fails(t, w.signIn(), words)
			wantEqual(t, "the number of sign-ins", len(w.SignIns()), 0)
		})
	}
}

func TestTokenThatExpiresEarlyIsRenewed(t *testing.T) {
	w := newPublicWorld(t)
	w.BeforeNext(arm.Match{Actor: journal.Provider, Type: arm.PublicIPAddresses}, func() { w.ExpireTokens(journal.Provider) })
	w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	if signIns := len(w.SignIns()); signIns < 2 {
		t.Errorf("there were %d sign-ins, want another after the first", signIns)
	}
}

func TestLogsHoldNoCredential(t *testing.T) {
	w := newPublicWorld(t)
	var logs bytes.Buffer
	w.ctx = tflogtest.RootLogger(w.ctx, &logs)
	w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	check.Contains(t, logs.String(), `"PUT"`)
	for _, secret := range append(w.Tokens(), w.config.ClientSecret) {
		wantEqual(t, "whether a credential is in the log", strings.Contains(logs.String(), secret), false)
	}
}

func serveTLS(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = certs.Loopback().ServerConfig()
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestTokensGoOnlyToTheConfiguredEndpoint(t *testing.T) {
	w := newWorld(t)
	var strayed, written atomic.Int32
	elsewhere := serveTLS(t, func(http.ResponseWriter, *http.Request) { strayed.Add(1) })
	endpoint := serveTLS(t, func(out http.ResponseWriter, req *http.Request) {
		switch {
		case req.URL.Path == "/metadata/endpoints":
			fmt.Fprintf(out, `[{"authentication": {"loginEndpoint": %q}}]`, w.URL)
		case req.Method == http.MethodPut:
			written.Add(1)
			out.Header().Set("Azure-AsyncOperation", elsewhere.URL)
			out.Header().Set("Location", elsewhere.URL)
		case req.URL.Path == publicLB && written.Load() == 0:
			http.Error(out, `{"error": {"code": "ResourceNotFound"}}`, http.StatusNotFound)
		case req.URL.Path == publicLB:
			fmt.Fprintf(out, `{"id": %q, "etag": "1", "location": "westeurope", "sku": {"name": "Standard"}}`, publicLB)
		case req.URL.Path == internalLB:
			http.Redirect(out, req, elsewhere.URL, http.StatusTemporaryRedirect)
		default:
			fmt.Fprintf(out, `{"value": [], "nextLink": %q}`, elsewhere.URL)
		}
	})
	w.config.MetadataHost = endpoint.URL

	check.Fails(t, w.signIn(), "sends tokens only to "+endpoint.URL)
	_, err := w.client().View(w.ctx, id(internalLB), snapshot.Fresh)
	check.Fails(t, err, "307")
	w.apply(creatingLB(publicLB))
	wantEqual(t, "the number of writes", written.Load(), 1)
	wantEqual(t, "the number of requests that went elsewhere", strayed.Load(), 0)
}
