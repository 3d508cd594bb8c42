package azure

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Retain says what outlives a Service.
type Retain string

// The values of `retain`.
const (
	RetainNone     Retain = "none"     // the controller's habits apply
	RetainAddress  Retain = "address"  // the controller's ownership tags come off the public IP
	RetainFrontend Retain = "frontend" // and a pin holds the frontend
)

// DefaultRetain returns what is kept when the configuration does not say.
func DefaultRetain(managedByAKS bool) Retain {
	if managedByAKS {
		return RetainAddress
	}
	return RetainFrontend
}

// DefaultPinPort is the UDP port of a pin.
const DefaultPinPort = 65534

// Address is what a frontend stands on: a public IP, a public IP prefix, or a subnet.
type Address struct {
	PublicIP ID
	Prefix   ID

	Subnet  ID
	Private netip.Addr // invalid until chosen
	Family  address.Family
	Zones   []string
}

// IsPrivate reports whether the address is in a subnet.
func (a Address) IsPrivate() bool { return !a.Subnet.IsZero() }

// Keeps reports whether the address would outlive its Service. A private one needs its frontend.
func (a Address) Keeps(retain Retain) bool {
	return retain == RetainFrontend || retain == RetainAddress && !a.IsPrivate()
}

// Same reports whether two frontends of one load balancer would have the same
// address. All its private frontends are in one network, so the IP is enough.
func (a Address) Same(other Address) bool {
	if a.IsPrivate() {
		return other.IsPrivate() && a.Private.IsValid() && a.Private == other.Private
	}
	return !other.IsPrivate() && a.PublicIP.Equal(other.PublicIP) && a.Prefix.Equal(other.Prefix)
}

// Key is equal for addresses that are the Same: a private IP, or a resource's ID in lower case.
func (a Address) Key() string {
	if a.IsPrivate() {
		return a.Private.String()
	}
	return cmp.Or(a.PublicIP, a.Prefix).Key()
}

func (a Address) String() string {
	switch {
	case a.IsPrivate() && a.Private.IsValid():
		return "address " + a.Private.String()
	case a.IsPrivate():
		return "an address of subnet \"" + a.Subnet.ChildName + `"`
	case a.Prefix.IsZero():
		return `public IP "` + a.PublicIP.Name + `"`
	default:
		return `public IP prefix "` + a.Prefix.Name + `"`
	}
}

// Claim is what one resource, or one inline frontend, declares.
type Claim struct {
	Token   Token
	Name    string // for a frontend that Terraform has to create; optional
	Address Address
	Retain  Retain // empty for the load balancer's default
	PinPort int32
	Rules   map[string]Rule

	// Established is set once the claim is in the state. It then holds whichever
	// frontend has its address, whatever that is named.
	Established bool

	// AdoptOnly leaves the making of the frontend to the controller.
	AdoptOnly bool

	// ImportID is the ID by which the resource of an AdoptOnly claim is imported.
	ImportID string

	AllowAKSWrites bool

	// Key is that of an inline frontend, and empty for a resource of its own.
	Key string

	// chosen says that the provider has picked the private address as a free one.
	chosen bool
}

func (c Claim) retain(lb *LoadBalancer) Retain {
	return cmp.Or(c.Retain, DefaultRetain(lb.ManagedByAKS()))
}

// barredByAKS reports whether the claim must leave the document to AKS and the controller.
func (c Claim) barredByAKS(lb *LoadBalancer) bool { return lb.ManagedByAKS() && !c.AllowAKSWrites }

// frontendName returns the name to give the frontend if Terraform creates it.
func (c Claim) frontendName() string {
	if c.Name != "" || !c.Address.IsPrivate() {
		return cmp.Or(c.Name, c.Address.PublicIP.Name, c.Address.Prefix.Name)
	}
	return "ip-" + strings.NewReplacer(".", "-", ":", "-").Replace(c.Address.Private.StringExpanded())
}

func (c Claim) nameKey() ownership.Key {
	return ownership.FoldedKey(ownership.Frontend, c.frontendName())
}

// at returns the path of one of the claim's arguments. What an inline frontend
// or a Service's frontend has no argument for falls on the frontend or the Service.
func (c Claim) at(argument string) refusal.Path {
	switch {
	case c.AdoptOnly && !slices.Contains([]string{"retain", "pin_port"}, argument):
		return refusal.At("service")
	case c.Key == "":
		return refusal.At(argument)
	case argument == "name" || argument == "load_balancer_id":
		return refusal.At("frontends").Key(c.Key)
	default:
		return refusal.At("frontends").Key(c.Key).Attribute(argument)
	}
}

// atAddress returns the path of the argument that gives the address.
func (c Claim) atAddress() refusal.Path {
	switch {
	case c.Address.IsPrivate():
		return c.at("private_ip_address")
	case c.Address.Prefix.IsZero():
		return c.at("public_ip_address_id")
	default:
		return c.at("public_ip_prefix_id")
	}
}
