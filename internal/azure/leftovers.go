package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// sweptKinds are what the controller names after a Service, each before those that it uses.
var sweptKinds = []ownership.Kind{ownership.Rule, ownership.Probe, ownership.Frontend}

// Leftovers returns what the controller made for Services that are gone.
func (h *Holdings) Leftovers() ownership.Leftovers {
	var found ownership.Leftovers
	if gap := h.Census.Gap(); gap != nil {
		found.Doubts = []string{fmt.Sprintf("No Service of %s counts as gone, because the cluster's Services could not be listed: %v.", h.Scope, gap)}
		return found
	}
	tagged := h.PublicIPs.taggedServices()
	for _, view := range h.Views {
		if view.Doubt != nil {
			if slices.ContainsFunc(view.LoadBalancer.AllParts(), h.unaccounted) {
				found.Doubts = append(found.Doubts, fmt.Sprintf("Nothing on load balancer %q counts as an orphan, because %v.", view.LoadBalancer.ID.Name, view.Doubt))
			}
			continue
		}
		judged := view.judgeSweep(h.sweep, tagged)
		found.Orphans, found.Spared = append(found.Orphans, judged.orphans...), append(found.Spared, judged.spared...)
	}
	h.addAddresses(&found)
	return found
}

// unaccounted reports whether the part is named after a Service that the census lacks.
func (h *Holdings) unaccounted(part *Part) bool {
	_, presence := h.Census.LookupCloudName(part.CloudName)
	return part.CloudName != "" && presence != service.Present
}

// sweepVerdict is the fate of the abandoned parts of one load balancer.
type sweepVerdict struct {
	intent ownership.Intent
	going  []ownership.Entry
	// whole says that the load balancer goes too, and its last frontend with it.
	whole bool

	orphans []ownership.Made
	spared  []ownership.Spared
}

func (v *View) judgeSweep(sweep ownership.Sweep, tagged map[string]service.Name) sweepVerdict {
	judged := sweepVerdict{intent: ownership.Intent{Orphans: ownership.Set{}, Ignore: sweep.Ignore}}
	var candidates []*Part
	made := map[ownership.Key]ownership.Made{}
	for _, part := range v.LoadBalancer.Parts(sweptKinds...) {
		if !v.Abandoned(part) || !sweep.Covers(v.LoadBalancer.PartID(part).String()) {
			continue
		}
		made[part.Key] = v.madePart(part, tagged)
		if spared, ignored := sweep.Ignores(made[part.Key], v.shields(part)...); ignored {
			judged.spared = append(judged.spared, spared)
			continue
		}
		candidates, judged.intent.Orphans[part.Key] = append(candidates, part), true
	}
	decision, _ := v.decide(judged.intent)
	judged.going = decision.Remove
	kept := make(map[ownership.Key]ownership.Kept, len(decision.Kept))
	for _, entry := range decision.Kept {
		kept[entry.Key] = entry
	}
	for _, part := range candidates {
		stays, isKept := kept[part.Key]
		spared := sweep.Spare(made[part.Key], stays)
		spared.Wanted = spared.Wanted || v.Holder(part) != "" || part.Key.Kind == ownership.Probe
		if slices.Contains(stays.Holders, lastFrontendClaim) {
			keeper := v.keeper(sweep, judged.intent.Orphans)
			judged.whole, isKept = keeper == "", keeper != ""
			spared.Why = "Azure refuses to remove a load balancer's last frontend, and the load balancer stays because " + keeper
		}
		if isKept {
			judged.spared = append(judged.spared, spared)
		} else {
			judged.orphans = append(judged.orphans, made[part.Key])
		}
	}
	if judged.whole {
		judged.orphans = append(judged.orphans, v.LoadBalancer.made())
	}
	return judged
}

// keeper says why a load balancer whose every frontend is an orphan may not be
// deleted, as its controller would have deleted it, or nothing if it may.
func (v *View) keeper(sweep ownership.Sweep, orphans ownership.Set) string {
	for _, entry := range v.Entries() {
		if entry.Key.Kind == ownership.Field || orphans[entry.Key] {
			continue
		}
		if rule, ignored := sweep.Ignore.Match(entry); ignored {
			return fmt.Sprintf("its %s matches %s", entry, rule)
		}
		if _, named := service.CloudNamePrefix(entry.Name); named || entry.Builtin.Owner != ownership.Controller || !entry.Builtin.Service.IsZero() {
			return fmt.Sprintf("its %s is neither an orphan nor the controller's own", entry)
		}
	}
	for _, pool := range v.LoadBalancer.Parts(ownership.Pool) {
		if slices.ContainsFunc(pool.Members, func(m Member) bool { return m.ID != "" }) {
			return fmt.Sprintf("network interfaces are in its %s", pool)
		}
	}
	// Azure is not known to honour If-Match on a DELETE, so do not race a controller that is about to write.
	for _, svc := range v.Census.Services() {
		if Handles(svc) && !svc.Terminating && len(svc.Addresses) == 0 && (svc.Annotations[AnnotationInternal] == "true") == v.LoadBalancer.Internal() {
			return fmt.Sprintf("Service %s is waiting for a frontend", svc.Name)
		}
	}
	if !sweep.Covers(v.LoadBalancer.ID.String()) {
		return "the plan did not list it"
	}
	return ""
}

// addAddresses judges the public IPs, given the frontends that go and that stay.
func (h *Holdings) addAddresses(found *ownership.Leftovers) {
	going, wanted := map[string]bool{}, map[string]bool{}
	for _, orphan := range found.Orphans {
		going[strings.ToLower(orphan.ID)] = true
	}
	for _, spared := range found.Spared {
		wanted[strings.ToLower(spared.ID)] = spared.Wanted
	}
	proof := h.addressProof()
	for _, ip := range h.allocated() {
		_, cloudName, _ := ip.MadeByController()
		if _, presence := h.Census.LookupCloudName(cloudName); presence != service.Absent || !h.sweep.Covers(ip.ID.String()) {
			continue
		}
		if doubt := proof(ip); doubt != nil {
			if h.View(ip.HeldBy().Parent()) == nil {
				found.Doubts = append(found.Doubts, fmt.Sprintf("The %s does not count as an orphan, because %v.", ip, doubt))
			}
			continue
		}
		holder := strings.ToLower(ip.Holder)
		if _, spared := h.surroundings.judgeAddress(ip, h.sweep, going[holder]); spared != nil {
			spared.Wanted = spared.Wanted || wanted[holder]
			found.Spared = append(found.Spared, *spared)
		} else {
			found.Orphans = append(found.Orphans, ip.made())
		}
	}
}

// addressProof returns View.Doubt for public IPs: that of the load balancer which
// an address is on, or else that of the cluster which it is named after.
func (h *Holdings) addressProof() func(*PublicIP) error {
	doubts := map[string]error{}
	for _, ip := range h.allocated() {
		cluster, cloudName, _ := ip.MadeByController()
		if _, presence := h.Census.LookupCloudName(cloudName); presence == service.Present && h.View(ip.HeldBy().Parent()) != nil {
			doubts[strings.ToLower(cluster)] = nil
		}
	}
	return func(ip *PublicIP) error {
		if view := h.View(ip.HeldBy().Parent()); view != nil {
			return view.Doubt
		}
		cluster, _, _ := ip.MadeByController()
		cluster = strings.ToLower(cluster)
		if _, judged := doubts[cluster]; !judged {
			doubts[cluster] = cmp.Or(h.clusterDoubt(cluster), h.namesakeDoubt(cluster))
		}
		return doubts[cluster]
	}
}

// namesakeDoubt covers a cluster name that no load balancer bears. Nodes in the
// group then show that the cluster lives there, but not what it is called.
func (h *Holdings) namesakeDoubt(cluster string) error {
	named := func(lb *LoadBalancer) bool { return lb.ClusterName() == cluster }
	if h.assumed || strings.EqualFold(cluster, cmp.Or(h.Scope.Cluster, defaultClusterName)) || slices.ContainsFunc(h.group, named) {
		return nil
	}
	return fmt.Errorf("nothing shows that the configured cluster is called %q; if it is, set cluster_name", cluster)
}

// judgeAddress returns the deletion of an address whose Service is proved gone,
// or why it stays. Its tags claim nothing: they may name a living namesake.
func (v *View) judgeAddress(ip *PublicIP, sweep ownership.Sweep, holderGoes bool) (*write, *ownership.Spared) {
	made := ip.made()
	entry := wholeEntry(made)
	entry.Abandoned = true
	for _, svc := range slices.Concat(v.requests.byAddress[ip.IP], v.requests.byPublicIPName[strings.ToLower(ip.ID.Name)]) {
		if claim := (ownership.Claim{Holder: "Service " + svc.Name.String(), Service: svc.Name}); !slices.Contains(entry.Claims, claim) {
			entry.Claims = append(entry.Claims, claim)
		}
	}
	if ip.Holder != "" && !holderGoes {
		entry.Claims = append(entry.Claims, ownership.Claim{Holder: ip.HolderPhrase()})
	}
	deletion := &write{id: ip.ID, etag: ip.etag, before: []ownership.Entry{entry}, intent: ownership.Intent{Orphans: ownership.SetOf(entry.Key), Ignore: sweep.Ignore}}
	if kept := ownership.Decide(deletion.before, deletion.intent).Kept; len(kept) > 0 {
		return nil, new(sweep.Spare(made, kept[0]))
	}
	return deletion, nil
}

// HolderPhrase names what uses the address, as it reads in a sentence.
func (p *PublicIP) HolderPhrase() string {
	if holder := p.HeldBy(); holder.Is(FrontendType) {
		return fmt.Sprintf("frontend %q of load balancer %q", holder.ChildName, holder.Name)
	}
	return strconv.Quote(p.Holder)
}
