package api_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

var web = model.Region{Project: "acme", Name: "europe-west1"}.ID(model.Addresses, "web")

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "lbfrontend-home-")
	if err == nil {
		err = process.Isolate(home)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// google answers in place of every host, with no socket. Each token that it gives is the name of the host that gave it.
type google struct {
	// seen has the host and the token of each request.
	seen []string
	last http.Header
}

func (g *google) RoundTrip(r *http.Request) (*http.Response, error) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if strings.HasPrefix(token, "eyJ") {
		token = "a signed token"
	}
	g.seen, g.last = append(g.seen, strings.TrimSpace(r.URL.Host+" "+token)), r.Header
	host, _, _ := strings.Cut(r.URL.Host, ".")
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(answer, `{"access_token": %q, "accessToken": %[1]q, "token_type": "Bearer", "expires_in": 3600, "expireTime": "2999-01-01T00:00:00Z", "selfLink": %q}`, host, web)
	return answer.Result(), nil
}

func readTwice(t *testing.T, config api.Config) *google {
	t.Helper()
	hosts := &google{}
	config.Transport = hosts
	client, err := api.New(t.Context(), config)
	check.Must(t, err)
	for range 2 {
		_, err = client.Get(t.Context(), web, snapshot.Fresh)
		check.Must(t, err)
	}
	return hosts
}

func keyFile(t *testing.T) (path, content string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check.Must(t, err)
	text, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "robot@acme.example", "token_uri": "https://oauth2.googleapis.com/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	check.Must(t, err)
	path = filepath.Join(t.TempDir(), "key.json")
	check.Must(t, os.WriteFile(path, text, 0o600))
	return path, string(text)
}

func TestEachSignInContactsOnlyItsOwnHosts(t *testing.T) {
	path, key := keyFile(t)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	withKey := []string{"oauth2.googleapis.com", "compute.googleapis.com oauth2"}
	for name, c := range map[string]struct {
		config api.Config
		want   []string
	}{
		"a token and an endpoint": {api.Config{AccessToken: "given", Credentials: key, Endpoint: "https://private.example/compute/v1"}, []string{"private.example given"}},
		"a key":                   {api.Config{Credentials: key}, withKey},
		"a key's path":            {api.Config{Credentials: path}, withKey},
		"default credentials":     {api.Config{}, withKey},
		"a user":                  {api.Config{Credentials: `{"type": "authorized_user", "refresh_token": "refresh"}`}, withKey},
		"another universe":        {api.Config{Credentials: key, UniverseDomain: "sovereign.example"}, []string{"compute.sovereign.example a signed token"}},
		"impersonation": {
			api.Config{AccessToken: "given", Impersonate: "robot@acme.example"},
			[]string{"iamcredentials.googleapis.com given", "compute.googleapis.com iamcredentials"},
		},
		"federation": {
			api.Config{AccessToken: "given", External: api.ExternalCredentials{Audience: "pool", ServiceAccount: "robot@acme.example", IdentityToken: "identity"}},
			[]string{"sts.googleapis.com", "iamcredentials.googleapis.com sts", "compute.googleapis.com iamcredentials"},
		},
	} {
		// The second read needs no second sign-in.
		t.Run(name, func(t *testing.T) { check.Equal(t, readTwice(t, c.config).seen, append(c.want, c.want[len(c.want)-1])) })
	}
}

func TestTheSettingsReachTheHeaders(t *testing.T) {
	header := func(config api.Config, name string) string {
		config.AccessToken = "given"
		return readTwice(t, config).last.Get(name)
	}
	check.Equal(t, header(api.Config{BillingProject: "payer"}, "X-Goog-User-Project"), "")
	check.Equal(t, header(api.Config{UserProjectOverride: true}, "X-Goog-User-Project"), "acme")
	check.Equal(t, header(api.Config{UserProjectOverride: true, BillingProject: "payer"}, "X-Goog-User-Project"), "payer")
	check.Equal(t, header(api.Config{RequestReason: "audit"}, "X-Goog-Request-Reason"), "audit")
}

func TestATokenTravelsInTheClearOnlyOnLoopback(t *testing.T) {
	check.Must(t, api.CheckEndpoint("http://127.0.0.1:8080/compute/v1"))
	check.Fails(t, api.CheckEndpoint("http://private.example/compute/v1/"), "https://")
	check.Fails(t, api.CheckEndpoint("https://private.example/compute/beta/"), "/compute/v1/")
}
