package arm

import (
	"net/http"
	"time"

	"github.com/google/uuid"
)

// operation is the asynchronous side of an accepted write.
type operation struct {
	ends     time.Time
	canceled bool
	failed   bool
}

func (o *operation) running() bool { return o != nil && !o.canceled && time.Now().Before(o.ends) }

// startOperation returns the headers that announce it.
func (s *Server) startOperation(c *call) http.Header {
	started := &operation{canceled: c.fault.Failure == Superseded || c.fault.Failure == SupersededLate, failed: c.fault.Failure == OperationFailed}
	if c.fault.Failure == Slow {
		started.ends = time.Now().Add(c.fault.Delay)
	}
	if c.fault.Failure != Superseded {
		objectID := fold(c.target.objectID())
		if earlier := s.lastOperation[objectID]; earlier.running() {
			earlier.canceled = true
		}
		s.lastOperation[objectID] = started
	}
	name := uuid.NewString()
	s.operations[name] = started

	base := s.URL + "/subscriptions/" + c.target.subscription + "/providers/Microsoft.Network/locations/" + Location
	tail := name + "?api-version=" + c.query.Get("api-version")
	// Without Retry-After, azurerm sleeps ten seconds before its first poll.
	header := http.Header{"Azure-Asyncoperation": {base + "/operations/" + tail}, "Retry-After": {"0"}}
	if c.method == http.MethodDelete {
		header.Set("Location", base+"/operationResults/"+tail)
	}
	return header
}

func (s *Server) pollOperation(c *call) (answer, *Error) {
	polled := s.operations[c.target.child]
	switch {
	case polled == nil:
		return answer{}, refuse(http.StatusNotFound, "NotFound", "There is no operation %s.", c.target.child)
	case polled.canceled:
		cause := &Error{Code: "Canceled", Message: "A later operation superseded this one.", Detail: "CanceledAndSupersededDueToAnotherOperation"}
		return found(Doc{"status": "Canceled", "error": cause.document()}), nil
	case polled.failed:
		return found(Doc{"status": failed, "error": internalError().document()}), nil
	case polled.running():
		progress := found(Doc{"status": "InProgress"})
		progress.header = http.Header{"Retry-After": {"1"}}
		if c.target.collection == "operationResults" {
			progress.status = http.StatusAccepted
		}
		return progress, nil
	default:
		return found(Doc{"status": "Succeeded"}), nil
	}
}
