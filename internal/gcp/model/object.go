package model

import (
	"net/netip"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Scheme says whether an address is reached from the internet.
type Scheme string

// The schemes of a Service's load balancer. Rules of other load balancers have others.
const (
	External Scheme = "EXTERNAL"
	Internal Scheme = "INTERNAL"
)

// Tier is a network tier, as the API spells it.
type Tier string

// The tiers.
const (
	Premium  Tier = "PREMIUM"
	Standard Tier = "STANDARD"
)

// Object is what the provider reads of any Compute object. A field that its collection does not have is zero.
type Object struct {
	ID ID
	// Number tells it from an earlier or a later object of the same name.
	Number  uint64
	Created time.Time
	Note    Note
	Origin  Origin

	Network, Subnetwork ID
	// Uses are the objects that Google does not delete while this one exists, apart from its network.
	Uses []ID

	// IP, Scheme and Tier are those of a forwarding rule or an Address. For an IPv6 range, IP is its first address.
	IP     netip.Addr
	Scheme Scheme
	Tier   Tier
	// Ports are those of a forwarding rule.
	Ports Ports
	// Purpose, Users and Reserving are those of an Address.
	Purpose   string
	Users     []ID
	Reserving bool

	// Tags are the network tags that a machine has, or that a firewall is for.
	Tags []string
	// Machines are those of a target pool.
	Machines []ID
	// Size is the number of a group's members.
	Size int
}

// SharedPurpose is the purpose with which several rules may have one internal Address.
const SharedPurpose = "SHARED_LOADBALANCER_VIP"

// Spot is one IP of a region. An internal IP is unique only together with its subnetwork.
type Spot struct {
	IP netip.Addr
	// Subnetwork is zero for an external IP.
	Subnetwork ID
}

// IsInternal reports whether the IP is one of a subnetwork.
func (s Spot) IsInternal() bool { return !s.Subnetwork.IsZero() }

// IsInternal is also true for the rules of internal proxies.
func (o Object) IsInternal() bool {
	return o.Scheme == Internal || o.Scheme == "INTERNAL_MANAGED"
}

// Spot returns where a rule or an Address is.
func (o Object) Spot() Spot {
	if o.IsInternal() {
		return Spot{IP: o.IP, Subnetwork: o.Subnetwork}
	}
	return Spot{IP: o.IP}
}

// Lasts reports whether an Address is safe from the controllers. They delete one that has a rule's name, whoever made it.
func (o Object) Lasts() bool { return o.Origin.IsZero() }

var kinds = map[Collection]ownership.Kind{
	Rules: ownership.Frontend, Addresses: ownership.PublicIP, TargetPools: ownership.Pool, BackendServices: ownership.BackendService,
	HealthChecks: ownership.Probe, HTTPHealthChecks: ownership.Probe, Firewalls: ownership.Firewall,
	InstanceGroups: ownership.InstanceGroup, EndpointGroups: ownership.EndpointGroup, ServiceAttachments: "service_attachment",
}

// Key identifies the object among the entries of a project.
func (o Object) Key() ownership.Key {
	kind := kinds[o.ID.Collection]
	if kind == ownership.PublicIP && o.IsInternal() {
		kind = ownership.PrivateIP
	}
	return ownership.FoldedKey(kind, o.ID.String())
}

// Title is the name, after the zone if there is one. The groups of one Service have the same name in each zone.
func (id ID) Title() string {
	if id.Zone == "" {
		return id.Name
	}
	return id.Zone + "/" + id.Name
}

// Entry describes the object and its owner, with no claim on it.
func (o Object) Entry() ownership.Entry {
	entry := ownership.Entry{Key: o.Key(), Name: o.ID.Title(), Alias: o.ID.Name}
	if o.IP.IsValid() {
		entry.Addresses = []netip.Addr{o.IP}
	}
	served := workload.Ref{Kind: o.Origin.Workload.Kind, Name: o.Origin.Workload.Name}
	switch {
	case o.Note.Mark != "":
		entry.Builtin = ownership.Attribution{Owner: ownership.Terraform, Workload: o.Note.Workload, Reason: "an lbfrontend resource made it"}
	case IsPlatforms(served):
		entry.Builtin = ownership.Attribution{Owner: ownership.Platform, Platform: "GKE", Workload: served, Reason: "made for a Service of GKE's own"}
	case !o.Origin.IsZero():
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Workload: served, Reason: "made for " + o.Origin.For()}
	}
	return entry
}

func (o Object) String() string { return o.Entry().String() }

// Subnet is a subnetwork.
type Subnet struct {
	ID, Network ID
	// Range is the primary IPv4 range.
	Range netip.Prefix
}

// CanGive reports whether an IPv4 address is in the range. Google keeps the first two addresses and the last two.
func (s Subnet) CanGive(ip netip.Addr) bool {
	return s.Range.Contains(ip.Prev().Prev()) && s.Range.Contains(ip.Next().Next())
}

// Frontends are the forwarding rules and the Addresses of one region, each ordered by name.
type Frontends struct {
	Region           Region
	Rules, Addresses []Object
}

// RulesAt returns the rules that have an IP.
func (f Frontends) RulesAt(spot Spot) []Object {
	return Where(f.Rules, func(rule *Object) bool { return rule.Spot() == spot })
}

// RulesOf returns the rules that a controller made for a Service.
func (f Frontends) RulesOf(svc workload.Service) []Object {
	cloudName := svc.CloudName()
	return Where(f.Rules, func(rule *Object) bool { return rule.serves(svc, cloudName) })
}

// AddressAt returns the Address that reserves an IP, or nil.
func (f Frontends) AddressAt(spot Spot) *Object {
	return First(f.Addresses, func(reserved *Object) bool { return reserved.Spot() == spot })
}

// LastingAt is AddressAt, but nil for a controller's own reservation.
func (f Frontends) LastingAt(spot Spot) *Object {
	if reserved := f.AddressAt(spot); reserved != nil && reserved.Lasts() {
		return reserved
	}
	return nil
}

// AddressNamed returns the Address with that name, or nil.
func (f Frontends) AddressNamed(name string) *Object {
	return First(f.Addresses, func(reserved *Object) bool { return reserved.ID.Name == name })
}

// Where returns the objects that fit.
func Where(objects []Object, fits func(*Object) bool) []Object {
	var found []Object
	for i := range objects {
		if fits(&objects[i]) {
			found = append(found, objects[i])
		}
	}
	return found
}

// First returns the first object that fits, or nil. The caller must not change it.
func First(objects []Object, fits func(*Object) bool) *Object {
	for i := range objects {
		if fits(&objects[i]) {
			return &objects[i]
		}
	}
	return nil
}

// IPsOf returns the IP of each rule or Address, each once.
func IPsOf(objects []Object) []netip.Addr {
	var ips []netip.Addr
	for _, o := range objects {
		if !slices.Contains(ips, o.IP) {
			ips = append(ips, o.IP)
		}
	}
	return ips
}
