package soak_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// serveTLS serves on loopback with the certificate that the provider trusts.
func serveTLS(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = certs.Loopback().ServerConfig()
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// foreignHost is a second server, which no setting names. The test fails if it gets a credential.
func foreignHost(t *testing.T) (address string) {
	var once sync.Once
	return serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // What did arrive is searched.
		if r.Header.Get("Authorization")+r.Header.Get("X-Amz-Security-Token") != "" || bytes.Contains(body, []byte("Token=")) {
			once.Do(func() { t.Errorf("a credential reached the foreign host, with %s %s", r.Method, r.URL.Path) })
		}
		w.WriteHeader(http.StatusBadRequest)
	}).URL
}

func redirectTo(w http.ResponseWriter, r *http.Request, host string) {
	http.Redirect(w, r, host+r.URL.RequestURI(), http.StatusTemporaryRedirect)
}

// armFront stands before the ARM stand-in as the configured endpoint, and decides where its links lead.
type armFront struct {
	*httptest.Server

	pages, operations, redirects atomic.Pointer[string]
}

func newARMFront(t *testing.T, upstream string) *armFront {
	target, err := url.Parse(upstream)
	if err != nil {
		t.Fatal(err)
	}
	front := &armFront{}
	proxy := &httputil.ReverseProxy{
		Transport: certs.Loopback().Client().Transport,
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(answer *http.Response) error {
			for _, name := range []string{"Azure-AsyncOperation", "Location"} {
				if link := answer.Header.Get(name); link != "" {
					answer.Header.Set(name, strings.Replace(link, upstream, *front.operations.Load(), 1))
				}
			}
			body, err := io.ReadAll(answer.Body)
			text := strings.NewReplacer(
				`"nextLink":"`+upstream, `"nextLink":"`+*front.pages.Load(), `"resourceManager":"`+upstream, `"resourceManager":"`+front.URL,
			).Replace(string(body))
			_ = answer.Body.Close()
			answer.Body, answer.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
			answer.Header.Set("Content-Length", strconv.Itoa(len(text)))
			return err
		},
	}
	front.Server = serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if host := front.redirects.Load(); host != nil && strings.HasPrefix(r.URL.Path, "/subscriptions/") {
			redirectTo(w, r, *host)
			return
		}
		proxy.ServeHTTP(w, r)
	})
	front.pages.Store(&front.URL)
	front.operations.Store(&front.URL)
	return front
}

func TestAzureTokensGoOnlyToTheConfiguredEndpoint(t *testing.T) {
	z := newAzureWorld(story.New(t, story.NoCluster))
	z.makePublic()
	z.Cloud.SetPageSize(1)
	front, foreign := newARMFront(t, z.Cloud.URL), foreignHost(t)
	z.Set(z.Setting(map[string]string{"metadata_host": front.Listener.Addr().String()}))
	w, ip := z.Workspace(), z.Hand.PublicIP(z.Group, "web")
	polls := func(pinPort int) int {
		mark := z.Journal.Len()
		w.Config(block("lbfrontend_azure_frontend.web",
			is("name", "web"), is("load_balancer_id", z.LoadBalancerID()), is("public_ip_address_id", ip), fmt.Sprint("pin_port = ", pinPort))).Apply().OK()
		return len(z.Journal.Since(mark).Where(func(r journal.Request) bool { return strings.Contains(r.Object, "/operations/") }))
	}

	check.Same(t, "polls of an operation at the endpoint", polls(60001), 1)
	front.operations.Store(&foreign)
	check.Same(t, "polls of an operation elsewhere, which a read settles instead", polls(60002), 0)

	front.pages.Store(&foreign)
	w.Plan().Refused(story.Want{Text: "points to " + foreign})
	front.redirects.Store(&foreign)
	w.Plan().Refused(story.Want{Text: "307"})
}

func TestNoOtherCredentialFollowsARedirect(t *testing.T) {
	a := awsWorld{story.NewAWS(t, story.NoCluster)}
	foreign := foreignHost(t)
	var redirected sync.Map
	redirector := func(name string) string {
		return serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
			redirected.Store(name, true)
			redirectTo(w, r, foreign)
		}).URL
	}
	aws := func(name, credentials string) story.Setting {
		setting := a.SignIn(credentials + "\nmax_retries = 0")
		setting.HCL = strings.ReplaceAll(setting.HCL, a.Cloud.URL, redirector(name))
		return setting
	}
	settings := map[string]story.Setting{
		"keys": aws("keys", a.Keys(journal.Provider)+is("token", "session")),
		"web_identity": aws("web_identity",
			object("assume_role_with_web_identity", is("role_arn", "arn:aws:iam::"+awsapi.AccountID+":role/deploy"), is("web_identity_token", "a.b.c"))),
		"google": {Name: "gcp", HCL: fmt.Sprintf(`{ project = "acme", access_token = "token", compute_custom_endpoint = "%s/compute/v1/" }`, redirector("google"))},
		"bearer": {Name: "kubernetes", HCL: fmt.Sprintf("{ host = %q, token = %q }", redirector("bearer"), "bearer")},
	}
	scopes, config := map[string]string{"kubernetes": "kubernetes = {}", "aws": a.scope(), "gcp": gcpScope}, ""
	for name, setting := range settings {
		config += a.Provider(story.Setting{Name: "alias", HCL: strconv.Quote(name)}, setting) +
			block("data.lbfrontend_inventory."+name, "provider = lbfrontend."+name, scopes[setting.Name])
	}

	plan := a.Workspace().Config(config).Plan()
	for name := range settings {
		if _, ok := redirected.Load(name); !ok {
			t.Errorf("%s was never redirected:\n%s", name, plan.Diagnostics)
		}
	}
}
