package sweep

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// partThing describes a frontend, rule or probe that is named after a Service. Tagged comes from taggedServices.
func partThing(view *owners.View, part *model.Part, tagged map[string]workload.Name) scope.Thing {
	lb, entry := view.LoadBalancer, view.Entry(part)
	ref := workload.CloudRef(part.CloudName, cmp.Or(entry.Builtin.Workload.Name, tagged[part.CloudName]))
	thing := scope.Thing{
		Made: scope.Made{
			Kind: part.Key.Kind, Name: part.Name, ID: lb.PartID(part).String(), Parent: lb.ID.Name,
			Addresses: entry.Addresses, Workload: ref, For: ref.String(),
		},
		Entry:   entry,
		Related: []ownership.Entry{madeLoadBalancer(lb).Entry()},
		Wanted:  edit.HolderOf(view, part) != "" || part.Key.Kind == ownership.Probe,
	}
	// An ignored frontend is of no use without its rules.
	if frontend := lb.Part(part.Used(ownership.Frontend)); frontend != nil {
		thing.Related = append(thing.Related, view.Entry(frontend))
	}
	return thing
}

func madeLoadBalancer(lb *model.LoadBalancer) scope.Made {
	return scope.Made{Kind: ownership.LoadBalancer, Name: lb.ID.Name, ID: lb.ID.String(), For: "the cluster's Services", Secondary: true}
}

// loadBalancerThing describes a load balancer whose every frontend is an orphan, which its controller would have deleted.
func loadBalancerThing(view *owners.View) scope.Thing {
	made := madeLoadBalancer(view.LoadBalancer)
	thing := scope.Thing{Made: made, Entry: made.Entry(), FollowsOrphan: true}
	thing.Entry.Parts = view.Whole().Parts
	// Azure is not known to honour If-Match on a DELETE, so do not race a controller that may be about
	// to write. An address in the Service's status does not rule that out: it may be a dead one.
	for _, svc := range view.Census.Services() {
		if model.Handles(svc) && !svc.Terminating && model.WantsInternal(svc) == view.LoadBalancer.Internal() {
			thing.Obstacles = []string{fmt.Sprintf("The controller may soon put Service %s on it.", svc.Name)}
			break
		}
	}
	return thing
}

// madeAddress describes an address that the controller allocated.
func madeAddress(ip *model.PublicIP) scope.Made {
	_, cloudName, _ := ip.MadeByController()
	made := scope.Made{Kind: ownership.PublicIP, Name: ip.ID.Name, ID: ip.ID.String(), Workload: workload.CloudRef(cloudName, workload.Name{})}
	if ip.IP.IsValid() {
		made.Addresses = []netip.Addr{ip.IP}
	}
	if tagged := ip.TaggedServices(); len(tagged) == 1 {
		made.Workload.Name = tagged[0]
	}
	made.For = made.Workload.String()
	return made
}

// addressThing describes such an address with the Services' claims on it. Its tags claim nothing: they may name
// a new Service of the same name. HolderGoes says that the frontend which holds it is removed first.
func addressThing(ip *model.PublicIP, claims []ownership.Claim, holderGoes bool) scope.Thing {
	made := madeAddress(ip)
	// Whoever ignored the frontend meant the address too, even after the frontend is gone.
	frontend := scope.Made{Kind: ownership.Frontend, Name: made.Workload.CloudName, Addresses: made.Addresses}
	thing := scope.Thing{Made: made, Entry: made.Entry(), Related: []ownership.Entry{frontend.Entry()}}
	thing.Entry.Claims = claims
	if ip.Holder != "" && !holderGoes {
		thing.Entry.Claims = append(thing.Entry.Claims, ownership.Claim{Holder: ip.HolderPhrase()})
	}
	return thing
}

// taggedServices gives, by cloud name, the Services that only a public IP's tags still name.
func taggedServices(ips model.PublicIPs) map[string]workload.Name {
	names := map[string]workload.Name{}
	for _, ip := range ips {
		if _, cloudName, made := ip.MadeByController(); made && len(ip.TaggedServices()) == 1 {
			names[cloudName] = ip.TaggedServices()[0]
		}
	}
	return names
}
