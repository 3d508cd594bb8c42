package model

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Interface is a network interface.
type Interface struct {
	ID        armid.ID
	Addresses []netip.Addr
	// Machine is the ARM ID, in lower case, of the virtual machine that it is attached to, if any.
	Machine string
	// PrivateLink says that it belongs to a private endpoint or a private link service, and so to no machine.
	PrivateLink bool
}

// ParseInterface reads a network interface as Azure gives it.
func ParseInterface(raw json.RawMessage) (Interface, error) {
	var nic armnetwork.Interface
	if err := json.Unmarshal(raw, &nic); err != nil {
		return Interface{}, err
	}
	properties := Value(nic.Properties)
	parsed := Interface{
		ID: armid.Reference(nic.ID), Machine: strings.ToLower(Value(Value(properties.VirtualMachine).ID)),
		PrivateLink: properties.PrivateEndpoint != nil || properties.PrivateLinkService != nil,
	}
	for _, configuration := range properties.IPConfigurations {
		if ip, err := address.Parse(Value(Value(Value(configuration).Properties).PrivateIPAddress)); err == nil {
			parsed.Addresses = append(parsed.Addresses, ip)
		}
	}
	return parsed, nil
}

// Entry describes the interface for ignore rules.
func (i Interface) Entry() ownership.Entry {
	return ownership.Entry{Key: ownership.FoldedKey(ownership.NetworkInterface, i.ID.Name), Name: i.ID.Name, Addresses: i.Addresses}
}

// Is reports whether the pool member is this interface.
func (i Interface) Is(member Member) bool {
	return slices.Contains(i.Addresses, member.IP) || armid.Reference(&member.ID).Parent().Equal(i.ID)
}
