package azure

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// addAddresses judges the public IPs, given the frontends that go and that stay.
func (h *Holdings) addAddresses(found *ownership.Leftovers) {
	going, wanted := map[string]bool{}, map[string]bool{}
	for _, orphan := range found.Orphans {
		going[strings.ToLower(orphan.ID)] = true
	}
	for _, spared := range found.Spared {
		wanted[strings.ToLower(spared.ID)] = spared.Wanted
	}
	proof, askers := h.addressProof(), indexAskers(h.Census)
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
		if _, spared := judgeAddress(ip, h.sweep, askers, going[holder]); spared != nil {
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
	return func(ip *PublicIP) error {
		if view := h.View(ip.HeldBy().Parent()); view != nil {
			return view.Doubt
		}
		cluster, _, _ := ip.MadeByController()
		cluster = strings.ToLower(cluster)
		if _, judged := doubts[cluster]; !judged {
			doubts[cluster] = cmp.Or(h.namesakeDoubt(cluster), h.nameDoubt(cluster))
		}
		return doubts[cluster]
	}
}

// namesakeDoubt looks for a second cluster of that name. On AKS all have the same,
// and a Service can have its address made in any group.
func (h *Holdings) namesakeDoubt(cluster string) error {
	for _, view := range h.Views {
		if lb := view.LoadBalancer; view.Doubt != nil && lb.ClusterName() == cluster && lb.UsedByController() {
			return view.Doubt
		}
	}
	for ip, presence := range h.allocatedBy(cluster) {
		_, forService := service.CloudNamePrefix(ip.HeldBy().ChildName)
		if forService && presence != service.Present && h.View(ip.HeldBy().Parent()) == nil {
			return fmt.Errorf("another cluster called %q may keep addresses in the group: %s is on a load balancer in resource group %q",
				cluster, ip, ip.HeldBy().Group.Name)
		}
	}
	return nil
}

// nameDoubt returns why the configured cluster may not be the one of that name. Nodes
// in the group show that the cluster lives there, but not what it is called.
func (h *Holdings) nameDoubt(cluster string) error {
	for ip, presence := range h.allocatedBy(cluster) {
		if view := h.View(ip.HeldBy().Parent()); view != nil && presence == service.Present {
			return view.Doubt
		}
	}
	doubt := h.clusterDoubt(cluster)
	named := func(lb *LoadBalancer) bool { return lb.ClusterName() == cluster }
	if doubt != nil || h.assumed || strings.EqualFold(cluster, cmp.Or(h.Scope.Cluster, defaultClusterName)) || slices.ContainsFunc(h.group, named) {
		return doubt
	}
	return fmt.Errorf("nothing shows that the configured cluster is called %q; if it is, set cluster_name", cluster)
}

// allocatedBy yields the addresses that are named after a cluster, each with the presence of its Service.
func (h *Holdings) allocatedBy(cluster string) iter.Seq2[*PublicIP, service.Presence] {
	return func(yield func(*PublicIP, service.Presence) bool) {
		for _, ip := range h.allocated() {
			named, cloudName, _ := ip.MadeByController()
			if _, presence := h.Census.LookupCloudName(cloudName); strings.EqualFold(named, cluster) && !yield(ip, presence) {
				return
			}
		}
	}
}

// judgeAddress returns the deletion of an address whose Service is proved gone,
// or why it stays. Its tags claim nothing: they may name a living namesake.
func judgeAddress(ip *PublicIP, sweep ownership.Sweep, askers askers, holderGoes bool) (*write, *ownership.Spared) {
	made := ip.made()
	// Whoever ignored the frontend meant the address too, even once the two have parted.
	_, cloudName, _ := ip.MadeByController()
	if spared, ignored := sweep.Ignores(made, wholeEntry(ownership.Made{Kind: ownership.Frontend, Name: cloudName, Addresses: made.Addresses})); ignored {
		return nil, &spared
	}
	entry := wholeEntry(made)
	entry.Abandoned = true
	for _, name := range askers.of(ip) {
		entry.Claims = append(entry.Claims, ownership.Claim{Holder: "Service " + name.String(), Service: name})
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

// askers are the Services by the addresses, and the public IP names in lower case,
// that they ask for or show. A deleted address cannot be had back, so even a
// Service that the controller does not serve at the moment counts.
type askers map[string][]service.Name

func indexAskers(census service.Census) askers {
	index := askers{}
	for _, svc := range census.Services() {
		for _, text := range slices.Concat(address.Strings(RequestedAddresses(svc)), address.Strings(svc.Addresses), RequestedPublicIPNames(svc)) {
			text = strings.ToLower(text)
			index[text] = append(index[text], svc.Name)
		}
	}
	return index
}

func (index askers) of(ip *PublicIP) []service.Name {
	names := slices.Concat(index[ip.IP.String()], index[strings.ToLower(ip.ID.Name)])
	slices.SortFunc(names, service.Name.Compare)
	return slices.Compact(names)
}

// HolderPhrase names what uses the address, as it reads in a sentence.
func (p *PublicIP) HolderPhrase() string {
	if holder := p.HeldBy(); holder.Is(FrontendType) {
		return fmt.Sprintf("frontend %q of load balancer %q", holder.ChildName, holder.Name)
	}
	return strconv.Quote(p.Holder)
}
