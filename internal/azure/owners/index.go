package owners

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// noRuleSuffix ends the annotations under which a Service's port gets no rule.
const noRuleSuffix = "_no_lb_rule"

// Index says where each address and each Service is, among many load balancers.
type Index struct {
	LoadBalancers []*model.LoadBalancer
	PublicIPs     model.PublicIPs

	frontends map[netip.Addr]Found
	// serving is by the cloud name of the Services that have rules on the frontends.
	serving   map[string][]Found
	byAddress map[netip.Addr]*model.PublicIP
	byName    map[string]*model.PublicIP
}

// NewIndex takes time in proportion to what it is given.
func NewIndex(views []*View, ips model.PublicIPs) *Index {
	x := &Index{
		PublicIPs: ips, frontends: map[netip.Addr]Found{}, serving: map[string][]Found{},
		byAddress: map[netip.Addr]*model.PublicIP{}, byName: map[string]*model.PublicIP{},
	}
	for _, ip := range ips {
		x.byAddress[ip.IP], x.byName[strings.ToLower(ip.ID.Name)] = ip, ip
	}
	for _, view := range views {
		x.LoadBalancers = append(x.LoadBalancers, view.LoadBalancer)
		for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
			found := Found{View: view, Frontend: frontend}
			x.frontends[found.IP()] = found
			for _, user := range view.Users(frontend) {
				if user.CloudName != "" && !slices.Contains(x.serving[user.CloudName], found) {
					x.serving[user.CloudName] = append(x.serving[user.CloudName], found)
				}
			}
		}
	}
	return x
}

// LoadBalancer returns the load balancer with that ID, or nil.
func (x *Index) LoadBalancer(id armid.ID) *model.LoadBalancer {
	return model.First(x.LoadBalancers, func(lb *model.LoadBalancer) bool { return lb.ID.Equal(id) })
}

// Frontend returns a frontend that has the address.
func (x *Index) Frontend(addr netip.Addr) (Found, bool) {
	found, exists := x.frontends[addr]
	return found, exists
}

// Serving returns the frontends that have rules of the Service.
func (x *Index) Serving(svc workload.Service) []Found { return x.serving[svc.CloudName()] }

// PublicIP returns the public IP that has the address, or nil.
func (x *Index) PublicIP(addr netip.Addr) *model.PublicIP { return x.byAddress[addr] }

// PublicIPNamed returns a public IP of that name, or nil.
func (x *Index) PublicIPNamed(name string) *model.PublicIP { return x.byName[strings.ToLower(name)] }

// MayServe reports whether an address in the Service's status may be served. The controller repairs nothing on a
// timer, so status can show a dead one for any length of time. A frontend whose address could not be read may have any.
func (x *Index) MayServe(svc workload.Service, addr netip.Addr) bool {
	mayHave := func(found Found) bool { return found.IP() == addr || !found.IP().IsValid() }
	additional, _ := address.ParseList(svc.Annotations[model.AnnotationAdditional]) // A malformed list adds none.
	if slices.ContainsFunc(x.Serving(svc), mayHave) || slices.Contains(additional, addr) {
		return true
	}
	_, onFrontend := x.frontends[addr]
	optsOut := func(key string) bool { return strings.HasSuffix(key, noRuleSuffix) }
	return onFrontend && slices.ContainsFunc(slices.Collect(maps.Keys(svc.Annotations)), optsOut)
}
