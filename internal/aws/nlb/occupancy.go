package nlb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// freeAddressesOffered is how many alternatives a refusal names.
const freeAddressesOffered = 3

// errReleasing is the cause of an error about an address that AWS is taking back
// from a load balancer that no longer has it. It passes with time.
var errReleasing = errors.New("AWS is still releasing it")

// checkFree refuses wanted addresses that anything but the load balancer self holds, or that a workload is waiting for.
func checkFree(ctx context.Context, client *api.Client, p edit.Placement, self model.ARN, request edit.Request, freshness snapshot.Freshness) error {
	var interfaceIDs, subnetIDs []string
	for _, zone := range p.Zones.Sorted() {
		if id := p.Elastic[zone.SubnetID].InterfaceID; id != "" {
			interfaceIDs = append(interfaceIDs, id)
		}
		if zone.PrivateIP.IsValid() || zone.IPv6.IsValid() {
			subnetIDs = append(subnetIDs, zone.SubnetID)
		}
	}
	behindElastic, err := client.DescribeInterfaces(ctx, "network-interface-id", interfaceIDs...)
	if err != nil {
		return err
	}
	inSubnets, err := client.DescribeInterfaces(ctx, "subnet-id", subnetIDs...)
	if err != nil {
		return err
	}
	all, err := client.NetworkLoadBalancers(ctx, freshness)
	if err != nil {
		return err
	}
	found := occupancy{Placement: p, self: self, loadBalancers: all, interfaces: append(behindElastic, inSubnets...)}
	held := found.check()
	if held != nil && !errors.Is(held, errReleasing) || len(p.Zones.Addresses()) == 0 {
		return held
	}
	return cmp.Or(found.checkUnasked(request.Witness.Census(ctx, freshness, workload.KindIngress), request.Desired.LendTo), held)
}

// occupancy is what was read to learn who holds a placement's addresses.
type occupancy struct {
	edit.Placement
	self          model.ARN
	loadBalancers []model.LoadBalancer
	interfaces    []model.Interface
}

// check puts real conflicts before those that pass by themselves.
func (o occupancy) check() error {
	var taken []error
	var releasing error
	for _, zone := range o.Zones.Sorted() {
		for _, addr := range zone.Addresses() {
			switch err := o.checkAddress(zone, addr); {
			case errors.Is(err, errReleasing):
				releasing = err
			case err != nil:
				taken = append(taken, err)
			}
		}
	}
	if len(taken) > 0 {
		return errors.Join(taken...)
	}
	return releasing
}

func (o occupancy) checkAddress(zone model.Zone, addr netip.Addr) error {
	for _, lb := range o.loadBalancers {
		switch holds := lb.Holds(zone, addr); {
		case holds && lb.ARN == o.self:
			return nil
		case holds:
			refused := o.taken(zone, addr, lb.Describe())
			refused.Cure += " " + adviceOn(lb)
			refused.Obstacle = obstacleOf(lb)
			return refused
		}
	}

	elastic := o.Elastic[zone.SubnetID]
	isElastic := addr == zone.PublicIP
	at := slices.IndexFunc(o.interfaces, func(nic model.Interface) bool {
		if isElastic {
			return nic.ID == elastic.InterfaceID
		}
		return nic.SubnetID == zone.SubnetID && nic.Has(addr)
	})
	switch {
	case at >= 0 && o.isLeftOver(o.interfaces[at]):
		return fmt.Errorf("%s was on %s: %w", addr, o.interfaces[at].String(), errReleasing)
	case at >= 0 && o.self != "" && o.interfaces[at].Description == o.self.InterfaceDescription():
		return nil
	case at >= 0:
		return o.taken(zone, addr, o.interfaces[at].String())
	case isElastic && elastic.InstanceID != "":
		return o.taken(zone, addr, "instance "+elastic.InstanceID)
	case isElastic && elastic.Associated:
		return fmt.Errorf("%s was on network interface %s, which is gone: %w", addr, elastic.InterfaceID, errReleasing)
	}
	return nil
}

// isLeftOver says whether the interface has outlived its load balancer, or its zone of one.
func (o occupancy) isLeftOver(nic model.Interface) bool {
	return nic.LoadBalancerName() != "" && !slices.ContainsFunc(o.loadBalancers, func(lb model.LoadBalancer) bool {
		_, mapped := lb.Zones[nic.SubnetID]
		return mapped && lb.ARN.InterfaceDescription() == nic.Description
	})
}

func (o occupancy) taken(zone model.Zone, addr netip.Addr, holder string) *refusal.Error {
	cure := "Free the address, or choose another Elastic IP."
	if addr != zone.PublicIP {
		cure = "Free the address, or choose another one."
		if free := o.freeAddresses(zone, addr); len(free) > 0 {
			cure += fmt.Sprintf(" These addresses are free: %s.", strings.Join(free, ", "))
		}
	}
	return &refusal.Error{
		Summary:  "Address in use",
		Detail:   fmt.Sprintf("%s is used by %s.", addr, holder),
		Unless:   fmt.Sprintf("Unless this run frees %s first, the apply fails. If this run moves the address here, there is nothing to do.", addr),
		Cure:     cure,
		Obstacle: refusal.Obstacle{ID: addr.String()},
		Argument: o.Mappings[zone.SubnetID].ArgumentOf(zone, addr),
		Live:     true,
	}
}

// freeAddresses returns the highest free addresses of the range that holds addr.
func (o occupancy) freeAddresses(zone model.Zone, addr netip.Addr) []string {
	subnet, _ := o.Subnet(zone.SubnetID)
	span, _ := subnet.RangeFor(addr)
	var free []string
	for candidate := range span.Descending() {
		if candidate != addr && !slices.ContainsFunc(o.interfaces, func(nic model.Interface) bool { return nic.Has(candidate) }) {
			free = append(free, candidate.String())
		}
		if len(free) == freeAddressesOffered {
			break
		}
	}
	return free
}
