package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/google/externalaccount"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/home"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const defaultScope = "https://www.googleapis.com/auth/cloud-platform"

// tokens returns the source of access tokens. With an access token and no impersonation, it contacts nothing.
func (c Config) tokens(ctx context.Context, plain *http.Client) (oauth2.TokenSource, error) {
	// A source keeps its context, and renews the token long after this call.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, plain)
	if len(c.Scopes) == 0 {
		c.Scopes = []string{defaultScope}
	}
	source, err := c.ownTokens(ctx)
	if err == nil && c.Impersonate != "" {
		source, err = impersonate.CredentialsTokenSource(ctx,
			impersonate.CredentialsConfig{TargetPrincipal: c.Impersonate, Delegates: c.Delegates, Scopes: c.Scopes},
			option.WithHTTPClient(oauth2.NewClient(ctx, source)), option.WithUniverseDomain(c.universe()))
	}
	if err != nil {
		return nil, cannotSignIn(err)
	}
	return oauth2.ReuseTokenSource(nil, source), nil
}

func (c Config) ownTokens(ctx context.Context) (oauth2.TokenSource, error) {
	switch {
	case c.External != ExternalCredentials{}:
		return externalaccount.NewTokenSource(ctx, externalaccount.Config{ //nolint:gosec // The type of a token is no secret.
			Audience: c.External.Audience, SubjectTokenType: "urn:ietf:params:oauth:token-type:jwt", SubjectTokenSupplier: c.External,
			ServiceAccountImpersonationURL: fmt.Sprintf("https://iamcredentials.%s/v1/projects/-/serviceAccounts/%s:generateAccessToken", c.universe(), c.External.ServiceAccount),
			Scopes:                         c.Scopes, UniverseDomain: c.universe(),
		})
	case c.AccessToken != "":
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: c.AccessToken}), nil
	}
	find := google.FindDefaultCredentialsWithParams
	if c.Credentials != "" {
		find = c.fromKey
	}
	found, err := find(ctx, google.CredentialsParams{Scopes: c.Scopes, UniverseDomain: c.universe()})
	if err != nil {
		return nil, err
	}
	// Outside Google's own universe there is no server that takes a service account's key, so the key signs the token itself.
	if c.universe() != defaultUniverse && typeOf(found.JSON) == google.ServiceAccount {
		return google.JWTAccessTokenSourceWithScope(found.JSON, c.Scopes...)
	}
	return found.TokenSource, nil
}

// SubjectToken gives the identity token to the library.
func (e ExternalCredentials) SubjectToken(context.Context, externalaccount.SupplierOptions) (string, error) {
	return e.IdentityToken, nil
}

// fromKey never quotes the setting, which may be a key that is cut short.
func (c Config) fromKey(ctx context.Context, params google.CredentialsParams) (*google.Credentials, error) {
	key := []byte(c.Credentials)
	if !strings.HasPrefix(c.Credentials, "{") {
		path, _ := home.Expand(c.Credentials) // The path then stays as it was given.
		var err error
		if key, err = os.ReadFile(path); err != nil { //nolint:gosec // The user names the file.
			return nil, errors.New("credentials is neither JSON nor the path of a file that the provider can read")
		}
	}
	kind := typeOf(key)
	if kind == "" {
		return nil, errors.New("credentials is not a key file of Google's, which is JSON with a type")
	}
	return google.CredentialsFromJSONWithTypeAndParams(ctx, key, kind, params)
}

func typeOf(key []byte) google.CredentialsType {
	var file struct{ Type google.CredentialsType }
	_ = json.Unmarshal(key, &file) // The type then stays empty.
	return file.Type
}

func cannotSignIn(cause error) error {
	return &refusal.Error{
		Summary: "Cannot sign in to Google Cloud", Detail: fmt.Sprintf("The provider got no access token: %s.", strings.TrimRight(cause.Error(), ". \n")),
		Cure: "Set credentials or access_token in the provider's gcp setting. Or run gcloud auth application-default login.",
	}
}

// signing adds the token, and the headers that the settings ask for.
type signing struct {
	config Config
	tokens oauth2.TokenSource
	next   http.RoundTripper
}

func (s signing) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := s.tokens.Token()
	if err != nil {
		return nil, cannotSignIn(err)
	}
	request = request.Clone(request.Context())
	token.SetAuthHeader(request)
	if s.config.RequestReason != "" {
		request.Header.Set("X-Goog-Request-Reason", s.config.RequestReason)
	}
	if s.config.UserProjectOverride {
		_, below, _ := strings.Cut(request.URL.Path, "/projects/")
		project, _, _ := strings.Cut(below, "/")
		request.Header.Set("X-Goog-User-Project", cmp.Or(s.config.BillingProject, project))
	}
	return s.next.RoundTrip(request)
}
