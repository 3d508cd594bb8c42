package arm

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// Match picks requests that arrive over HTTP. An empty field matches all.
type Match struct {
	Actor  journal.Actor
	Method string
	Type   Type
	Name   string // of the top-level object
	Writes bool   // only PUT, PATCH and DELETE
}

func (m Match) matches(c *call) bool {
	return (m.Actor == "" || m.Actor == c.principal.Actor) &&
		(m.Method == "" || m.Method == c.method) &&
		(m.Type == "" || m.Type == c.target.kind) &&
		(m.Name == "" || strings.EqualFold(m.Name, c.target.name)) &&
		(!m.Writes || c.isWrite())
}

// Failure is a way for a request to go wrong.
type Failure int

// The failures. Those from Conflict on befall writes only.
const (
	Throttled    Failure = iota + 1 // 429 with Retry-After
	ServerError                     // 500, with no effect
	Forbidden                       // 403
	ExpiredToken                    // 401, once; see ExpireTokens for the lasting form
	AnswerLost                      // the request takes effect, then the connection drops

	Conflict           // 409 AnotherOperationInProgress
	PreconditionFailed // 412
	Slow               // the operation runs for Delay, and a write in that time supersedes it
	Superseded         // accepted, then canceled with no effect
	SupersededLate     // accepted, takes effect, and is still reported as canceled
	OperationFailed    // accepted and shown, but the object is left in state Failed until the next write
	ServerErrorLate    // 500 after the write took effect
)

// Fault makes matching requests fail: the next Times of them (one by default),
// or, with Rate set, that share of them, drawn from Seed, until removed.
type Fault struct {
	Match
	Failure Failure
	Times   int
	Rate    float64
	Seed    uint64
	Delay   time.Duration // of Slow, or the Retry-After of Throttled; one second by default
}

// Injection is a Fault in force.
type Injection struct {
	server *Server
	fault  Fault
	random *rand.Rand
	hits   int
}

// Inject puts a fault in force. Of several that match, the oldest strikes.
func (s *Server) Inject(fault Fault) *Injection {
	fault.Delay = cmp.Or(fault.Delay, time.Second)
	injection := &Injection{server: s, fault: fault, random: rand.New(rand.NewPCG(fault.Seed, uint64(fault.Failure)))}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.injections = append(s.injections, injection)
	return injection
}

// Hits counts the requests struck.
func (i *Injection) Hits() int {
	i.server.mu.Lock()
	defer i.server.mu.Unlock()
	return i.hits
}

// Remove ends the fault.
func (i *Injection) Remove() {
	i.server.mu.Lock()
	defer i.server.mu.Unlock()
	i.server.injections = slices.DeleteFunc(i.server.injections, func(other *Injection) bool { return other == i })
}

func (i *Injection) strikes(c *call) bool {
	switch fault := i.fault; {
	case !fault.matches(c), fault.Failure >= Conflict && !c.isWrite():
		return false
	case fault.Rate > 0:
		return i.random.Float64() < fault.Rate
	default:
		return i.hits < cmp.Or(fault.Times, 1)
	}
}

func (s *Server) drawFault(c *call) Fault {
	for _, injection := range s.injections {
		if injection.strikes(c) {
			injection.hits++
			return injection.fault
		}
	}
	return Fault{}
}

func internalError() *Error {
	return refuse(http.StatusInternalServerError, "InternalServerError", "An error occurred.")
}

// refusal is the answer of a fault that strikes before the request has any effect.
func (f Fault) refusal(c *call) *Error {
	switch f.Failure {
	case Throttled:
		return refuse(http.StatusTooManyRequests, "RetryableErrorDueToAnotherOperation", "Another operation holds %s. Try again.", c.path)
	case ServerError:
		return internalError()
	case Forbidden:
		return notAuthorized(c.method, c.path)
	case ExpiredToken:
		return expiredToken()
	case Conflict:
		return refuse(http.StatusConflict, "AnotherOperationInProgress", "Another operation on %s is in progress.", c.path)
	case PreconditionFailed:
		return staleETag(c.path)
	default:
		return nil
	}
}

type hook struct {
	match Match
	once  bool
	run   func()
}

// BeforeNext runs f once, just before the next matching request is handled,
// which waits for it. That is the place to race a write; f may use the server.
func (s *Server) BeforeNext(match Match, f func()) { s.addHook(&hook{match, true, f}) }

// BeforeEach runs f before every matching request until remove is called.
func (s *Server) BeforeEach(match Match, f func()) (remove func()) {
	return s.addHook(&hook{match, false, f})
}

// addHook makes the journal's check fail unless the hook fires.
func (s *Server) addHook(h *hook) (remove func()) {
	fired, run := s.Journal.ExpectHook(), h.run
	h.run = func() {
		fired()
		run()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, h)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hooks = slices.DeleteFunc(s.hooks, func(other *hook) bool { return other == h })
	}
}

func (s *Server) runHooks(c *call) {
	var due []func()
	s.mu.Lock()
	s.hooks = slices.DeleteFunc(s.hooks, func(h *hook) bool {
		if !h.match.matches(c) {
			return false
		}
		due = append(due, h.run)
		return h.once
	})
	s.mu.Unlock()
	for _, run := range due {
		run()
	}
}
