package probe_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestAProbeJudgesByTheAnswer(t *testing.T) {
	t.Setenv(probe.ProxyVariable, "")
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/missing", http.StatusFound)
		case r.URL.Path != "/healthz" || r.Host != "shop.example":
			w.WriteHeader(http.StatusNotFound)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer secure.Close()
	try := func(server *httptest.Server, p probe.Probe) error {
		at := netip.MustParseAddrPort(server.Listener.Addr().String())
		p.Port = at.Port()
		return p.Try(t.Context(), []netip.Addr{at.Addr()})
	}
	check.Must(t, try(plain, probe.Probe{}))
	check.Must(t, try(plain, probe.Probe{Path: "/healthz", Host: "shop.example"}))
	check.Must(t, try(plain, probe.Probe{Path: "/moved"}))
	check.Must(t, try(secure, probe.Probe{Path: "/healthz", Host: "shop.example", Scheme: probe.HTTPS}))
	check.Fails(t, try(plain, probe.Probe{Path: "/healthz"}), "status 404")
	check.Fails(t, try(secure, probe.Probe{Path: "/healthz", Host: "shop.example"}), "status 400")
	plain.Close()
	check.Fails(t, try(plain, probe.Probe{}), "the probe of 127.0.0.1:")
}

func TestABadProxyIsNotQuotedAndNothingIsProbedWithoutIt(t *testing.T) {
	t.Setenv(probe.ProxyVariable, "http://user:secret@127.0.0.1:1")
	err := probe.Probe{Port: 1}.Try(t.Context(), []netip.Addr{netip.MustParseAddr("127.0.0.1")})
	check.Same(t, "the error", err.Error(), probe.ProxyVariable+" is not the URL of a SOCKS5 proxy")
}
