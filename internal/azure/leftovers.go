package azure

import (
	"fmt"
	"slices"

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
	// Azure is not known to honour If-Match on a DELETE, so do not race a controller that may be about
	// to write. An address in the Service's status does not rule that out: it may be a dead one.
	for _, svc := range v.Census.Services() {
		if Handles(svc) && !svc.Terminating && (svc.Annotations[AnnotationInternal] == "true") == v.LoadBalancer.Internal() {
			return fmt.Sprintf("the controller may be about to put Service %s on it", svc.Name)
		}
	}
	if !sweep.Covers(v.LoadBalancer.ID.String()) {
		return "the plan did not list it"
	}
	return ""
}
