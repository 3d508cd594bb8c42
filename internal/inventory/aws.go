package inventory

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	awsLoadBalancerType    = "lbfrontend_aws_load_balancer"
	awsServiceFrontendType = "lbfrontend_aws_service_frontend"
)

// AWS takes the inventory of a VPC, less other clusters' load balancers. An
// import knows only the provider's ignore rules, so those are given apart too.
func AWS(h *aws.Holdings, ignore, providers ownership.IgnoreRules) Inventory {
	var inv Inventory
	unwanted := inv.reportLeftovers(h.Leftovers())
	if h.Proof.Holds() {
		inv.Doubts = nil // The only one left is that other clusters share the VPC.
	}
	bound, namesakes := map[aws.ARN][]workload.Name{}, map[aws.Origin]int{}
	for _, group := range h.TargetGroups {
		for _, arn := range group.LoadBalancers {
			if name := group.BoundService(); !name.IsZero() {
				bound[arn] = append(bound[arn], name)
			}
		}
	}
	for _, lb := range h.LoadBalancers {
		namesakes[aws.Origin{Cluster: lb.Origin().Cluster, Service: lb.Origin().Service}]++
	}
	for _, lb := range h.LoadBalancers {
		origin := lb.Origin()
		if origin.Cluster != "" && origin.Cluster != h.Scope.Cluster {
			continue
		}
		frontend := awsFrontend(h, lb, bound[lb.ARN], ignore)
		frontend.Orphaned = unwanted[strings.ToLower(lb.ID())]
		if frontend.Orphaned {
			frontend.Services = nil
		}
		if lb.IsNetwork() {
			frontend.Import = awsImport(lb, namesakes[aws.Origin{Cluster: origin.Cluster, Service: origin.Service}] == 1, providers)
		}
		inv.Frontends = append(inv.Frontends, frontend)
		if !frontend.ignored {
			inv.reportLoadBalancer(lb, frontend)
		}
	}
	if h.Proof.Holds() {
		inv.reportAWSServices(h, unwanted)
	}
	return inv.sorted()
}

func awsFrontend(h *aws.Holdings, lb aws.LoadBalancer, bound []workload.Name, ignore ownership.IgnoreRules) Frontend {
	entry := h.Entry(lb)
	frontend := Frontend{Name: lb.Name, ID: lb.ID(), LoadBalancer: lb.Name, Addresses: entry.Addresses, Hostname: lb.DNSName}
	frontend.attribute(entry, ignore)
	if !frontend.ignored {
		entry.Key.Kind = ownership.Frontend
		frontend.attribute(entry, ignore)
	}
	frontend.Services = workload.Distinct(append(slices.Clone(bound), entry.Builtin.Workload.Service()))
	return frontend
}

// awsImport follows the Service where AWS chose the addresses, and otherwise declares them.
func awsImport(lb aws.LoadBalancer, sole bool, ignore ownership.IgnoreRules) Import {
	origin := lb.Origin()
	if sole && origin.Cluster != "" && !origin.Service.IsZero() && len(lb.FixedAddresses()) == 0 && !lb.Tags.Marked() {
		return Import{ResourceType: awsServiceFrontendType, ID: origin.Cluster + "/" + origin.Service.String()}.
			with("cluster_name", origin.Cluster).with("service", origin.Service.String())
	}
	spec := lb.Declaration(ignore)
	declared := Import{ResourceType: awsLoadBalancerType, ID: string(lb.ARN)}.with("name", spec.Name).with("scheme", string(spec.Scheme))
	if spec.AddressType != aws.IPv4 {
		declared = declared.with("ip_address_type", string(spec.AddressType))
	}
	mappings := map[string]cty.Value{}
	for id, zone := range lb.Zones {
		fields := map[string]string{}
		for name, addr := range map[string]netip.Addr{"public_ip": zone.PublicIP, "private_ipv4_address": zone.PrivateIP, "ipv6_address": zone.IPv6} {
			if addr.IsValid() && (name != "private_ipv4_address" || lb.Scheme == aws.Internal) {
				fields[name] = addr.String()
			}
		}
		mappings[id] = stringMap(fields)
	}
	declared.Arguments = append(declared.Arguments, Argument{"subnet_mappings", cty.ObjectVal(mappings)})
	if len(spec.SecurityGroups) > 0 {
		declared.Arguments = append(declared.Arguments, Argument{"security_groups", stringList(spec.SecurityGroups)})
	}
	if len(spec.Tags) > 0 {
		declared.Arguments = append(declared.Arguments, Argument{"tags", stringMap(spec.Tags)})
	}
	if loan := spec.LendTo; loan != nil {
		declared.Arguments = append(declared.Arguments, Argument{"lend_to", stringMap(map[string]string{"cluster_name": loan.Cluster, "service": loan.Service.String()})})
	}
	return declared
}

func stringMap(texts map[string]string) cty.Value {
	values := make(map[string]cty.Value, len(texts))
	for key, text := range texts {
		values[key] = cty.StringVal(text)
	}
	return cty.ObjectVal(values)
}

func (inv *Inventory) reportLoadBalancer(lb aws.LoadBalancer, frontend Frontend) {
	fixed := lb.FixedAddresses()
	switch name := lb.Origin().Service; {
	case frontend.Orphaned && len(fixed) > 0:
		inv.report(StuckAddress, lb.Name,
			fmt.Sprintf("Load balancer %q holds %s for a Service that no longer exists, so nothing else can have them.", lb.Name, address.Phrase(lb.Zones.Addresses())),
			"Apply an lbfrontend_orphan_sweep, which deletes the load balancer and leaves its Elastic IPs.")
	case !frontend.Orphaned && !name.IsZero() && frontend.Owner == ownership.Controller && len(fixed) == 0:
		inv.report(Unprotected, name.String(),
			fmt.Sprintf("AWS chose the addresses of load balancer %q. They and its DNS name are lost with the Service.", lb.Name),
			"Put the Service on an lbfrontend_aws_load_balancer with lbfrontend_aws_binding, or give it Elastic IPs with lbfrontend_service_annotations.")
	}
}

func (inv *Inventory) reportAWSServices(h *aws.Holdings, unwanted map[string]bool) {
	byHostname, holders := map[string]aws.LoadBalancer{}, map[string]aws.LoadBalancer{}
	for _, lb := range h.LoadBalancers {
		byHostname[strings.ToLower(lb.DNSName)] = lb
		for _, fixed := range lb.FixedAddresses() {
			holders[fixed] = lb
		}
	}
	for _, svc := range h.Census.Services() {
		if svc.Type != workload.LoadBalancer || svc.Terminating {
			continue
		}
		var own aws.LoadBalancer
		for _, hostname := range svc.Hostnames {
			if lb, exists := byHostname[strings.ToLower(hostname)]; exists {
				own = lb
			} else if strings.Contains(hostname, ".elb.") && strings.Contains(hostname, ".amazonaws.com") {
				inv.report(DeadAddress, svc.Name.String(),
					fmt.Sprintf("The Service's status shows %q, but no load balancer in %s has that name.", hostname, h.Scope.VPCID),
					"Change any annotation of the Service to make its controller build a new load balancer, and update what points to the old name.")
			}
		}
		inv.reportAWSRequests(svc, own, holders, unwanted)
	}
}

// reportAWSRequests compares what the Service asks for with its own load balancer, which is zero if it has none.
func (inv *Inventory) reportAWSRequests(svc workload.Service, own aws.LoadBalancer, holders map[string]aws.LoadBalancer, unwanted map[string]bool) {
	var missing []string
	for _, requested := range aws.RequestedAddresses(svc) {
		holder, held := holders[requested]
		// Status trails a new load balancer by minutes.
		awaited := own.ID() == "" && holder.Origin().Service == svc.Name && !unwanted[strings.ToLower(holder.ID())]
		switch {
		case !held:
			missing = append(missing, requested)
		case holder.ID() != own.ID() && !awaited:
			cure := "Free the address there, or ask for another."
			if unwanted[strings.ToLower(holder.ID())] {
				cure = sweepCure
			}
			inv.report(AddressConflict, svc.Name.String(), fmt.Sprintf("The Service asks for %s, but %s has it.", requested, holder.Describe()), cure)
		}
	}
	switch {
	case len(missing) == 0:
	case own.ID() == "":
		inv.report(AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for %q and has no load balancer.", missing),
			"The Service's warning events give AWS's answer.")
	default:
		inv.report(AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for %q, which its load balancer %q does not have.", missing, own.Name),
			"The controllers read addresses only when they create a load balancer. Import it as lbfrontend_aws_load_balancer, which changes them in place, or re-create the Service.")
	}
}
