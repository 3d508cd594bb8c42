package owners

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// View is a load balancer together with all that decisions about it need. Its
// methods are pure.
type View struct {
	LoadBalancer *model.LoadBalancer
	PublicIPs    model.PublicIPs
	Census       workload.Census

	// Proof says which of the load balancer's Services are gone. It proves nothing until the view is examined.
	Proof scope.Proof

	Outside  OutsideClaims
	requests *requests

	once    sync.Once
	entries []ownership.Entry
	index   map[ownership.Key]int

	userQueries atomic.Int32
	usersOnce   sync.Once
	users       map[ownership.Key][]*model.Part
}

// NewView joins what was read. Until it is examined, it shows nothing as abandoned and every frontend as claimed.
func NewView(lb *model.LoadBalancer, ips model.PublicIPs, census workload.Census) *View {
	return &View{LoadBalancer: lb, PublicIPs: ips, Census: census, requests: indexRequests(census)}
}

// NewViews is NewView for several load balancers.
func NewViews(lbs []*model.LoadBalancer, ips model.PublicIPs, census workload.Census) []*View {
	shared := NewView(nil, ips, census)
	views := make([]*View, len(lbs))
	for i, lb := range lbs {
		views[i] = shared.Of(lb)
	}
	return views
}

// Examined returns the view with what a removal needs besides.
func (v *View) Examined(outside OutsideClaims, proof scope.Proof) *View {
	examined := v.Of(v.LoadBalancer)
	examined.Outside, examined.Proof = outside, proof
	return examined
}

// WithProof returns the view with another proof.
func (v *View) WithProof(proof scope.Proof) *View { return v.Examined(v.Outside, proof) }

// Preview returns the view as if nothing outside the load balancer claimed a frontend, unless that has been read. It
// shows what could go at most, and spares a plan the requests of an examination. No write can be built on a guess.
func (v *View) Preview() *View {
	if v.Outside.byFrontend != nil {
		return v
	}
	return v.Examined(OutsideClaims{Presumed: true}, v.Proof)
}

// Of returns the view of another document in the same surroundings.
func (v *View) Of(lb *model.LoadBalancer) *View {
	return &View{LoadBalancer: lb, PublicIPs: v.PublicIPs, Census: v.Census, Proof: v.Proof, Outside: v.Outside, requests: v.requests}
}

// Knowing returns the view with further public IPs, such as those that are about to be attached.
func (v *View) Knowing(ips model.PublicIPs) *View {
	wider := v.Of(v.LoadBalancer)
	wider.PublicIPs = make(model.PublicIPs, len(v.PublicIPs)+len(ips))
	maps.Copy(wider.PublicIPs, v.PublicIPs)
	maps.Copy(wider.PublicIPs, ips)
	return wider
}

// IP returns the address's value, which is invalid for a prefix and for a public IP that could not be read.
func (v *View) IP(at model.Address) netip.Addr { return v.PublicIPs.IP(at) }

// Users returns the rules of every kind that refer to the part. Callers must not modify them.
func (v *View) Users(part *model.Part) []*model.Part {
	// Each step of a draft has a view of its own, and asks it too little to pay for an index.
	const searchesBeforeIndex = 8
	if v.userQueries.Add(1) <= searchesBeforeIndex {
		return slices.DeleteFunc(v.LoadBalancer.AllParts(), func(user *model.Part) bool { return !slices.Contains(user.Uses, part.Key) })
	}
	v.usersOnce.Do(func() {
		v.users = map[ownership.Key][]*model.Part{}
		for _, user := range v.LoadBalancer.AllParts() {
			for _, key := range slices.Compact(slices.Clone(user.Uses)) {
				v.users[key] = append(v.users[key], user)
			}
		}
	})
	return v.users[part.Key]
}

// Services returns the Services seen alive that the frontend or a rule on it is
// named after, or that ask for its address or are served by it.
func (v *View) Services(frontend *model.Part) []workload.Service {
	services := v.requests.of(v.IP(frontend.Address), frontend.Address.PublicIP.Name)
	for _, part := range append([]*model.Part{frontend}, v.Users(frontend)...) {
		if svc, presence := v.Census.LookupCloudName(part.CloudName); presence == workload.Present {
			services = append(services, svc)
		}
	}
	services = slices.DeleteFunc(services, func(svc workload.Service) bool { return !model.Handles(svc) })
	slices.SortFunc(services, func(a, b workload.Service) int { return a.Name.Compare(b.Name) })
	return slices.CompactFunc(services, func(a, b workload.Service) bool { return a.Name == b.Name })
}

// Asked reports whether a Service that the controller serves asks for the address, or shows it.
func (v *View) Asked(ip netip.Addr) bool {
	return slices.ContainsFunc(v.requests.byAddress[ip], model.Handles)
}

// ServiceNames names the frontend's Services, from the public IP's tags where the cluster cannot say.
func (v *View) ServiceNames(frontend *model.Part) []workload.Name {
	var names []workload.Name
	for _, svc := range v.Services(frontend) {
		names = append(names, svc.Name)
	}
	if v.Census.Gap() != nil {
		names = append(names, v.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices()...)
	}
	return workload.Distinct(names)
}

// Abandoned reports whether the controller made the part for a Service that is proved gone.
func (v *View) Abandoned(part *model.Part) bool {
	return part.CloudName != "" && v.Proof.Gone(part.Workload())
}
