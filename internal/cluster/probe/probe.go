// Package probe connects to an address as a client would. A Service's status can show an address that is down.
package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/net/proxy"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ProxyVariable names a SOCKS5 proxy for all probes, for a machine that cannot reach the addresses itself.
const ProxyVariable = "LBFRONTEND_PROBE_PROXY"

// DefaultPatience is how long an address may take to answer, once it is served.
const DefaultPatience = 30 * time.Second

const attemptTimeout = 5 * time.Second

// Scheme is the protocol of a request.
type Scheme string

// The schemes.
const (
	HTTP  Scheme = "http"
	HTTPS Scheme = "https"
)

// Probe is a TCP connection, or an HTTP request if it has a path. The zero Probe always passes.
type Probe struct {
	Port uint16
	Path string
	// Host is the request's host name, also for TLS. By default it is the address.
	Host string
	// Scheme is HTTPS on port 443 by default, and otherwise HTTP.
	Scheme   Scheme
	Patience time.Duration
}

// Check refuses a probe that the Service could never pass, or that cannot be made.
func (p Probe) Check(svc workload.Service) error {
	if p.Port == 0 {
		return nil
	}
	isProbed := func(port workload.Port) bool { return port.Protocol == workload.TCP && port.Number == int32(p.Port) }
	if !slices.ContainsFunc(svc.Ports, isProbed) {
		return &refusal.Error{
			Summary: "The Service does not have the probe's port",
			Detail:  fmt.Sprintf("The probe uses TCP port %d, and Service %s does not have that port.", p.Port, svc.Name),
			Unless:  "Unless this run adds the port to the Service first, the apply fails.",
			Cure:    "Give the probe one of the Service's TCP ports.", Argument: refusal.At("probe").Attribute("port"), Live: true,
		}
	}
	if _, err := newDialer(); err != nil {
		return &refusal.Error{
			Summary: "Invalid proxy for the probe", Detail: "The variable " + ProxyVariable + " is not the URL of a SOCKS5 proxy.",
			Cure: "Set it to a URL such as socks5://127.0.0.1:1080, or unset it.", Argument: refusal.At("probe"), Cause: err,
		}
	}
	return nil
}

// Await tries until each address has answered, or the probe's patience runs out.
func (p Probe) Await(ctx context.Context, addresses []netip.Addr) error {
	return wait.Briefly(ctx, "the probe to pass", cmp.Or(p.Patience, DefaultPatience), func(ctx context.Context) error {
		if err := p.Try(ctx, addresses); err != nil {
			return wait.Again(err)
		}
		return nil
	})
}

// Try probes each address once.
func (p Probe) Try(ctx context.Context, addresses []netip.Addr) error {
	if p.Port == 0 {
		return nil
	}
	dialer, err := newDialer()
	if err != nil {
		return err
	}
	for _, addr := range addresses {
		target := netip.AddrPortFrom(addr, p.Port).String()
		if err := p.try(ctx, dialer, target); err != nil {
			return fmt.Errorf("the probe of %s failed: %w", target, err)
		}
	}
	return nil
}

func (p Probe) try(ctx context.Context, dialer proxy.ContextDialer, target string) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return dialer.DialContext(ctx, network, target)
	}
	if p.Path == "" {
		conn, err := dial(ctx, "tcp", target)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s://%s%s", p.scheme(), cmp.Or(p.Host, target), p.Path), nil)
	if err != nil {
		return err
	}
	// A transport alone follows no redirect. As with the probes of Kubernetes, any certificate passes: nothing secret is sent.
	transport := &http.Transport{DialContext: dial, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // See above.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("the answer to GET %s has the status %d", p.Path, response.StatusCode)
	}
	return nil
}

func (p Probe) scheme() Scheme {
	const httpsPort = 443
	if p.Port == httpsPort {
		return cmp.Or(p.Scheme, HTTPS)
	}
	return cmp.Or(p.Scheme, HTTP)
}

// errBadProxy does not quote the URL, which may have a password in it.
var errBadProxy = errors.New(ProxyVariable + " is not the URL of a SOCKS5 proxy")

func newDialer() (proxy.ContextDialer, error) {
	text := os.Getenv(ProxyVariable)
	if text == "" {
		return proxy.Direct, nil
	}
	server, err := url.Parse(text)
	if err != nil {
		return nil, errBadProxy
	}
	found, _ := proxy.FromURL(server, proxy.Direct) // It is nil for any other scheme.
	dialer, ok := found.(proxy.ContextDialer)
	if !ok {
		return nil, errBadProxy
	}
	return dialer, nil
}
