package arm

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// Do makes a request in process, past sign-in, hooks and faults but through
// every other check, and journals it under actor. A refusal is an *Error.
func (s *Server) Do(actor journal.Actor, method, id string, body Doc) (Doc, error) {
	c := directCall(actor, method, id)
	c.body = body.encode()
	return result(s.decide(c, func() (answer, *Error) { return s.route(c) }))
}

// Get reads an object or a child as a client would, without a line in the
// journal. It is nil when there is none.
func (s *Server) Get(id string) Doc {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, _ := s.route(directCall(journal.Test, http.MethodGet, id))
	return reply.body
}

// List returns all objects of one type in a group, in the manner of Get.
func (s *Server) List(group string, t Type) []Doc {
	s.mu.Lock()
	defer s.mu.Unlock()
	var views []Doc
	for _, id := range s.idsOf(t, GroupID(group), "") {
		views = append(views, s.view(s.objects[id], s.state(s.objects[id])))
	}
	return views
}

func directCall(actor journal.Actor, method, id string) *call {
	path, rawQuery, _ := strings.Cut(id, "?")
	c := &call{principal: Principal{Actor: actor, role: Contributor}, method: method, path: path}
	c.query, _ = url.ParseQuery(rawQuery)
	if known, ok := parseTarget(path); ok {
		c.target = known
	}
	return c
}

func result(reply answer, refusal *Error) (Doc, error) {
	if refusal != nil {
		return nil, refusal
	}
	return reply.body, nil
}

// Update changes an object in one step that no other write can come between.
// edit must not call the server.
func (s *Server) Update(actor journal.Actor, id string, edit func(Doc)) error {
	c := directCall(actor, http.MethodPut, id)
	_, err := result(s.decide(c, func() (answer, *Error) {
		current, refusal := s.route(directCall(actor, http.MethodGet, id))
		if refusal != nil {
			return answer{}, refusal
		}
		edit(current.body)
		c.body = current.body.encode()
		return s.route(c)
	}))
	return err
}

// Failer is the part of testing.TB that an Editor needs.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Editor seeds and edits the cloud as one actor, and fails the test when ARM
// refuses. Its methods that make an object return the object's ID.
type Editor struct {
	server *Server
	t      Failer
	actor  journal.Actor
}

// As returns an editor for actor.
func (s *Server) As(t Failer, actor journal.Actor) Editor { return Editor{s, t, actor} }

func (e Editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatalf("ARM refused the %s: %v", e.actor, err)
	}
}

// Put creates or replaces an object, in Location unless doc says otherwise.
func (e Editor) Put(id string, doc Doc) string {
	e.t.Helper()
	doc.fill(Doc{"location": Location})
	_, err := e.server.Do(e.actor, http.MethodPut, id, doc)
	e.must(err)
	return id
}

// Edit changes an object; see Server.Update.
func (e Editor) Edit(id string, edit func(Doc)) {
	e.t.Helper()
	e.must(e.server.Update(e.actor, id, edit))
}

// Add appends children to a collection of an object.
func (e Editor) Add(id string, collection Collection, children ...Doc) {
	e.t.Helper()
	e.Edit(id, func(doc Doc) { doc.Add(collection, children...) })
}

// Delete removes an object.
func (e Editor) Delete(id string) {
	e.t.Helper()
	_, err := e.server.Do(e.actor, http.MethodDelete, id, nil)
	e.must(err)
}

// Group makes a resource group.
func (e Editor) Group(name string) string {
	e.t.Helper()
	return e.Put(GroupID(name), Doc{})
}

func standard() Doc { return Doc{"sku": Doc{"name": "Standard"}} }

// PublicIP makes a Standard, static IPv4 address. Tags are given as name, value, ...
func (e Editor) PublicIP(group, name string, tags ...string) string {
	e.t.Helper()
	return e.Put(ID(group, PublicIPAddresses, name), publicIP("IPv4", tags))
}

// PublicIPv6 is PublicIP for IPv6.
func (e Editor) PublicIPv6(group, name string, tags ...string) string {
	e.t.Helper()
	return e.Put(ID(group, PublicIPAddresses, name), publicIP("IPv6", tags))
}

func publicIP(version string, tags []string) Doc {
	doc := standard().Set(publicMethodPath, "Static").Set(publicVersionPath, version)
	for i := 0; i < len(tags); i += 2 {
		doc.SetTag(tags[i], tags[i+1])
	}
	return doc
}

// SetTag sets one tag and returns d.
func (d Doc) SetTag(name, value string) Doc {
	d.fill(Doc{"tags": Doc{}})
	d.At("tags")[name] = value
	return d
}

// Address is the address of a public IP or of a private frontend, by its ID.
func (s *Server) Address(id string) string {
	doc := s.Get(id)
	return doc.Text(ipAddressPath) + doc.Text(addressPath)
}

// Prefix makes an IPv4 public IP prefix of four addresses.
func (e Editor) Prefix(group, name string) string {
	e.t.Helper()
	return e.Put(ID(group, PublicIPPrefixes, name), standard().Set(prefixLengthPath, 30))
}

// Network makes a virtual network of the given subnets; see Subnet.
func (e Editor) Network(group, name string, subnets ...Doc) string {
	e.t.Helper()
	space := []string{"10.0.0.0/8", "fd00::/8"}
	return e.Put(ID(group, VirtualNetworks, name), Doc{}.Set("properties.addressSpace.addressPrefixes", space).Add(Subnets, subnets...))
}

// LoadBalancer makes a Standard load balancer with the given frontends.
func (e Editor) LoadBalancer(group, name string, frontends ...Doc) string {
	e.t.Helper()
	return e.Put(ID(group, LoadBalancers, name), standard().Add(Frontends, frontends...))
}

// Interface makes a network interface. An empty address is a Dynamic one.
func (e Editor) Interface(group, name, subnetID string, addresses ...string) string {
	e.t.Helper()
	return e.Put(ID(group, NetworkInterfaces, name), withIPConfigurations(subnetID, addresses...))
}

func withIPConfigurations(subnetID string, addresses ...string) Doc {
	doc := Doc{}
	for i, address := range addresses {
		doc.Add(IPConfigurations, PrivateFrontend(fmt.Sprint("ipconfig", i+1), subnetID, address))
	}
	return doc
}

// PrivateEndpoint makes one, with the interface that holds its address.
func (e Editor) PrivateEndpoint(group, name, subnetID, address string) string {
	e.t.Helper()
	id := ID(group, PrivateEndpoints, name)
	nic := e.Put(ID(group, NetworkInterfaces, name+".nic."+uuid.NewString()),
		withIPConfigurations(subnetID, address).Set("properties.privateEndpoint", Ref(id)))
	return e.Put(id, Doc{}.Set(subnetPath, Ref(subnetID)).Set("properties.networkInterfaces", []any{Ref(nic)}))
}

// PrivateLinkService makes one on a frontend, with a Dynamic address in the subnet.
func (e Editor) PrivateLinkService(group, name, frontendID, subnetID string) string {
	e.t.Helper()
	primary := PrivateFrontend("ipconfig1", subnetID, "").Set("properties.primary", true).Set(versionPath, "IPv4")
	return e.Put(ID(group, PrivateLinkServices, name), Doc{}.Add(IPConfigurations, primary).Set(linkedFrontendsPath, []any{Ref(frontendID)}))
}

// CrossRegionLoadBalancer makes a global load balancer whose pool holds a regional frontend.
func (e Editor) CrossRegionLoadBalancer(group, name, frontendID string) string {
	e.t.Helper()
	pool := Pool("regions").Set(membersPath, []any{Doc{"name": "region"}.Set(memberFrontendPath, Ref(frontendID))})
	return e.Put(ID(group, LoadBalancers, name), standard().Set("sku.tier", "Global").Add(Pools, pool))
}
