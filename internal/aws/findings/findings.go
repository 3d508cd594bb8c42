package findings

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	awsLoadBalancerType    = "lbfrontend_aws_load_balancer"
	awsServiceFrontendType = "lbfrontend_aws_service_frontend"
)

// Of takes the inventory of a VPC, less other clusters' load balancers. An
// import knows only the provider's ignore rules, so those are given apart too.
func Of(picture *sweep.Picture, ignore, providers ownership.IgnoreRules) inventory.Inventory {
	var inv inventory.Inventory
	unwanted := inv.ReportLeftovers(picture.Leftovers())
	bound, matches := map[model.ARN][]workload.Name{}, map[find.Query]int{}
	for _, group := range picture.TargetGroups {
		for _, arn := range group.LoadBalancers {
			if name := group.BoundService(); !name.IsZero() {
				bound[arn] = append(bound[arn], name)
			}
		}
	}
	for _, lb := range picture.LoadBalancers {
		matches[find.QueryOf(lb)]++
	}
	for _, lb := range picture.LoadBalancers {
		origin := lb.Origin()
		if origin.Cluster != "" && origin.Cluster != picture.Scope.Cluster {
			continue
		}
		frontend := frontendOf(picture, lb, bound[lb.ARN], ignore)
		frontend.Orphaned = unwanted[strings.ToLower(lb.ID())]
		if frontend.Orphaned {
			frontend.Services, frontend.Routers = nil, nil
		}
		frontend.Import = importOf(lb, matches[find.QueryOf(lb)] == 1, providers)
		frontend.Import.Advice = bindingAdvice(bound[lb.ARN])
		inv.Frontends = append(inv.Frontends, frontend)
		if !frontend.Ignored {
			reportLoadBalancer(&inv, lb, frontend)
		}
	}
	if picture.Proof.Holds() {
		reportServices(&inv, picture, unwanted)
	}
	return inv.Sorted()
}

func frontendOf(picture *sweep.Picture, lb model.LoadBalancer, bound []workload.Name, ignore ownership.IgnoreRules) inventory.Frontend {
	entry := picture.Entry(lb)
	frontend := inventory.Frontend{Name: lb.Name, ID: lb.ID(), LoadBalancer: lb.Name, Addresses: entry.Addresses, Hostname: lb.DNSName}
	frontend.Attribute(entry, ignore)
	if !frontend.Ignored {
		entry.Key.Kind = ownership.Frontend
		frontend.Attribute(entry, ignore)
	}
	frontend.Marked = lb.Tags.Marked()
	frontend.Services = workload.Distinct(append(slices.Clone(bound), entry.Builtin.Workload.Service()))
	frontend.AddRouter(entry.Builtin.Workload)
	svc, _ := picture.Census.Service(lb.Workload())
	frontend.AddGatewayOf(svc)
	return frontend
}

// importOf follows the workload where AWS chose the addresses, and otherwise declares them.
func importOf(lb model.LoadBalancer, sole bool, ignore ownership.IgnoreRules) inventory.Import {
	query := find.QueryOf(lb)
	findable := sole && query.Cluster != "" && !query.Workload.Name.IsZero() && lb.Type != model.TypeClassic
	if findable && (!lb.IsNetwork() || len(lb.FixedAddresses()) == 0 && !lb.Tags.Marked()) {
		following := inventory.Import{ResourceType: awsServiceFrontendType, ID: query.ID()}.
			With("cluster_name", query.Cluster).With(query.Workload.Kind.Argument(), query.Workload.Name.String())
		if query.FrontendNLB {
			return following.WithValue("frontend_nlb", cty.True)
		}
		return following
	}
	if !lb.IsNetwork() {
		return inventory.Import{}
	}
	spec := edit.DeclarationOf(lb, ignore)
	declared := inventory.Import{ResourceType: awsLoadBalancerType, ID: string(lb.ARN)}.With("name", spec.Name).With("scheme", string(spec.Scheme))
	if spec.AddressType != model.IPv4 {
		declared = declared.With("ip_address_type", string(spec.AddressType))
	}
	mappings := map[string]cty.Value{}
	for id, zone := range lb.Zones {
		fields := map[string]string{}
		for name, addr := range map[string]netip.Addr{"public_ip": zone.PublicIP, "private_ipv4_address": zone.PrivateIP, "ipv6_address": zone.IPv6} {
			if addr.IsValid() && (name != "private_ipv4_address" || lb.Scheme == model.Internal) {
				fields[name] = addr.String()
			}
		}
		mappings[id] = inventory.StringMap(fields)
	}
	declared = declared.WithValue("subnet_mappings", cty.ObjectVal(mappings))
	if len(spec.SecurityGroups) > 0 {
		declared = declared.WithValue("security_groups", inventory.StringList(spec.SecurityGroups))
	}
	if len(spec.Tags) > 0 {
		declared = declared.WithValue("tags", inventory.StringMap(spec.Tags))
	}
	if loan := spec.LendTo; loan != nil {
		declared = declared.WithValue("lend_to", inventory.StringMap(map[string]string{"cluster_name": loan.Cluster, "service": loan.Service.String()}))
	}
	return declared
}

// bindingAdvice names the bindings, which are resources of their own. The inventory does not read their listeners.
func bindingAdvice(bound []workload.Name) []string {
	var advice []string
	for _, name := range workload.Distinct(slices.Clone(bound)) {
		advice = append(advice, fmt.Sprintf("Service %s is bound to this load balancer. Import each lbfrontend_aws_binding too, with the ID <load balancer ARN>:<port>.", name))
	}
	return advice
}

func reportLoadBalancer(inv *inventory.Inventory, lb model.LoadBalancer, frontend inventory.Frontend) {
	fixed := lb.FixedAddresses()
	switch name := lb.Origin().Service; {
	case frontend.Orphaned && len(fixed) > 0:
		inv.Report(inventory.StuckAddress, lb.Name,
			fmt.Sprintf("The %s of load balancer %q is gone, but the load balancer still has %s. Nothing else can use these addresses.", lb.Origin().Workload, lb.Name, address.Phrase(lb.Zones.Addresses())),
			"Apply an lbfrontend_orphan_sweep to delete the load balancer. Its Elastic IPs stay.")
	case !frontend.Orphaned && !name.IsZero() && frontend.Owner == ownership.Controller && len(fixed) == 0:
		inv.Report(inventory.Unprotected, name.String(),
			fmt.Sprintf("AWS chose the addresses of load balancer %q. If you delete the Service, you lose these addresses and the DNS name.", lb.Name),
			"Put the Service on an lbfrontend_aws_load_balancer, with an lbfrontend_aws_binding. Or give the Service Elastic IPs, with lbfrontend_service_annotations.")
	}
}

func reportServices(inv *inventory.Inventory, picture *sweep.Picture, unwanted map[string]bool) {
	byHostname, holders := map[string]model.LoadBalancer{}, map[string]model.LoadBalancer{}
	for _, lb := range picture.LoadBalancers {
		byHostname[strings.ToLower(lb.DNSName)] = lb
		for _, fixed := range lb.FixedAddresses() {
			holders[fixed] = lb
		}
	}
	for _, svc := range picture.Census.Services() {
		if svc.Type != workload.LoadBalancer || svc.Terminating {
			continue
		}
		var own model.LoadBalancer
		for _, hostname := range svc.Hostnames {
			if lb, exists := byHostname[strings.ToLower(hostname)]; exists {
				own = lb
			} else if model.IsLoadBalancerHost(hostname) {
				inv.Report(inventory.DeadAddress, svc.Name.String(),
					fmt.Sprintf("The Service's status shows %q, but no load balancer in %s has that DNS name.", hostname, picture.Scope.VPCID),
					"Change any annotation of the Service. Its controller then makes a new load balancer. Update the DNS records that point to the old name.")
			}
		}
		reportRequests(inv, svc, own, holders, unwanted)
	}
}

// reportRequests compares what the Service asks for with its own load balancer, which is zero if it has none.
func reportRequests(inv *inventory.Inventory, svc workload.Service, own model.LoadBalancer, holders map[string]model.LoadBalancer, unwanted map[string]bool) {
	var missing []string
	for _, requested := range model.RequestedAddresses(svc) {
		holder, held := holders[requested]
		// Status trails a new load balancer by minutes.
		awaited := own.ID() == "" && holder.Origin().Service == svc.Name && !unwanted[strings.ToLower(holder.ID())]
		switch {
		case !held:
			missing = append(missing, requested)
		case holder.ID() != own.ID() && !awaited:
			cure := inventory.TakenAddressCure
			if unwanted[strings.ToLower(holder.ID())] {
				cure = inventory.SweepCure
			}
			inv.Report(inventory.AddressConflict, svc.Name.String(), fmt.Sprintf("The Service asks for %s, but %s uses that address.", requested, holder.Describe()), cure)
		}
	}
	switch {
	case len(missing) == 0:
	case own.ID() == "":
		inv.Report(inventory.AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for %q, but it has no load balancer.", missing),
			"Read AWS's answer in the Service's events, with kubectl describe service.")
	default:
		inv.Report(inventory.AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for %q, but its load balancer %q has other addresses.", missing, own.Name),
			"A controller sets addresses only when it creates a load balancer. To change them in place, import it as an lbfrontend_aws_load_balancer. "+
				"Or delete the Service and create it again.")
	}
}
