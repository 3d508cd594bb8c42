package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
)

// PublicIP is a public IP address resource's document.
type PublicIP struct {
	ID       armid.ID
	Location string
	SKU      string
	// Prefix is the public IP prefix that the address comes from, if any.
	Prefix armid.ID

	// IP is invalid for a dynamic address that is not in use.
	IP netip.Addr

	// DNSLabel is the first part of its name in Azure's DNS, if it has one.
	DNSLabel string

	// Holder is the ARM ID of the frontend, network interface or NAT gateway that uses it, if any.
	Holder string

	Document
}

// ParsePublicIP reads a public IP as Azure gives it.
func ParsePublicIP(raw json.RawMessage) (*PublicIP, error) {
	doc, err := parseDocument(raw)
	var properties armnetwork.PublicIPAddressPropertiesFormat
	if err == nil {
		err = json.Unmarshal(encode(doc.properties), &properties)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a public IP address: %w", err)
	}
	ip, _ := address.Parse(Value(properties.IPAddress))
	return &PublicIP{
		ID: doc.resourceID(), Location: doc.text("location"), SKU: doc.sku(), Prefix: armid.Reference(Value(properties.PublicIPPrefix).ID), IP: ip, Document: doc,
		DNSLabel: Value(Value(properties.DNSSettings).DomainNameLabel),
		Holder:   cmp.Or(Value(Value(properties.IPConfiguration).ID), Value(Value(properties.NatGateway).ID)),
	}, nil
}

// HeldBy returns the ID of the network resource, or the child of one, that uses the address.
func (p *PublicIP) HeldBy() armid.ID { return armid.Reference(&p.Holder) }

func (p *PublicIP) String() string {
	if !p.IP.IsValid() {
		return fmt.Sprintf("public IP %q", p.ID.Name)
	}
	return fmt.Sprintf("public IP %q (%s)", p.ID.Name, p.IP)
}

// PublicIPs are public IP addresses by the Key of their ID.
type PublicIPs map[string]*PublicIP

// Get returns the public IP with that ID, or nil.
func (ips PublicIPs) Get(id armid.ID) *PublicIP {
	if id.IsZero() {
		return nil
	}
	return ips[id.Key()]
}

// NewPublicIPs indexes public IPs by ID.
func NewPublicIPs(listed []*PublicIP) PublicIPs {
	ips := make(PublicIPs, len(listed))
	for _, ip := range listed {
		ips[ip.ID.Key()] = ip
	}
	return ips
}

// IP returns the address's value, which is invalid for a prefix and for a public IP that could not be read.
func (ips PublicIPs) IP(at Address) netip.Addr {
	if ip := ips.Get(at.PublicIP); ip != nil {
		return ip.IP
	}
	return at.Private
}

// onIPv6 reports whether the frontend is known to have an IPv6 address.
func (ips PublicIPs) onIPv6(frontend *Part) bool { return ips.IP(frontend.Address).Is6() }

// HolderPhrase names what uses the address, as it reads in a sentence.
func (p *PublicIP) HolderPhrase() string {
	if holder := p.HeldBy(); holder.Is(armid.FrontendType) {
		return fmt.Sprintf("frontend %q of load balancer %q", holder.ChildName, holder.Name)
	}
	return strconv.Quote(p.Holder)
}
