package armid

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// ResourceType is a type of Microsoft.Network resource, with its child type if it is a child.
type ResourceType struct {
	Parent, Child string
	Noun          string
}

// The resource types that the provider refers to.
var (
	LoadBalancerType = ResourceType{Parent: "loadBalancers", Noun: "load balancer"}
	FrontendType     = ResourceType{Parent: "loadBalancers", Child: "frontendIPConfigurations", Noun: "frontend"}
	PoolType         = ResourceType{Parent: "loadBalancers", Child: "backendAddressPools", Noun: "backend pool"}
	ProbeType        = ResourceType{Parent: "loadBalancers", Child: "probes", Noun: "probe"}
	PublicIPType     = ResourceType{Parent: "publicIPAddresses", Noun: "public IP address"}
	PrefixType       = ResourceType{Parent: "publicIPPrefixes", Noun: "public IP prefix"}
	SubnetType       = ResourceType{Parent: "virtualNetworks", Child: "subnets", Noun: "subnet"}
	PrivateLinkType  = ResourceType{Parent: "privateLinkServices", Noun: "private link service"}
)

var (
	networkID = regexp.MustCompile(`(?i)^/?subscriptions/([\w-]+)/resourceGroups/([^/]+)/providers/Microsoft\.Network/(\w+)/([^/]+)(?:/(\w+)/([^/]+))?(/.*)?$`)
	groupName = regexp.MustCompile(`^[-\pL\p{Nd}_.()]{0,89}[-\pL\p{Nd}_()]$`)
	ChildName = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,78}\w)?$`)
	portalID  = regexp.MustCompile(`(?i)^https://[^/]+/(?:.*?/)??(subscriptions/[^?#]*)`)
)

// Group identifies a resource group.
type Group struct {
	Subscription string
	Name         string
}

// ParseGroupName reads a resource group's name.
func ParseGroupName(text string) (string, error) {
	name := strings.TrimSpace(text)
	if !groupName.MatchString(name) {
		return "", fmt.Errorf("%q is not a resource group name. Use 1 to 90 letters, digits, hyphens, underscores, parentheses and dots. "+
			"Do not end with a dot", text)
	}
	return name, nil
}

// ParseName reads the name of a load balancer or of one of its parts.
func ParseName(text string) (string, error) {
	name := strings.TrimSpace(text)
	if !ChildName.MatchString(name) {
		return "", fmt.Errorf("%q is not a name that Azure accepts. Use 1 to 80 letters, digits, underscores, hyphens and dots. "+
			"Start with a letter or digit. Do not end with a hyphen or dot", text)
	}
	return name, nil
}

// Equal ignores letter case, as Azure does.
func (g Group) Equal(other Group) bool {
	return strings.EqualFold(g.Subscription, other.Subscription) && strings.EqualFold(g.Name, other.Name)
}

// ID returns the ID of a top-level resource in the group.
func (g Group) ID(kind ResourceType, name string) ID {
	return ID{Group: g, Type: kind.Parent, Name: name}
}

func (g Group) String() string {
	return "/subscriptions/" + g.Subscription + "/resourceGroups/" + g.Name
}

// Collection returns the path that lists the group's resources of one type.
func (g Group) Collection(resourceType string) string {
	return g.String() + "/providers/Microsoft.Network/" + resourceType
}

// ID identifies a Microsoft.Network resource, or a child of one. The zero ID is none.
type ID struct {
	Group     Group
	Type      string
	Name      string
	ChildType string
	ChildName string
}

// ParseID reads the ID of a resource of this type as people paste it: in any
// letter case, with spaces or a trailing slash, or as a portal or API URL.
func (t ResourceType) ParseID(text string) (ID, error) {
	cleaned, fromURL := strings.TrimRight(strings.TrimSpace(text), "/"), false
	if unescaped, err := url.PathUnescape(cleaned); err == nil {
		if match := portalID.FindStringSubmatch(unescaped); match != nil {
			cleaned, fromURL = strings.ReplaceAll(match[1], "//", "/"), true
		}
	}
	id, rest := splitID(cleaned)
	if fromURL {
		// What follows the ID in a portal URL names a page.
		rest = ""
		if t.Child == "" {
			id = id.Parent()
		}
	}
	if !id.Is(t) || rest != "" || !id.valid() {
		return ID{}, fmt.Errorf("%q is not the ID of a %s. Such an ID has the form %s", text, t.Noun, t.template())
	}
	id.Type, id.ChildType = t.Parent, t.Child
	return id, nil
}

func (t ResourceType) template() string {
	id := Group{Subscription: "<subscription>", Name: "<group>"}.ID(t, "<name>")
	if t.Child != "" {
		id = id.Child(t, "<name>")
	}
	return id.String()
}

// Reference reads an ID that Azure sent. Anything else gives the zero ID.
func Reference(text *string) ID {
	if text == nil {
		return ID{}
	}
	id, _ := splitID(*text)
	return id
}

func splitID(text string) (id ID, rest string) {
	match := networkID.FindStringSubmatch(text)
	if match == nil {
		return ID{}, ""
	}
	return ID{
		Group: Group{Subscription: match[1], Name: match[2]},
		Type:  match[3], Name: match[4], ChildType: match[5], ChildName: match[6],
	}, match[7]
}

func (id ID) valid() bool {
	return groupName.MatchString(id.Group.Name) && ChildName.MatchString(id.Name) &&
		(id.ChildType == "" || ChildName.MatchString(id.ChildName))
}

// IsZero reports whether id identifies nothing.
func (id ID) IsZero() bool { return id == ID{} }

// Is reports whether id is of the type given.
func (id ID) Is(t ResourceType) bool {
	return strings.EqualFold(id.Type, t.Parent) && strings.EqualFold(id.ChildType, t.Child)
}

// Equal ignores letter case, as Azure does.
func (id ID) Equal(other ID) bool {
	return strings.EqualFold(id.Name, other.Name) && strings.EqualFold(id.ChildName, other.ChildName) &&
		id.Is(ResourceType{Parent: other.Type, Child: other.ChildType}) && id.Group.Equal(other.Group)
}

// Key is the same for IDs that are Equal.
func (id ID) Key() string { return strings.ToLower(id.String()) }

// Parent returns the top-level resource that id is, or is a child of.
func (id ID) Parent() ID { return ID{Group: id.Group, Type: id.Type, Name: id.Name} }

// Child returns the ID of a child of id.
func (id ID) Child(kind ResourceType, name string) ID {
	id.ChildType, id.ChildName = kind.Child, name
	return id
}

// String returns the ARM ID, or nothing for the zero ID.
func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	text := id.Group.Collection(id.Type) + "/" + id.Name
	if id.ChildType != "" {
		text += "/" + id.ChildType + "/" + id.ChildName
	}
	return text
}
