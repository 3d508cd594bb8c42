package assignment

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// heldError marks a refusal that ends when another Service leaves the address.
type heldError struct {
	holder  *cluster.Live
	leaving bool // the holder is being deleted, or has asked for another address
}

func (heldError) Error() string { return "another Service has the address" }

// checkFree refuses the addresses that another Service keeps this one from, as far as Services can be listed.
func checkFree(ctx context.Context, from dialect.Sources, d dialect.Dialect, svc *cluster.Live, sharingKey string, addresses []netip.Addr, leaving []workload.Name) error {
	others, err := from.Cluster.Visible(ctx, svc.Name.Namespace, from.Freshness)
	if err != nil {
		return err
	}
	question := "Whether another Service has the address"
	if len(others) > 0 {
		question = "Whether a Service in another namespace has the address"
	}
	gap := from.Cluster.Census(ctx, snapshot.Shared).Gap() // of the list that was just read
	if err := from.Notes.SkipIfForbidden(gap, question, "list on services in all namespaces"); err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(other *cluster.Live) bool { return slices.Contains(leaving, other.Name) })
	for _, addr := range addresses {
		if err := checkHolders(d, svc, sharingKey, addr, others); err != nil {
			return err
		}
	}
	return nil
}

// claim is one Service's hold on an address.
type claim struct {
	sentence string // who has the address, and how
	obstacle string // why the address cannot be shared, apart from ports
	leaving  bool
}

func checkHolders(d dialect.Dialect, svc *cluster.Live, sharingKey string, addr netip.Addr, others []*cluster.Live) error {
	anyType := d.Traits().Reservations
	for _, other := range others {
		if mayHold := anyType || other.Type == workload.LoadBalancer || len(other.ExternalIPs) > 0; !mayHold {
			continue
		}
		held, found := claimOf(d, svc, sharingKey, addr, other)
		if !found {
			continue
		}
		if port, clash := svc.CommonPort(other.Service); clash {
			held.obstacle = fmt.Sprintf("They cannot share it, because both use port %d/%s.", port.Number, port.Protocol)
		}
		if held.obstacle == "" {
			continue
		}
		return &refusal.Error{
			Summary:  "Address is taken",
			Detail:   fmt.Sprintf("%s So Service %s cannot have it. %s", held.sentence, svc.Name, held.obstacle),
			Unless:   fmt.Sprintf("Unless this run moves or deletes Service %s first, the apply fails.", other.Name),
			Cure:     "Choose another address, or move that Service first. To pass an address from one Service to another, use lbfrontend_address_handover.",
			Argument: refusal.At("addresses"), Live: true,
			Cause: heldError{holder: other, leaving: other.Terminating || held.leaving},
		}
	}
	return nil
}

// claimOf returns the hold that another Service has on the address, if it has one.
func claimOf(d dialect.Dialect, svc *cluster.Live, sharingKey string, addr netip.Addr, other *cluster.Live) (claim, bool) {
	if other.Name == svc.Name {
		return claim{}, false
	}
	traits := d.Traits()
	asked := traits.Concerning([]netip.Addr{addr}, d.Asked(other))
	asks, external := slices.Contains(asked, addr), slices.Contains(other.ExternalIPs, addr)
	counts := other.Type == workload.LoadBalancer || traits.Reservations
	switch {
	case counts && slices.Contains(other.Addresses, addr):
		moving := len(asked) > 0 && !asks && !traits.Leased(other) && !external
		return claim{sentence: fmt.Sprintf("%s holds %s.", other.Title(), addr), obstacle: d.Obstacle(svc, sharingKey, other), leaving: moving}, true
	// Between two Services that both wait for an address, the controller decides.
	case counts && asks && !slices.Contains(d.Asked(svc), addr):
		return claim{sentence: fmt.Sprintf("%s has asked for %s.", other.Title(), addr), obstacle: d.Obstacle(svc, sharingKey, other)}, true
	case !external:
		return claim{}, false
	}
	// No controller looks at spec.externalIPs, so its rules for sharing do not apply.
	held := claim{sentence: fmt.Sprintf("%s holds %s in spec.externalIPs.", other.Title(), addr)}
	if sharingKey == "" && len(traits.SharingKeys) > 0 {
		held.obstacle = "To share the address, set sharing_key."
	}
	return held, true
}
