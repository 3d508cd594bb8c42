package api

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Subnet reads a subnet.
func (c *Client) Subnet(ctx context.Context, id armid.ID, freshness snapshot.Freshness) (*model.Subnet, error) {
	return c.snapshots.subnet.Get(ctx, id, freshness)
}

func (c *Client) readSubnet(ctx context.Context, id armid.ID) (*model.Subnet, error) {
	answer, err := get[armnetwork.Subnet](ctx, c, c.url(id.String())+"&$expand=ipConfigurations")
	if failure, answered := errors.AsType[*Error](err); answered && failure.Refused() {
		// The list of holders only spares requests: without it, each address is checked by itself.
		answer, err = get[armnetwork.Subnet](ctx, c, c.url(id.String()))
	}
	if err != nil {
		return nil, err
	}
	properties := model.Value(answer.Properties)
	found := &model.Subnet{ID: id, Holders: map[netip.Addr]string{}}
	for _, text := range append([]*string{properties.AddressPrefix}, properties.AddressPrefixes...) {
		if prefix, err := address.ParseRange(model.Value(text)); err == nil {
			found.Ranges = append(found.Ranges, address.NewSubnet(prefix))
		}
	}
	for _, delegation := range properties.Delegations {
		found.DelegatedTo = model.Value(model.Value(model.Value(delegation).Properties).ServiceName)
	}
	for _, configuration := range properties.IPConfigurations {
		if ip, err := address.Parse(model.Value(model.Value(model.Value(configuration).Properties).PrivateIPAddress)); err == nil {
			found.Holders[ip] = model.Value(configuration.ID)
		}
	}
	// These take addresses without showing them here.
	unlisted := len(properties.ApplicationGatewayIPConfigurations) + len(properties.IPConfigurationProfiles) + len(properties.PrivateEndpoints) +
		len(properties.ResourceNavigationLinks) + len(properties.ServiceAssociationLinks)
	found.Complete = unlisted == 0 && len(found.Holders) == len(properties.IPConfigurations)
	return found, nil
}

// InUse asks Azure whether anything in a virtual network has an address. The answer reserves nothing.
func (c *Client) InUse(ctx context.Context, network armid.ID, ip netip.Addr) (bool, error) {
	target := c.url(network.String()+"/CheckIPAddressAvailability") + "&ipAddress=" + url.QueryEscape(ip.String())
	answer, err := get[armnetwork.IPAddressAvailabilityResult](ctx, c, target)
	if err == nil && answer.Available == nil {
		err = failedRead(target, errBadAnswer)
	}
	return !model.Value(answer.Available), err
}

// Taken is InUse for a new frontend in a subnet. Where Azure will not give an answer, the write has the last word.
func (c *Client) Taken(ctx context.Context, in armid.ID, ip netip.Addr) (bool, error) {
	taken, err := c.InUse(ctx, in.Parent(), ip)
	if _, mayPass := transient(err); err != nil && mayPass {
		return false, err
	}
	return taken && err == nil, nil
}

// NameHolder names what has a private address, looking through a private endpoint's interface.
func (c *Client) NameHolder(ctx context.Context, holder string) string {
	if holder == "" {
		return "a resource that Azure does not name"
	}
	if id := armid.Reference(&holder); strings.EqualFold(id.Type, "networkInterfaces") {
		nic, _ := get[armnetwork.Interface](ctx, c, c.url(id.Parent().String())) // Without it, the interface is named.
		if endpoint := armid.Reference(model.Value(model.Value(nic.Properties).PrivateEndpoint).ID); !endpoint.IsZero() {
			return fmt.Sprintf("private endpoint %q in resource group %q", endpoint.Name, endpoint.Group.Name)
		}
	}
	return edit.DescribeHolder(holder)
}
