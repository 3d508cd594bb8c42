package gcpapi

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxPageSize is Google's.
const maxPageSize = 500

type page[T any] struct {
	Kind         string   `json:"kind"`
	Items        T        `json:"items,omitzero"`
	Next         string   `json:"nextPageToken,omitempty"`
	Unreachables []string `json:"unreachables,omitempty"`
}

// filterTerm matches each "field eq expression" of a filter.
var filterTerm = regexp.MustCompile(`(\w+) (eq|ne) ([^\s)]+)`)

// cut applies the filter, and returns one page with the token of the next. A token is the ID at which that page starts.
func (s *Server) cut(objects []Object, query url.Values) ([]Object, string, *Error) {
	for _, term := range filterTerm.FindAllStringSubmatch(query.Get("filter"), -1) {
		pattern, err := regexp.Compile("^(?:" + strings.Trim(term[3], `"'`) + ")$")
		if err != nil {
			return nil, "", invalid("Invalid list filter expression.")
		}
		objects = slices.DeleteFunc(objects, func(o Object) bool {
			fields := map[string]string{"name": o.Name, "address": o.Address, "region": o.Region, "description": o.Description, "IPAddress": o.IP}
			return pattern.MatchString(fields[term[1]]) != (term[2] == "eq")
		})
	}
	objects = slices.DeleteFunc(objects, func(o Object) bool { return string(o.ID()) < query.Get("pageToken") })
	size := s.pageSize
	if asked, err := strconv.Atoi(query.Get("maxResults")); err == nil && asked > 0 {
		size = min(size, asked)
	}
	next := ""
	if len(objects) > size {
		objects, next = objects[:size], string(objects[size].ID())
	}
	var shown []Object
	for _, o := range objects {
		shown = append(shown, s.project.shown(o))
	}
	return shown, next, nil
}

func (s *Server) list(c call) (any, *Error) {
	objects := slices.DeleteFunc(s.project.sorted(c.collection), func(o Object) bool { return o.ID().Place() != c.place })
	objects, next, err := s.cut(objects, c.query)
	return page[[]Object]{Kind: kindOf(c.collection) + "List", Items: objects, Next: next}, err
}

func (s *Server) listEverywhere(c call) (any, *Error) {
	if c.collection == Firewalls || c.collection == HTTPHealthChecks || c.collection == Networks {
		return nil, notFound(ID(c.path))
	}
	reachable := slices.DeleteFunc(s.project.sorted(c.collection), func(o Object) bool { return slices.Contains(s.unreachable, o.ID().Place()) })
	objects, next, err := s.cut(reachable, c.query)
	byPlace := map[string]map[string][]Object{}
	for _, o := range objects {
		place := o.ID().Place()
		byPlace[place] = map[string][]Object{c.collection: append(byPlace[place][c.collection], o)}
	}
	return page[map[string]map[string][]Object]{Kind: kindOf(c.collection) + "AggregatedList", Items: byPlace, Next: next, Unreachables: s.unreachable}, err
}

func (s *Server) listZones(c call) (any, *Error) {
	var zones []Object
	for _, region := range []string{Region, OtherRegion} {
		for _, zone := range Zones(region) {
			zones = append(zones, Object{
				Kind: "compute#zone", Name: zone, Status: "UP",
				SelfLink: IDOf("zones/" + zone).Link(), Region: IDOf("regions/" + region).Link(),
			})
		}
	}
	zones, next, err := s.cut(zones, c.query)
	return page[[]Object]{Kind: "compute#zoneList", Items: zones, Next: next}, err
}
