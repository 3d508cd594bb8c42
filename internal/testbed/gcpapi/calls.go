package gcpapi

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const (
	everywhere = "aggregated"
	operations = "operations"
	zones      = "zones"
)

// call is one request, taken apart.
type call struct {
	actor journal.Actor
	verb  string
	path  string
	query url.Values
	body  []byte

	// place is "global", "regions/NAME", "zones/NAME" or "aggregated".
	place, collection, name, method string
}

func (c call) id() ID { return idIn(c.place, c.collection, c.name) }

// parse fills in what the path and the body name.
func (c *call) parse() *Error {
	below, inProject := strings.CutPrefix(c.path, "/compute/v1/projects/"+Project+"/")
	parts := strings.Split(below, "/")
	if below == zones {
		c.place, c.collection = "global", zones
		return nil
	}
	c.place, parts = parts[0], parts[1:]
	if (c.place == "regions" || c.place == zones) && len(parts) > 0 {
		c.place, parts = c.place+"/"+parts[0], parts[1:]
	}
	parts = append(parts, "", "", "")
	c.collection, c.name, c.method = parts[0], parts[1], parts[2]
	kind, _, _ := strings.Cut(c.place, "/")
	served := c.collection == operations || slices.Contains(places[c.collection], kind) || kind == everywhere && places[c.collection] != nil
	switch {
	case !inProject || !served:
		return notFound(IDOf(c.path))
	case kind != everywhere && !placeExists(c.place):
		return invalid("Invalid value for field '%s': '%s'. Unknown %[1]s.", strings.TrimSuffix(kind, "s"), c.place)
	case c.action() == "create":
		var o Object
		if err := json.Unmarshal(c.body, &o); err != nil {
			return invalid("Invalid JSON: %v", err)
		}
		c.name, c.method = o.Name, "insert"
	}
	return nil
}

// action is the last word of the permission that the call needs.
func (c call) action() string {
	switch {
	case c.verb == http.MethodDelete:
		return "delete"
	case c.verb == http.MethodGet && c.name == "":
		return "list"
	case c.verb == http.MethodGet || c.collection == operations || strings.HasPrefix(c.method, "list"):
		return "get"
	case c.name == "" || c.method == "insert":
		return "create"
	default:
		return "update"
	}
}

func (c call) writes() bool { return c.action() != "get" && c.action() != "list" }

// operation is the call's name in the journal, such as "delete addresses".
func (c call) operation() string { return c.action() + " " + c.collection }

// read answers a call that changes nothing. The caller holds the lock.
func (s *Server) read(c call) (any, *Error) {
	switch o, exists := s.project.objects[c.id()]; {
	case c.collection == zones:
		return s.listZones(c)
	case c.place == everywhere:
		return s.listEverywhere(c)
	case c.name == "":
		return s.list(c)
	case !exists:
		return nil, notFound(c.id())
	case c.method != "":
		return listMembers(o), nil
	default:
		return s.project.shown(o), nil
	}
}

// change makes a write. The caller holds the lock.
func (s *Server) change(c call) *Error {
	switch {
	case c.method == "insert":
		var o Object
		_ = json.Unmarshal(c.body, &o) // parse has decoded it once.
		return s.project.insert(c.id(), o)
	case c.verb == http.MethodDelete:
		return s.project.remove(c.id())
	case c.method != "":
		return s.project.act(c.id(), c.method, c.body)
	default:
		return s.project.update(c.id(), c.body, c.verb == http.MethodPatch)
	}
}
