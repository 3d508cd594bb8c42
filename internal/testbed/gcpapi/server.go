// Package gcpapi is a stand-in for Google's Compute API, and for the metadata server that gives the controllers their token.
// It has one project. It refuses what Google is known to refuse, and tells a journal of each request.
package gcpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tap"
)

// Server is a running stand-in. It listens on loopback.
type Server struct {
	// Endpoint ends with "/compute/v1/". Host has the port.
	Endpoint, Host string
	// Tap sees each request first.
	Tap tap.Tap

	http    *httptest.Server
	journal *journal.Journal

	mu          sync.Mutex
	project     project
	operations  map[ID]operation
	granted     map[journal.Actor][]string
	faults      []*armedFault
	beforeWrite func()
	latency     Latency
	pageSize    int
	unreachable []string
}

// Start starts a stand-in whose project is empty.
func Start(j *journal.Journal) *Server {
	s := &Server{
		journal: j, project: project{objects: map[ID]Object{}}, operations: map[ID]operation{},
		granted: map[journal.Actor][]string{}, pageSize: maxPageSize,
	}
	s.http = httptest.NewServer(s)
	s.Endpoint, s.Host = s.http.URL+"/compute/v1/", s.http.Listener.Addr().String()
	return s
}

// Close stops the stand-in.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

const tokenPrefix = "token-of-"

// Token returns the access token with which a client acts as actor.
func Token(actor journal.Actor) string { return tokenPrefix + string(actor) }

// Environment returns the variables with which either provider acts as actor.
func (s *Server) Environment(actor journal.Actor) map[string]string {
	return map[string]string{
		"GOOGLE_PROJECT": Project, "GOOGLE_REGION": Region, "GOOGLE_OAUTH_ACCESS_TOKEN": Token(actor),
		"GOOGLE_COMPUTE_CUSTOM_ENDPOINT": s.Endpoint, "GCE_METADATA_HOST": s.Host,
	}
}

// PeerProvider returns a block for hashicorp/google. Without universe_domain, that provider would ask Google who the user is.
// It also needs GCE_METADATA_HOST.
func (s *Server) PeerProvider(actor journal.Actor) string {
	return fmt.Sprintf(`provider "google" {
  project                         = %q
  region                          = %q
  access_token                    = %q
  compute_custom_endpoint         = %q
  universe_domain                 = "localhost"
  poll_interval                   = "50ms"
  add_terraform_attribution_label = false
}
`, Project, Region, Token(actor), s.Endpoint)
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.Tap.Answers(w, r) {
		return
	}
	if strings.HasPrefix(r.URL.Path, "/computeMetadata/") {
		serveMetadata(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // A body that is cut short is invalid JSON.
	actor, signedIn := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "+tokenPrefix)
	c := call{actor: journal.Actor(actor), verb: r.Method, path: r.URL.Path, query: r.URL.Query(), body: body}
	refused := c.parse()
	if !signedIn {
		refused = &Error{Status: http.StatusUnauthorized, Reason: "authError", Message: "Request had invalid authentication credentials."}
	}
	var answer any
	var fault Fault
	if refused == nil {
		fault = s.faultFor(c)
		answer, refused = s.handle(c, fault)
	}
	if fault.LoseAnswer {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	if refused != nil {
		w.WriteHeader(refused.Status)
		answer = refused.body()
	}
	_ = json.NewEncoder(w).Encode(answer) // The client may be gone.
}

func (s *Server) handle(c call, fault Fault) (answer any, refused *Error) {
	if fault.Before != nil {
		fault.Before()
	}
	var pause time.Duration
	var beforeWrite func()
	s.locked(func() { pause, beforeWrite, refused = s.latency.Request, s.beforeWrite, s.authorize(c) })
	if beforeWrite != nil && c.actor == journal.Provider && c.writes() {
		beforeWrite()
	}
	time.Sleep(pause)
	if refused == nil {
		refused = fault.Refuse
	}
	if refused == nil && c.collection == operations {
		answer, refused = s.awaitOperation(c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.project.entries(c.id())
	switch {
	case refused != nil || c.collection == operations:
	case c.writes():
		refused = s.change(c)
	default:
		answer, refused = s.read(c)
	}
	request := journal.Request{Actor: c.actor, Operation: c.operation(), Object: string(c.id()), Status: http.StatusOK, Write: c.writes()}
	request.Changes = journal.Diff(before, s.project.entries(c.id()))
	if refused != nil {
		request.Status = refused.Status
	}
	s.journal.Record(request)
	if c.writes() && (refused == nil || refused.Code != "") {
		return s.startOperation(c.id(), refused), nil
	}
	return answer, refused
}

// serveMetadata gives a token to whoever asks, as the metadata server does. Only a controller should.
func serveMetadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Metadata-Flavor", "Google")
	switch {
	case strings.HasSuffix(r.URL.Path, "/token"):
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 86400}`, Token(journal.Controller))
	case strings.HasSuffix(r.URL.Path, "/project-id"):
		fmt.Fprint(w, Project)
	default:
		http.NotFound(w, r)
	}
}
