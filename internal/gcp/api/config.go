// Package api is the provider's access to Google's Compute API: sign-in, reads, and the one function that writes.
package api

import (
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
)

// Config is the provider's gcp setting, completed from the environment.
type Config struct {
	// Region has the defaults of the resources. Either part may be empty.
	Region model.Region

	// The first of these three that is set is used. With none, the application default credentials are.
	External    ExternalCredentials
	AccessToken string
	// Credentials is the path of a key file, or its content.
	Credentials string

	Impersonate string
	Delegates   []string
	Scopes      []string

	UniverseDomain string
	Endpoint       string
	BillingProject string
	// UserProjectOverride charges each request to BillingProject, or else to the project that it is for.
	UserProjectOverride bool
	RequestReason       string
	RequestTimeout      time.Duration
	UserAgent           string

	// Transport carries every request, also those of the sign-in. If it is nil, the network does.
	Transport http.RoundTripper
}

// ExternalCredentials sign in through workload identity federation.
type ExternalCredentials struct{ Audience, ServiceAccount, IdentityToken string }

const (
	defaultUniverse = "googleapis.com"
	// defaultTimeout is above the two minutes for which a wait on an operation may block.
	defaultTimeout = 150 * time.Second
	apiPath        = "/compute/v1/"
)

func (c Config) universe() string { return cmp.Or(c.UniverseDomain, defaultUniverse) }

func (c Config) endpoint() string {
	if c.Endpoint == "" {
		return "https://compute." + c.universe() + apiPath
	}
	return strings.TrimSuffix(c.Endpoint, "/") + "/"
}

// CheckEndpoint refuses a URL that is not the API's, or over which the token would travel in the clear. The error follows the word "but".
func CheckEndpoint(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || !strings.HasSuffix(strings.TrimSuffix(parsed.Path, "/")+"/", apiPath) {
		return errors.New("it must be a URL that ends with " + apiPath)
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	isLocal := ip.IsLoopback() || parsed.Hostname() == "localhost"
	if parsed.Scheme != "https" && (parsed.Scheme != "http" || !isLocal) {
		return errors.New("it must start with https://, so that the token is not sent in the clear")
	}
	return nil
}
