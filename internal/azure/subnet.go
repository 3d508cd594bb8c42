package azure

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// subnet is a subnet's ranges and what is known of the addresses in use.
type subnet struct {
	id      ID
	ranges  []address.Subnet
	holders map[netip.Addr]string // the ID of each IP configuration
}

// Subnet reads a subnet.
func (c *Client) Subnet(ctx context.Context, id ID, freshness snapshot.Freshness) (*subnet, error) {
	return c.snapshots.subnet.get(ctx, id, freshness)
}

func (c *Client) readSubnet(ctx context.Context, id ID) (*subnet, error) {
	answer, err := get[armnetwork.Subnet](ctx, c, c.url(id.String())+"&$expand=ipConfigurations")
	if err != nil {
		return nil, err
	}
	properties := value(answer.Properties)
	found := &subnet{id: id, holders: map[netip.Addr]string{}}
	for _, text := range append([]*string{properties.AddressPrefix}, properties.AddressPrefixes...) {
		if prefix, err := address.ParseRange(value(text)); err == nil {
			found.ranges = append(found.ranges, address.NewSubnet(prefix))
		}
	}
	for _, configuration := range properties.IPConfigurations {
		if ip, err := address.Parse(value(value(value(configuration).Properties).PrivateIPAddress)); err == nil {
			found.holders[ip] = value(configuration.ID)
		}
	}
	return found, nil
}

// rangeOf returns the range that holds ip.
func (s *subnet) rangeOf(ip netip.Addr) (address.Subnet, bool) {
	for _, candidate := range s.ranges {
		if candidate.Contains(ip) {
			return candidate, true
		}
	}
	return address.Subnet{}, false
}

func (s *subnet) String() string {
	ranges := make([]string, len(s.ranges))
	for i, r := range s.ranges {
		ranges[i] = r.String()
	}
	return fmt.Sprintf("subnet %q (%s)", s.id.ChildName, strings.Join(ranges, ", "))
}

// taken asks Azure whether an address is in use. The answer reserves nothing,
// and where Azure will not give one the write has the last word.
func (c *Client) taken(ctx context.Context, in ID, ip netip.Addr) (bool, error) {
	target := c.url(in.Parent().String()+"/CheckIPAddressAvailability") + "&ipAddress=" + url.QueryEscape(ip.String())
	answer, err := get[armnetwork.IPAddressAvailabilityResult](ctx, c, target)
	if _, mayPass := passing(err); err != nil && mayPass {
		return false, err
	}
	return answer.Available != nil && !*answer.Available, nil
}

// nameHolder names what has a private address, looking through a private endpoint's interface.
func (c *Client) nameHolder(ctx context.Context, holder string) string {
	if holder == "" {
		return "something that the subnet does not list"
	}
	if id := reference(&holder); strings.EqualFold(id.Type, "networkInterfaces") {
		nic, _ := get[armnetwork.Interface](ctx, c, c.url(id.Parent().String())) // Without it, the interface is named.
		if endpoint := reference(value(value(nic.Properties).PrivateEndpoint).ID); !endpoint.IsZero() {
			return fmt.Sprintf("private endpoint %q in resource group %q", endpoint.Name, endpoint.Group.Name)
		}
	}
	return describeHolder(holder)
}
