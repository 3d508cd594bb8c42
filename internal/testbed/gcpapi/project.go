package gcpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// The one project, and its regions.
const (
	Project     = "acme"
	Region      = "europe-west1"
	OtherRegion = "us-east1"
)

// Zones returns the zones of a region.
func Zones(region string) []string { return []string{region + "-b", region + "-c", region + "-d"} }

func placeExists(place string) bool {
	kind, name, _ := strings.Cut(place, "/")
	switch kind {
	case "regions":
		return name == Region || name == OtherRegion
	case "zones":
		return slices.Contains(slices.Concat(Zones(Region), Zones(OtherRegion)), name)
	default:
		return place == "global"
	}
}

var validName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

// project is all that exists, with Google's rules for changing it.
type project struct {
	objects map[ID]Object
	serial  uint64
}

// sorted returns the objects of a collection by ID. The empty collection stands for all.
func (p *project) sorted(collection string) []Object {
	var found []Object
	for _, id := range slices.Sorted(maps.Keys(p.objects)) {
		if collection == "" || id.Collection() == collection {
			found = append(found, p.objects[id])
		}
	}
	return found
}

// shown adds what the API derives from other objects.
func (p *project) shown(o Object) Object {
	o.Size = len(o.members)
	if o.ID().Collection() != Addresses {
		return o
	}
	o.Status = "RESERVED"
	for _, rule := range p.holdersOf(o, Rules) {
		o.Status, o.Users = "IN_USE", append(slices.Clip(o.Users), rule.SelfLink)
	}
	return o
}

func (p *project) insert(id ID, o Object) *Error {
	if !validName.MatchString(o.Name) {
		return invalid("Invalid value for field 'resource.name': '%s'.", o.Name)
	}
	if _, exists := p.objects[id]; exists {
		return &Error{Status: http.StatusConflict, Reason: "alreadyExists", Message: fmt.Sprintf("The resource '%s' already exists", id)}
	}
	p.serial++
	o.Kind, o.Number, o.SelfLink = kindOf(id.Collection()), p.serial, id.Link()
	o.Created = cmp.Or(o.Created, time.Now().Format(time.RFC3339))
	switch place := ID("projects/" + Project + "/" + id.Place()).Link(); {
	case strings.HasPrefix(id.Place(), "regions/"):
		o.Region = place
	case strings.HasPrefix(id.Place(), "zones/"):
		o.Zone = place
	}
	if err := p.resolve(&o); err != nil {
		return err
	}
	if err := p.complete(&o); err != nil {
		return err
	}
	p.store(o)
	return nil
}

// complete applies the rules and the defaults of the object's own collection.
func (p *project) complete(o *Object) *Error {
	switch o.ID().Collection() {
	case Addresses:
		return p.reserve(o)
	case Rules:
		return p.forward(o)
	case EndpointGroups:
		o.EndpointType = cmp.Or(o.EndpointType, "GCE_VM_IP_PORT")
		subnet, given := p.objects[IDOf(o.Subnetwork)]
		inRegion := strings.HasPrefix(IDOf(o.Zone).Name(), IDOf(subnet.Region).Name())
		if o.Network == "" || given && (subnet.Network != o.Network || !inRegion) {
			return invalid("Invalid value for field 'resource.subnetwork': '%s'. It must be in the group's network and region.", o.Subnetwork)
		}
	}
	return nil
}

// resolve gives each reference the API's spelling, and refuses one that leads nowhere.
func (p *project) resolve(o *Object) *Error {
	for _, link := range o.links() {
		id := IDOf(*link)
		if _, exists := p.objects[id]; !exists {
			return notFound(id)
		}
		*link = id.Link()
	}
	o.Instances = slices.Clone(o.Instances)
	for i, link := range o.Instances {
		o.Instances[i] = IDOf(link).Link()
	}
	return nil
}

func (p *project) store(o Object) {
	if slices.Contains([]string{Rules, BackendServices, InstanceGroups, Subnetworks}, o.ID().Collection()) {
		p.serial++
		o.Fingerprint = fmt.Sprintf("%012d", p.serial) // It is valid base64.
	}
	p.objects[o.ID()] = o
}

// update is a PUT, or with merge a PATCH.
func (p *project) update(id ID, body []byte, merge bool) *Error {
	old, exists := p.objects[id]
	if !exists {
		return notFound(id)
	}
	var o Object
	if merge {
		o = old
	}
	if err := json.Unmarshal(body, &o); err != nil {
		return invalid("Invalid JSON: %v", err)
	}
	switch {
	case id.Collection() == Addresses || id.Collection() == EndpointGroups || o.IP != old.IP:
		return invalid("The resource '%s' cannot be changed in this way.", id)
	case o.Fingerprint != "" && o.Fingerprint != old.Fingerprint:
		return &Error{Status: http.StatusPreconditionFailed, Reason: "conditionNotMet", Message: "Invalid fingerprint."}
	}
	o.Kind, o.Number, o.Name, o.SelfLink, o.Created, o.Region, o.Zone = old.Kind, old.Number, old.Name, old.SelfLink, old.Created, old.Region, old.Zone
	if err := p.resolve(&o); err != nil {
		return err
	}
	p.store(o)
	return nil
}

// remove lets an Address go while a rule has its IP, as Google does. The IP then stays only as long as the rule.
func (p *project) remove(id ID) *Error {
	if _, exists := p.objects[id]; !exists {
		return notFound(id)
	}
	for _, user := range p.objects {
		if slices.Contains(user.Uses(), id) {
			return inUse(id, user.ID())
		}
	}
	delete(p.objects, id)
	for _, group := range p.objects {
		if id.Collection() == Instances && len(group.members) > 0 {
			group.members = slices.DeleteFunc(slices.Clone(group.members), func(m member) bool { return IDOf(m.Instance).Name() == id.Name() })
			p.objects[group.ID()] = group
		}
	}
	return nil
}

// KeyOf returns the journal's key of an object.
func KeyOf(id ID) journal.Key {
	return journal.Key{Object: string(id), Kind: id.Collection(), Name: id.Name()}
}

// entries describes one object for the journal, if it exists.
func (p *project) entries(id ID) journal.Entries {
	o, exists := p.objects[id]
	if !exists {
		return nil
	}
	o.Fingerprint = ""
	value, _ := json.Marshal(o) // It was decoded from JSON.
	entry := journal.Entry{Value: string(value) + strconv.Itoa(len(o.members)), Lasting: o.AddressType == external}
	for _, used := range o.Uses() {
		entry.Needs = append(entry.Needs, KeyOf(used))
	}
	return journal.Entries{KeyOf(id): entry}
}
