package gcpapi

import (
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// Match picks requests. An empty field matches everything.
type Match struct {
	Actor journal.Actor
	// Operation is a word and a collection, as in the journal: "create addresses", "list forwardingRules".
	Operation string
	// Writes leaves out the requests that change nothing.
	Writes bool
}

func (m Match) picks(c call) bool {
	return (m.Actor == "" || m.Actor == c.actor) && (m.Operation == "" || m.Operation == c.operation()) && (!m.Writes || c.writes())
}

// Fault is what happens to the requests that match.
type Fault struct {
	Match
	// Times is how many requests it meets. Zero means all, until it is removed.
	Times int
	// Every makes it meet only each nth request that matches.
	Every int
	// Before runs before the request is handled. It may call the server.
	Before func()
	// Refuse answers in place of the server.
	Refuse *Error
	// LoseAnswer lets the request have its effect, and then closes the connection.
	LoseAnswer bool
}

type armedFault struct {
	Fault
	seen, met int
	fired     func()
}

// Inject adds a fault until remove is called. The journal's check fails unless a request has met it.
func (s *Server) Inject(fault Fault) (remove func()) {
	armed := &armedFault{Fault: fault, fired: s.journal.ExpectHook()}
	s.locked(func() { s.faults = append(s.faults, armed) })
	return func() {
		s.locked(func() { s.faults = slices.DeleteFunc(s.faults, func(other *armedFault) bool { return other == armed }) })
	}
}

// faultFor returns the first fault that the call meets, or the zero Fault.
func (s *Server) faultFor(c call) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if !f.picks(c) {
			continue
		}
		f.seen++
		if f.seen%max(f.Every, 1) == 0 && (f.Times == 0 || f.met < f.Times) {
			f.met++
			f.fired()
			return f.Fault
		}
	}
	return Fault{}
}

// BeforeEachWrite runs do before each write of the provider, whatever fault that write meets.
func (s *Server) BeforeEachWrite(do func()) { s.locked(func() { s.beforeWrite = do }) }

// Latency is how slow the stand-in is.
type Latency struct {
	// Request is added to every request, and Write is how long each operation runs.
	Request, Write time.Duration
}

// SetLatency makes the stand-in slow.
func (s *Server) SetLatency(latency Latency) { s.locked(func() { s.latency = latency }) }

// SetPageSize makes lists come in smaller pages.
func (s *Server) SetPageSize(size int) { s.locked(func() { s.pageSize = size }) }

// SetUnreachable leaves places such as "zones/europe-west1-b" out of each list of all places, which says so.
func (s *Server) SetUnreachable(places ...string) { s.locked(func() { s.unreachable = places }) }
