package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// newHTTPClient follows no redirect, since a token would follow it too.
func newHTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// foreignURLError reports a URL in an answer that leads away from the configured endpoint.
type foreignURLError struct {
	host, endpoint string
}

func (e *foreignURLError) Error() string {
	return fmt.Sprintf("an answer from Azure points to %s, but the provider sends tokens only to %s", e.host, e.endpoint)
}

// NonRetriable is the SDK's mark for an error that no retry cures.
func (*foreignURLError) NonRetriable() {}

// endpointTransport sends requests to one endpoint only, whatever a nextLink or
// an operation's header names. It logs no header and no body.
type endpointTransport struct {
	endpoint *url.URL
	next     policy.Transporter
}

func (t endpointTransport) Do(req *http.Request) (*http.Response, error) {
	if origin(req.URL) != origin(t.endpoint) {
		return nil, &foreignURLError{host: origin(req.URL), endpoint: origin(t.endpoint)}
	}
	resp, err := t.next.Do(req)
	if err == nil {
		tflog.Debug(req.Context(), "Azure request", map[string]any{"method": req.Method, "path": req.URL.Path, "status": resp.StatusCode})
	}
	return resp, err
}

func origin(u *url.URL) string {
	return strings.ToLower(u.Scheme + "://" + strings.TrimSuffix(u.Host, ":443"))
}

// redirectTransport sends managed identity requests to msi_endpoint, for which the SDK has no option.
type redirectTransport struct {
	to   *url.URL
	next policy.Transporter
}

func (t redirectTransport) Do(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host, req.Host = t.to.Scheme, t.to.Host, t.to.Host
	req.URL.Path = cmp.Or(strings.TrimSuffix(t.to.Path, "/"), req.URL.Path)
	return t.next.Do(req)
}

// versionTransport puts msi_api_version in managed identity requests, for which the SDK has no option.
type versionTransport struct {
	version string
	next    policy.Transporter
}

func (t versionTransport) Do(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	query := req.URL.Query()
	query.Set("api-version", t.version)
	req.URL.RawQuery = query.Encode()
	return t.next.Do(req)
}

// renewableCredential signs in afresh when Azure rejects a token before its
// stated expiry. A credential would otherwise serve that token from its cache.
type renewableCredential struct {
	build func() (azcore.TokenCredential, error)

	mu      sync.Mutex
	current azcore.TokenCredential
}

func (c *renewableCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	c.mu.Lock()
	current := c.current
	c.mu.Unlock()
	token, err := current.GetToken(ctx, options)
	if err != nil {
		return token, &signInError{cause: err}
	}
	return token, nil
}

func (c *renewableCredential) renew() error {
	credential, err := c.build()
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = credential
	return nil
}

// Do is a pipeline policy. A request that got 401 had no effect, so even a write may be repeated.
func (c *renewableCredential) Do(req *policy.Request) (*http.Response, error) {
	const renewals = 4
	for attempt := 0; ; attempt++ {
		resp, err := req.Clone(req.Raw().Context()).Next()
		if err != nil || !wantsNewToken(resp) || attempt == renewals {
			return resp, err
		}
		runtime.Drain(resp)
		if err := c.renew(); err != nil {
			return nil, &signInError{cause: err}
		}
		if err := req.RewindBody(); err != nil {
			return nil, err
		}
	}
}

// wantsNewToken leaves out a subscription of another tenant. No new token helps there, and the present one may be the only one to be had.
func wantsNewToken(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized && !newAPIError(resp).Has(codeWrongTenant)
}
