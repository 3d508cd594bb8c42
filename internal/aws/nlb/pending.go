package nlb

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// errAsked is the cause of a refusal to take an address that a Service is waiting for.
var errAsked = errors.New("a workload asks for it")

// checkUnasked refuses free addresses that a Service without a load balancer asks
// for: taking them would leave it pending. Those that self has already do not count.
func (o occupancy) checkUnasked(census workload.Census, loan *model.Loan) error {
	var own model.LoadBalancer
	if at := slices.IndexFunc(o.loadBalancers, func(lb model.LoadBalancer) bool { return lb.ARN == o.self }); at >= 0 {
		own = o.loadBalancers[at]
	}
	for _, svc := range census.Services() {
		if !awaitsLoadBalancer(svc, o.loadBalancers) || svc.Name == own.Origin().Service || loan != nil && svc.Name == loan.Service {
			continue
		}
		for _, zone := range o.Zones.Sorted() {
			if addr, asks := AskedOf(svc, zone); asks && !own.Holds(zone, addr) {
				return asked(workload.ServiceRef(svc.Name), addr, o.Mappings[zone.SubnetID].ArgumentOf(zone, addr))
			}
		}
	}
	return o.checkIngresses(census, own)
}

// checkIngresses does the same for an Ingress that asks for a Network Load Balancer in front of its own.
func (o occupancy) checkIngresses(census workload.Census, own model.LoadBalancer) error {
	for _, ingress := range census.Objects(workload.KindIngress) {
		served := slices.ContainsFunc(o.loadBalancers, func(lb model.LoadBalancer) bool { return find.Serves(lb, ingress.Hostnames) })
		if served || ingress.Terminating || ingress.Ref == own.Workload() {
			continue
		}
		for _, zone := range o.Zones.Sorted() {
			asks := slices.Contains(model.ParseList(ingress.Annotations[model.IngressAnnotationAllocations]), zone.AllocationID)
			if asks && !own.Holds(zone, zone.PublicIP) {
				return asked(ingress.Ref, zone.PublicIP, o.Mappings[zone.SubnetID].ElasticArgument())
			}
		}
	}
	return nil
}

// awaitsLoadBalancer is false for a Service that is served, since its controller ignores the addresses that it asks for now.
func awaitsLoadBalancer(svc workload.Service, all []model.LoadBalancer) bool {
	return svc.Type == workload.LoadBalancer && !svc.Terminating &&
		!slices.ContainsFunc(all, func(lb model.LoadBalancer) bool { return find.Serves(lb, svc.Hostnames) })
}

// AskedOf returns an address of the zone that the Service's annotations ask for.
// A private address counts only beside its subnet, since VPCs may overlap.
func AskedOf(svc workload.Service, zone model.Zone) (netip.Addr, bool) {
	if slices.Contains(model.ListAnnotation(svc, model.AnnotationAllocations), zone.AllocationID) {
		return zone.PublicIP, true
	}
	texts := model.ListAnnotation(svc, model.AnnotationIPv6)
	if slices.Contains(model.ListAnnotation(svc, model.AnnotationSubnets), zone.SubnetID) {
		texts = append(texts, model.ListAnnotation(svc, model.AnnotationPrivateIPs)...)
	}
	for _, text := range texts {
		if addr, err := address.Parse(text); err == nil && (addr == zone.PrivateIP || addr == zone.IPv6) {
			return addr, true
		}
	}
	return netip.Addr{}, false
}

func asked(by workload.Ref, addr netip.Addr, at refusal.Path) error {
	return &refusal.Error{
		Summary: "Address in use",
		Detail: fmt.Sprintf("%s asks for %s in its annotations. Its controller has not made its load balancer yet. "+
			"A create waits a short time for that load balancer, and adopts it if it has the declared subnets and addresses.", by, addr),
		Unless: "Unless this run adopts that load balancer, or first removes the address from those annotations, the apply fails.",
		Cure: fmt.Sprintf("If the load balancer does not come, read the events of %s. "+
			"To keep the address for Terraform, remove it from the annotations.", by),
		Argument: at,
		Live:     true,
		Cause:    errAsked,
	}
}
