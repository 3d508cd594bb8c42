package gcpapi

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// operation is the answer to a write. The write has its effect at once, but a client learns how it went only when the operation is done.
type operation struct {
	Kind       string    `json:"kind"`
	Name       string    `json:"name"`
	SelfLink   string    `json:"selfLink"`
	Status     string    `json:"status"`
	Region     string    `json:"region,omitempty"`
	Zone       string    `json:"zone,omitempty"`
	TargetLink string    `json:"targetLink"`
	HTTPStatus int       `json:"httpErrorStatusCode,omitempty"`
	Error      *problems `json:"error,omitempty"`

	doneAt  time.Time
	failure *Error
}

func (s *Server) startOperation(target ID, failure *Error) operation {
	name := fmt.Sprint("operation-", len(s.operations)+1)
	op := operation{
		Kind: "compute#operation", Name: name, SelfLink: idIn(target.Place(), "operations", name).Link(), Status: "RUNNING", TargetLink: target.Link(),
		doneAt: time.Now().Add(s.latency.Write), failure: failure,
	}
	if strings.HasPrefix(target.Place(), "regions/") {
		op.Region = IDOf(target.Place()).Link()
	} else if strings.HasPrefix(target.Place(), "zones/") {
		op.Zone = IDOf(target.Place()).Link()
	}
	s.operations[IDOf(op.SelfLink)] = op
	return op
}

// longestWait makes a wait return before a slow operation is done, as Google's may.
const longestWait = time.Second

// awaitOperation answers a GET at once, and a wait when the operation is done.
func (s *Server) awaitOperation(c call) (any, *Error) {
	s.mu.Lock()
	op, exists := s.operations[c.id()]
	s.mu.Unlock()
	if !exists {
		return nil, notFound(c.id())
	}
	if c.verb == http.MethodPost {
		time.Sleep(min(time.Until(op.doneAt), longestWait))
	}
	if time.Now().Before(op.doneAt) {
		return op, nil
	}
	op.Status = "DONE"
	if op.failure != nil {
		op.HTTPStatus, op.Error = op.failure.Status, &problems{Errors: []problem{{Code: op.failure.Code, Message: op.failure.Message}}}
	}
	return op, nil
}
