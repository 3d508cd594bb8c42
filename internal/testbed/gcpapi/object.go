package gcpapi

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// The collections that the stand-in has.
const (
	Addresses          = "addresses"
	BackendServices    = "backendServices"
	EndpointGroups     = "networkEndpointGroups"
	Firewalls          = "firewalls"
	HealthChecks       = "healthChecks"
	HTTPHealthChecks   = "httpHealthChecks"
	InstanceGroups     = "instanceGroups"
	Instances          = "instances"
	Networks           = "networks"
	Rules              = "forwardingRules"
	ServiceAttachments = "serviceAttachments"
	Subnetworks        = "subnetworks"
	TargetPools        = "targetPools"
)

// places has the kinds of place in which each collection exists.
var places = map[string][]string{
	Addresses: {"global", "regions"}, BackendServices: {"global", "regions"}, EndpointGroups: {"zones"}, Firewalls: {"global"},
	HealthChecks: {"global", "regions"}, HTTPHealthChecks: {"global"}, InstanceGroups: {"zones"}, Instances: {"zones"}, Networks: {"global"},
	Rules: {"global", "regions"}, ServiceAttachments: {"regions"}, Subnetworks: {"regions"}, TargetPools: {"regions"},
}

// linkPrefix starts every link that the stand-in returns. The controllers compare links as text, and build some with this prefix.
const linkPrefix = "https://www.googleapis.com/compute/v1/"

// ID is an object's link from "projects/" on.
type ID string

// Global returns the ID of a global object.
func Global(collection, name string) ID { return idIn("global", collection, name) }

// Regional returns the ID of an object in a region.
func Regional(region, collection, name string) ID { return idIn("regions/"+region, collection, name) }

// Zonal returns the ID of an object in a zone.
func Zonal(zone, collection, name string) ID { return idIn("zones/"+zone, collection, name) }

func idIn(place, collection, name string) ID {
	return ID("projects/" + Project + "/" + place + "/" + collection + "/" + name)
}

// IDOf reads a link with any host, with none, or without its project.
func IDOf(link string) ID {
	if at := strings.Index(link, "projects/"); at >= 0 {
		return ID(link[at:])
	}
	if link == "" {
		return ""
	}
	return ID("projects/" + Project + "/" + link)
}

// Link returns the ID as the API spells it.
func (id ID) Link() string {
	if id == "" {
		return ""
	}
	return linkPrefix + string(id)
}

func (id ID) fromEnd(n int) string {
	parts := strings.Split(string(id), "/")
	return parts[max(len(parts)-n, 0)]
}

// Name returns the object's name.
func (id ID) Name() string { return id.fromEnd(1) }

// Collection returns the object's collection.
func (id ID) Collection() string { return id.fromEnd(2) }

// Place returns "global", "regions/NAME" or "zones/NAME".
func (id ID) Place() string {
	if id.fromEnd(3) == "global" {
		return "global"
	}
	return id.fromEnd(4) + "/" + id.fromEnd(3)
}

// Object is any Compute object. It has the fields that the stand-in's rules read, and keeps all others as they came.
type Object struct {
	Kind        string `json:"kind,omitempty"`
	Number      uint64 `json:"id,omitempty,string"`
	Name        string `json:"name,omitempty"`
	SelfLink    string `json:"selfLink,omitempty"`
	Created     string `json:"creationTimestamp,omitempty"`
	Description string `json:"description,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Region      string `json:"region,omitempty"`
	Zone        string `json:"zone,omitempty"`
	Status      string `json:"status,omitempty"`
	Network     string `json:"network,omitempty"`
	Subnetwork  string `json:"subnetwork,omitempty"`
	Tier        string `json:"networkTier,omitempty"`
	IPVersion   string `json:"ipVersion,omitempty"`

	// Of an Address.
	Address      string   `json:"address,omitempty"`
	AddressType  string   `json:"addressType,omitempty"`
	PrefixLength int      `json:"prefixLength,omitempty"`
	Purpose      string   `json:"purpose,omitempty"`
	Users        []string `json:"users,omitempty"`

	// Of a forwarding rule.
	IP             string   `json:"IPAddress,omitempty"`
	Protocol       string   `json:"IPProtocol,omitempty"`
	Scheme         string   `json:"loadBalancingScheme,omitempty"`
	PortRange      string   `json:"portRange,omitempty"`
	Ports          []string `json:"ports,omitempty"`
	AllPorts       bool     `json:"allPorts,omitempty"`
	Target         string   `json:"target,omitempty"`
	BackendService string   `json:"backendService,omitempty"`

	// Of the other collections.
	Backends      []Backend   `json:"backends,omitempty"`
	HealthChecks  []string    `json:"healthChecks,omitempty"`
	Instances     []string    `json:"instances,omitempty"`
	Size          int         `json:"size,omitempty"`
	EndpointType  string      `json:"networkEndpointType,omitempty"`
	TargetTags    []string    `json:"targetTags,omitempty"`
	TargetService string      `json:"targetService,omitempty"`
	Tags          Tags        `json:"tags,omitzero"`
	Interfaces    []Interface `json:"networkInterfaces,omitempty"`
	Range         string      `json:"ipCidrRange,omitempty"`
	StackType     string      `json:"stackType,omitempty"`
	IPv6Access    string      `json:"ipv6AccessType,omitempty"`

	rest    map[string]json.RawMessage
	members []member
}

// Backend is one group behind a backend service.
type Backend struct {
	Group              string  `json:"group"`
	BalancingMode      string  `json:"balancingMode,omitempty"`
	MaxRatePerEndpoint float64 `json:"maxRatePerEndpoint,omitempty"`
	CapacityScaler     float64 `json:"capacityScaler,omitempty"`
}

// Tags are an instance's network tags.
type Tags struct {
	Items []string `json:"items,omitempty"`
}

// Interface is an instance's network interface.
type Interface struct {
	Network    string `json:"network"`
	Subnetwork string `json:"subnetwork"`
	IP         string `json:"networkIP"`
}

// ID returns the ID of a stored object.
func (o Object) ID() ID { return IDOf(o.SelfLink) }

// known is Object without its JSON methods.
type known Object

// UnmarshalJSON changes only the fields that the text has, as a PATCH does.
func (o *Object) UnmarshalJSON(text []byte) error {
	// Decoding reuses the arrays of slices, which another copy of the object may share.
	current, err := json.Marshal(*o)
	if err != nil {
		return err
	}
	var all map[string]json.RawMessage
	var decoded known
	for _, part := range [][]byte{current, text} {
		if err := json.Unmarshal(part, &all); err != nil {
			return err
		}
	}
	merged, _ := json.Marshal(all) // It was just decoded.
	if err := json.Unmarshal(merged, &decoded); err != nil {
		return err
	}
	decoded.members, decoded.rest = o.members, all
	maps.DeleteFunc(all, func(name string, _ json.RawMessage) bool { return knownFields[name] })
	*o = Object(decoded)
	return nil
}

// MarshalJSON adds the fields that the stand-in does not read.
func (o Object) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(known(o))
	if err != nil || len(o.rest) == 0 {
		return text, err
	}
	all := maps.Clone(o.rest)
	if err := json.Unmarshal(text, &all); err != nil {
		return nil, err
	}
	return json.Marshal(all)
}

var knownFields = func() map[string]bool {
	names := map[string]bool{}
	for field := range reflect.TypeFor[known]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names[name] = true
	}
	return names
}()

// links returns the fields that refer to other objects, which must exist.
func (o *Object) links() []*string {
	o.Backends, o.HealthChecks, o.Interfaces = slices.Clone(o.Backends), slices.Clone(o.HealthChecks), slices.Clone(o.Interfaces)
	links := []*string{&o.Network, &o.Subnetwork, &o.Target, &o.BackendService, &o.TargetService}
	for i := range o.Backends {
		links = append(links, &o.Backends[i].Group)
	}
	for i := range o.HealthChecks {
		links = append(links, &o.HealthChecks[i])
	}
	for i := range o.Interfaces {
		links = append(links, &o.Interfaces[i].Network, &o.Interfaces[i].Subnetwork)
	}
	return slices.DeleteFunc(links, func(link *string) bool { return *link == "" })
}

// Uses returns the objects that cannot be deleted while this one exists.
func (o Object) Uses() []ID {
	var ids []ID
	for _, link := range o.links() {
		ids = append(ids, IDOf(*link))
	}
	return ids
}

// kindOf returns "compute#address" for "addresses".
func kindOf(collection string) string {
	if collection == Addresses {
		return "compute#address"
	}
	return "compute#" + strings.TrimSuffix(collection, "s")
}
