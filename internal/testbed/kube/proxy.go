package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tap"
)

// Proxy stands between the provider and the API server. It records every request and can misbehave on demand.
// It passes requests on under each user's own identity, so the API server's RBAC decides.
type Proxy struct {
	// Tap sees each request first.
	Tap tap.Tap

	upstream *url.URL
	admin    kubernetes.Interface

	mu       sync.Mutex
	address  string
	server   *http.Server
	users    map[string]proxyUser // by token
	requests []*Request
	watches  map[*Request]context.CancelFunc
	hooks    []*Hook
	applies  int
}

type proxyUser struct {
	name      string
	transport http.RoundTripper
}

// Hook runs before a request is passed on. It returns zero to let the request through, or an HTTP status
// with which to refuse it.
type Hook func(Request) (status int)

var discardLog = log.New(io.Discard, "", 0)

func startProxy(upstream string, admin kubernetes.Interface) (*Proxy, error) {
	target, err := url.Parse(upstream)
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		upstream: target, admin: admin, address: "127.0.0.1:0",
		users: map[string]proxyUser{}, watches: map[*Request]context.CancelFunc{},
	}
	return p, p.Accept()
}

// URL returns where the proxy listens.
func (p *Proxy) URL() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return "https://" + p.address
}

// Refuse makes the cluster unreachable: it cuts open connections and refuses new ones until [Proxy.Accept].
func (p *Proxy) Refuse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		_ = p.server.Close()
		p.server = nil
	}
}

// Accept makes the cluster reachable again, at the same address.
func (p *Proxy) Accept() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		return nil
	}
	var listener net.Listener
	// The port may be in use for a moment, by a listener that is closing or by an outgoing connection.
	err := Eventually(context.Background(), "the proxy's port", func(ctx context.Context) (err error) {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", p.address)
		return err
	})
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: http.HandlerFunc(p.serve), TLSConfig: certs.Loopback().ServerConfig(),
		ReadHeaderTimeout: time.Minute, ErrorLog: discardLog,
	}
	p.address, p.server = listener.Addr().String(), server
	go func() {
		defer listener.Close()
		_ = server.ServeTLS(listener, "", "") // It ends with Refuse.
	}()
	return nil
}

// DropWatches cuts every open watch and returns how many there were.
func (p *Proxy) DropWatches() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, drop := range p.watches {
		drop()
	}
	return len(p.watches)
}

// Before adds a hook, until remove is called. Hooks may run concurrently.
func (p *Proxy) Before(hook Hook) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hooks = append(p.hooks, &hook)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hooks = slices.DeleteFunc(p.hooks, func(h *Hook) bool { return h == &hook })
	}
}

// BeginApply marks the time until end is called as one in which writes are expected. Applies may overlap.
func (p *Proxy) BeginApply() (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.applies++
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.applies--
	})
}

// Len returns how many requests there have been, as a mark for [Proxy.Since].
func (p *Proxy) Len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.requests)
}

// Requests returns every request so far.
func (p *Proxy) Requests() Requests { return p.Since(0) }

// Since returns the requests that came after [Proxy.Len] returned mark.
func (p *Proxy) Since(mark int) Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	var requests Requests
	for _, request := range p.requests[mark:] {
		requests = append(requests, *request)
	}
	return requests
}

func (p *Proxy) admit(user User, transport http.RoundTripper) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users[user.Token] = proxyUser{name: user.Name, transport: transport}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if p.Tap.Answers(w, r) {
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	ctx, drop := context.WithCancel(r.Context())
	defer drop()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))

	request := describe(r)
	request.Body = string(body)
	user, hooks := p.open(&request, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), drop)
	defer p.locked(func() { delete(p.watches, &request) })

	if user.transport == nil {
		p.refuseRequest(w, &request, http.StatusUnauthorized)
		return
	}
	for _, hook := range hooks {
		if status := (*hook)(request); status != 0 {
			p.refuseRequest(w, &request, status)
			return
		}
	}
	p.forward(w, r, &request, user.transport)
}

// open records the start of a request.
func (p *Proxy) open(request *Request, token string, drop context.CancelFunc) (proxyUser, []*Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	user := p.users[token]
	request.User, request.Applying = user.name, p.applies > 0
	p.requests = append(p.requests, request)
	if request.Verb == "watch" {
		p.watches[request] = drop
	}
	return user, slices.Clone(p.hooks)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, request *Request, transport http.RoundTripper) {
	before := p.finalizersAtRisk(r.Context(), request)
	proxy := httputil.ReverseProxy{
		Transport: transport, ErrorLog: discardLog,
		Rewrite: func(out *httputil.ProxyRequest) {
			out.SetURL(p.upstream)
			out.Out.Header.Del("Authorization")
		},
		ModifyResponse: func(response *http.Response) error {
			after := p.finalizersAtRisk(r.Context(), request)
			stripped := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) })
			p.locked(func() { request.Status, request.StrippedFinalizers = response.StatusCode, stripped })
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			p.refuseRequest(w, request, http.StatusServiceUnavailable)
		},
	}
	proxy.ServeHTTP(w, r)
}

// finalizersAtRisk returns a Service's finalizers if the request could remove them. Other requests are left
// out, so that a controller's removal at the same moment is not blamed on them.
func (p *Proxy) finalizersAtRisk(ctx context.Context, request *Request) []string {
	mayStrip := request.Verb == "update" || request.Verb == "patch" && strings.Contains(request.Body, "finalizers")
	if !request.isAboutServices() || !mayStrip {
		return nil
	}
	service, err := p.admin.CoreV1().Services(request.Namespace).Get(context.WithoutCancel(ctx), request.Name, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return service.Finalizers
}

// refuseRequest answers as the API server would. client-go derives the reason from the code.
func (p *Proxy) refuseRequest(w http.ResponseWriter, request *Request, status int) {
	p.locked(func() { request.Status = status })
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   metav1.StatusFailure, Message: http.StatusText(status), Code: int32(status),
	})
}

func (p *Proxy) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}
