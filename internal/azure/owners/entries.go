package owners

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Entries describes the load balancer for package ownership, with the verdicts
// of the built-in ignore rules. Callers must not modify them.
func (v *View) Entries() []ownership.Entry {
	v.once.Do(func() {
		parts := v.LoadBalancer.AllParts()
		v.entries = slices.Grow(v.LoadBalancer.Entries(), len(parts))
		v.index = make(map[ownership.Key]int, len(parts))
		frontends := map[ownership.Key]*model.Part{}
		for _, part := range parts {
			var entry ownership.Entry
			if part.Key.Kind == ownership.Frontend {
				frontends[part.Key] = part
				entry = v.describeFrontend(part)
			} else {
				entry = v.describeOther(part, frontends[part.Used(ownership.Frontend)])
			}
			v.index[part.Key] = len(v.entries)
			v.entries = append(v.entries, entry)
		}
	})
	return v.entries
}

// Entry returns the entry of one of the load balancer's parts.
func (v *View) Entry(part *model.Part) ownership.Entry {
	return v.Entries()[v.index[part.Key]]
}

// describe gives a part the owner that its name shows. Frontend is the one that it is, or is on.
func (v *View) describe(part, frontend *model.Part) ownership.Entry {
	entry := part.Entry()
	entry.Builtin, _ = model.Reserved(part.Key.Kind, part.Name)
	entry.Abandoned, entry.Pin = v.Abandoned(part), part.Token != "" && part.Key.Kind == ownership.NATRule
	if part.Token != "" {
		entry.Builtin = ownership.Attribution{Owner: ownership.Terraform, Reason: "made by another lbfrontend resource"}
	}
	if svc, presence := v.Census.LookupCloudName(part.CloudName); presence == workload.Present {
		entry.Builtin.Workload = workload.ServiceRef(svc.Name)
	}
	if frontend == nil {
		return entry
	}
	if ip := v.IP(frontend.Address); ip.IsValid() {
		entry.Addresses = []netip.Addr{ip}
	}
	if part.CloudName != "" && v.Census.Gap() != nil && entry.Builtin.Workload.IsZero() {
		if tagged := v.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices(); len(tagged) == 1 {
			entry.Builtin.Workload = workload.ServiceRef(tagged[0])
		}
	}
	return entry
}

func (v *View) describeFrontend(frontend *model.Part) ownership.Entry {
	entry := v.describe(frontend, frontend)
	services := v.Services(frontend)
	entry.Claims = v.claimsOn(frontend, services)
	ip := v.PublicIPs.Get(frontend.Address.PublicIP)
	users := v.Users(frontend)
	switch {
	case entry.Builtin.Owner != "":
	case ip != nil && ip.AKSOutbound(), slices.ContainsFunc(users, func(p *model.Part) bool { return model.IsAKSName(p.Key.Kind, p.Name) }):
		entry.Builtin = ownership.Attribution{Owner: ownership.Platform, Platform: model.PlatformAKS, Reason: "carries the outbound traffic of AKS"}
	case len(services) > 0:
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Workload: workload.ServiceRef(services[0].Name), Reason: "a Service uses or asks for its address"}
	case slices.ContainsFunc(users, func(p *model.Part) bool { return p.CloudName != "" && !v.Abandoned(p) }):
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Reason: "carries a Service's rules"}
	case v.HeldByAResource(frontend):
		entry.Builtin = ownership.Attribution{Owner: ownership.Terraform, Reason: "held by another lbfrontend resource"}
	}
	return entry
}

// HeldByAResource reports whether a pin, a rule or a note shows that an lbfrontend resource declares the frontend.
func (v *View) HeldByAResource(frontend *model.Part) bool {
	marked := slices.ContainsFunc(v.Users(frontend), func(p *model.Part) bool { return p.Token != "" })
	return marked || v.LoadBalancer.Notes(model.Held, frontend.Address)
}

// Obstacle describes a frontend that is in the way. One that a Service uses stays, whatever the run destroys.
func (v *View) Obstacle(frontend *model.Part) refusal.Obstacle {
	return refusal.Obstacle{ID: frontend.Address.Identity(), Ours: v.HeldByAResource(frontend) && len(v.Services(frontend)) == 0}
}

func (v *View) addressUnread(frontend *model.Part) bool {
	id := frontend.Address.PublicIP
	return !id.IsZero() && v.PublicIPs.Get(id) == nil && v.LoadBalancer.Exists()
}

func (v *View) describeOther(part, frontend *model.Part) ownership.Entry {
	entry := v.describe(part, frontend)
	if len(part.Members) > 0 {
		entry.Claims = []ownership.Claim{{Holder: "its members"}}
	}
	if entry.Builtin.Owner != "" {
		return entry
	}
	owner, local := v.requests.byPoolName[strings.TrimSuffix(part.Key.ID, model.IPv6Suffix)]
	switch kind := part.Key.Kind; {
	case kind == ownership.Probe && part.Key.ID == model.SharedProbeName:
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Reason: "the controller's shared health probe"}
	case kind == ownership.Pool && v.LoadBalancer.IsClusterPool(part):
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Reason: "the pool of the cluster's nodes"}
	case kind == ownership.Pool && local:
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Workload: workload.ServiceRef(owner), Reason: "the pool of a Service with local traffic policy"}
	}
	return entry
}

// Scope returns a frontend, the rules on it and their probes.
func (v *View) Scope(frontend *model.Part) []*model.Part {
	scope := append([]*model.Part{frontend}, v.Users(frontend)...)
	for _, user := range v.Users(frontend) {
		if probe := v.LoadBalancer.Part(user.Used(ownership.Probe)); probe != nil && !slices.Contains(scope, probe) {
			scope = append(scope, probe)
		}
	}
	return scope
}

// RemovalCandidates returns those of the entries that `unmanaged = "remove"` may
// take. NAT and outbound rules never are: they claim their frontend. Nor is a
// rule on a frontend that is ignored, since that frontend is of no use without it, or
// on one whose address could not be read and so may be.
func (v *View) RemovalCandidates(entries []ownership.Entry, intent ownership.Intent) ownership.Set {
	candidates := ownership.Set{}
	for _, entry := range entries {
		switch entry.Key.Kind {
		case ownership.Frontend, ownership.Probe, ownership.Pool, ownership.Tag:
			candidates[entry.Key] = true
		case ownership.Rule:
			candidates[entry.Key] = !slices.ContainsFunc(entry.Uses, func(key ownership.Key) bool {
				i, found := v.index[key]
				return found && key.Kind == ownership.Frontend &&
					(ignoredAndUndeclared(v.entries[i], intent) || v.addressUnread(v.LoadBalancer.Part(key)))
			})
		default:
		}
	}
	return candidates
}

func ignoredAndUndeclared(entry ownership.Entry, intent ownership.Intent) bool {
	_, ignored := intent.Ignore.Match(entry)
	return ignored && intent.Attribute(entry).Owner != ownership.Terraform
}

// Whole describes the load balancer as one entry, with all that is deleted along with it.
func (v *View) Whole() ownership.Entry { return v.whole(true) }

// WholeButNodes is Whole without the machines of scale sets in the cluster's pool, for a caller that handles those itself.
func (v *View) WholeButNodes() ownership.Entry { return v.whole(false) }

func (v *View) whole(withNodes bool) ownership.Entry {
	lb := v.LoadBalancer
	whole := ownership.Entry{Key: ownership.FoldedKey(ownership.LoadBalancer, lb.ID.Name), Name: lb.ID.Name, Parts: lb.Entries()}
	for _, part := range lb.AllParts() {
		if part.IsNote() {
			continue // Only its frontend can keep the load balancer.
		}
		entry := v.Entry(part)
		// The controller has finished with a Service that is now of another type.
		if svc, presence := v.Census.Service(part.Workload()); presence == workload.Present && !model.Handles(svc) {
			entry.Abandoned = true
		}
		if part.Key.Kind == ownership.Pool {
			entry.Claims = nil // Each member is judged as an entry of its own.
			whole.Parts = append(whole.Parts, memberEntries(lb, part, withNodes)...)
		}
		whole.Parts = append(whole.Parts, entry)
	}
	return whole
}

// memberEntries leaves out the addresses in the controller's pools. The controller never takes its last Nodes out again.
func memberEntries(lb *model.LoadBalancer, pool *model.Part, withNodes bool) []ownership.Entry {
	var entries []ownership.Entry
	for _, member := range pool.Members {
		isNode := member.InScaleSet() && lb.IsClusterPool(pool)
		if member.ID == "" && lb.IsControllersPool(pool) || isNode && !withNodes {
			continue
		}
		name := fmt.Sprintf("%s in pool %s", member, pool.Name)
		entry := ownership.Entry{Key: ownership.FoldedKey(ownership.NetworkInterface, name), Name: name}
		if member.InScaleSet() {
			entry.Claims = []ownership.Claim{{Holder: "its scale set (take the pool out of the scale set first)"}}
		}
		entries = append(entries, entry)
	}
	return entries
}
