// Package model describes Compute objects in plain types, and how Google's controllers name and mark them. It is pure.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Collection is a type of Compute object, as its link spells it.
type Collection string

// The collections that the provider reads.
const (
	Addresses          Collection = "addresses"
	BackendServices    Collection = "backendServices"
	EndpointGroups     Collection = "networkEndpointGroups"
	Firewalls          Collection = "firewalls"
	HealthChecks       Collection = "healthChecks"
	HTTPHealthChecks   Collection = "httpHealthChecks"
	InstanceGroups     Collection = "instanceGroups"
	Instances          Collection = "instances"
	Networks           Collection = "networks"
	Rules              Collection = "forwardingRules"
	ServiceAttachments Collection = "serviceAttachments"
	Subnetworks        Collection = "subnetworks"
	TargetPools        Collection = "targetPools"
)

// Region is one region of one project.
type Region struct{ Project, Name string }

func (r Region) String() string { return fmt.Sprintf("region %s of project %s", r.Name, r.Project) }

// Or fills in what r leaves out.
func (r Region) Or(other Region) Region {
	return Region{Project: cmp.Or(r.Project, other.Project), Name: cmp.Or(r.Name, other.Name)}
}

// IsWhole reports whether both the project and the region are known.
func (r Region) IsWhole() bool { return r.Project != "" && r.Name != "" }

// ID returns that of an object in the region.
func (r Region) ID(collection Collection, name string) ID {
	return ID{Region: r, Collection: collection, Name: name}
}

// ID names an object. A global one has no region name, and a zonal one has its zone's region. The zero ID is none.
type ID struct {
	Region     Region
	Zone       string
	Collection Collection
	Name       string
}

// InZone returns the ID of an object in a zone.
func InZone(project, zone string, collection Collection, name string) ID {
	return ID{Region: Region{Project: project, Name: RegionOf(zone)}, Zone: zone, Collection: collection, Name: name}
}

// RegionOf returns the name of a zone's region.
func RegionOf(zone string) string { return zone[:max(strings.LastIndex(zone, "-"), 0)] }

var link = regexp.MustCompile(`(?:^|/)(?:projects/([^/]+)/)?(?:global|regions/([^/]+)|zones/([^/]+))/(\w+)/([^/?#]+)/?$`)

// IDOf reads a link with any host or with none. It returns the zero ID for anything else.
func IDOf(text string) ID {
	match := link.FindStringSubmatch(strings.TrimSpace(text))
	switch {
	case match == nil:
		return ID{}
	case match[3] != "":
		return InZone(match[1], match[3], Collection(match[4]), match[5])
	default:
		return Region{Project: match[1], Name: match[2]}.ID(Collection(match[4]), match[5])
	}
}

// ParseNetwork reads a network's name or link. The project is empty unless the text has it.
func ParseNetwork(text string) (ID, error) {
	return parseReference(text, Networks, "projects/acme/global/networks/main")
}

// ParseSubnetwork reads a subnetwork's name or link. The project and the region are empty unless the text has them.
func ParseSubnetwork(text string) (ID, error) {
	return parseReference(text, Subnetworks, "projects/acme/regions/europe-west1/subnetworks/nodes")
}

func parseReference(text string, collection Collection, example string) (ID, error) {
	id, placed := IDOf(text), true
	if id.IsZero() {
		id = ID{Collection: collection, Name: strings.TrimSpace(text)}
	} else {
		placed = id.Zone == "" && (id.Region.Name == "") == (collection == Networks)
	}
	if !placed || id.Collection != collection || !validName.MatchString(id.Name) {
		return ID{}, fmt.Errorf("%q is neither a name nor an ID such as %s", text, example)
	}
	return id, nil
}

// IsZero reports whether the ID names nothing.
func (id ID) IsZero() bool { return id == ID{} }

// IsGlobal reports whether the object is in no region.
func (id ID) IsGlobal() bool { return id.Region.Name == "" }

// String returns the link from "projects/" on, or nothing for the zero ID.
func (id ID) String() string {
	place := "global"
	switch {
	case id.IsZero():
		return ""
	case id.Zone != "":
		place = "zones/" + id.Zone
	case !id.IsGlobal():
		place = "regions/" + id.Region.Name
	}
	return "projects/" + id.Region.Project + "/" + place + "/" + string(id.Collection) + "/" + id.Name
}

// Compare orders IDs as their texts.
func (id ID) Compare(other ID) int { return cmp.Compare(id.String(), other.String()) }

// MaxNameLength is that of any Compute object.
const MaxNameLength = 63

var (
	validName    = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	validProject = regexp.MustCompile(`^([a-z0-9.-]+:)?[a-z][-a-z0-9]*[a-z0-9]$`)
	validRegion  = regexp.MustCompile(`^[a-z]+(-[a-z]+)+[0-9]+$`)
)

// ParseName reads the name of an object.
func ParseName(text string) (string, error) {
	if !validName.MatchString(text) {
		return "", fmt.Errorf("%q must have 1 to 63 lower-case letters, digits and hyphens. It must start with a letter, and must not end with a hyphen", text)
	}
	return text, nil
}

// The errors of the checks below. Each follows the word "but".
var (
	errProject = errors.New("it must be a project's ID, such as acme-prod, and not its name or number")
	errRegion  = errors.New("it must be a region such as europe-west1, and not a zone")
	errZone    = errors.New("it must be a zone such as europe-west1-b")
)

// CheckProject refuses a number, since the links that the API returns have the ID.
func CheckProject(text string) error { return unless(validProject.MatchString(text), errProject) }

// CheckRegion refuses what cannot be a region's name.
func CheckRegion(text string) error { return unless(validRegion.MatchString(text), errRegion) }

// CheckZone refuses what cannot be a zone's name.
func CheckZone(text string) error {
	return unless(validName.MatchString(text) && validRegion.MatchString(RegionOf(text)), errZone)
}

func unless(valid bool, err error) error {
	if valid {
		return nil
	}
	return err
}
