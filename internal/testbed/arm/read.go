package arm

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func (s *Server) get(c *call) (answer, *Error) {
	t := c.target
	switch {
	case t.kind == Operations:
		return s.pollOperation(c)
	case t.name == "":
		return s.list(c), nil
	}
	stored, refusal := s.lookUp(t)
	if refusal != nil {
		return answer{}, refusal
	}
	if t.kind == VirtualNetworks && strings.EqualFold(string(t.collection), "CheckIPAddressAvailability") {
		return s.checkAvailability(stored.doc, c.query.Get("ipAddress"))
	}
	view := s.view(stored, s.state(stored))
	switch {
	case t.collection == "":
	case !slices.Contains(resourceKinds[t.kind].collections, t.collection):
		return answer{}, invalid("InvalidResourceType", "Nothing is served at %s.", c.path)
	case t.child == "":
		view = Doc{"value": view.Children(t.collection)}
	default:
		if view = view.Child(t.collection, t.child); view == nil {
			return answer{}, refuse(http.StatusNotFound, "NotFound", "Resource %s not found.", c.path)
		}
		if t.collection == Subnets && containsFold(strings.Split(c.query.Get("$expand"), ","), string(IPConfigurations)) {
			s.expandIPConfigurations(view)
		}
	}
	return answer{http.StatusOK, http.Header{"Etag": {stored.etag}}, view}, nil
}

// list pages by the last ID given, so writes between pages skip nothing.
func (s *Server) list(c *call) answer {
	ids := s.idsOf(c.target.kind, c.target.scope(), c.query.Get("$skiptoken"))
	page := Doc{"value": []any{}}
	if len(ids) > s.pageSize {
		ids = ids[:s.pageSize]
		query := maps.Clone(c.query)
		query.Set("$skiptoken", ids[len(ids)-1])
		page["nextLink"] = s.URL + (&url.URL{Path: c.path, RawQuery: query.Encode()}).String()
	}
	for _, id := range ids {
		page.push("value", s.view(s.objects[id], s.state(s.objects[id])))
	}
	return found(page)
}

// idsOf lists, in order, the folded IDs in a scope that come after the given one.
func (s *Server) idsOf(kind Type, scope, after string) []string {
	prefix := fold(scope) + "/"
	var ids []string
	for id, stored := range s.objects {
		if stored.kind == kind && strings.HasPrefix(id, prefix) && id > after {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

const (
	succeeded = "Succeeded"
	updating  = "Updating"
	failed    = "Failed"
)

func (s *Server) state(stored *object) string {
	switch last := s.lastOperation[fold(stored.doc.ID())]; {
	case last.running():
		return updating
	case last != nil && last.failed:
		return failed
	default:
		return succeeded
	}
}

// view is the object as a client reads it.
func (s *Server) view(stored *object, state string) Doc {
	kind, view := resourceKinds[stored.kind], stored.doc.Clone()
	view.Set("properties.provisioningState", state)
	if stored.kind == ResourceGroups {
		return view.Set("type", "Microsoft.Resources/resourceGroups")
	}
	view.Set("etag", stored.etag).Set("type", stored.kind.qualified()).Set("properties.resourceGuid", stored.guid)
	for _, collection := range kind.collections {
		childType := stored.kind.qualified() + "/" + string(collection)
		for _, child := range view.Children(collection) {
			child.Set("etag", stored.etag).Set("type", childType).Set("properties.provisioningState", state)
		}
	}
	if kind.decorate != nil {
		kind.decorate(s, view)
	}
	return view
}
