package handover

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Status is how a handover stands.
type Status struct {
	// ServedBy is the key of the candidate that is served at the addresses, if one is.
	ServedBy string
	// Standby has the addresses of each candidate but the active one.
	Standby map[string][]netip.Addr
	// Drift says what is not as the Spec says. An apply would work on it.
	Drift []refusal.Warning
	// Secured are the addresses that are known to be secured.
	Secured []netip.Addr
}

// Observe reports how the handover stands, from the reads that the run shares.
func (m Mover) Observe(ctx context.Context, spec Spec) (Status, error) {
	seen, err := m.look(ctx, spec, snapshot.Shared)
	if failure, isUnread := errors.AsType[*UnreadError](err); isUnread {
		return Status{}, failure
	}
	if err != nil {
		return Status{}, err
	}
	seen.warnOfSecondHolders(ctx)
	status := seen.status()
	cause := seen.drift()
	if cause == "" {
		if err := spec.Probe.Try(ctx, spec.Addresses); err != nil {
			cause = fmt.Sprintf("%s shows %s, but %v.", seen.active, address.Phrase(spec.Addresses), err)
		}
	}
	if cause != "" {
		status.Drift = []refusal.Warning{{
			Summary: "The address is not as the last apply left it", Detail: cause, Argument: refusal.At("active"),
			Cure: "An apply gives the address to the active candidate. If a chart or a GitOps tool made the change, remove the setting there first.",
		}}
	}
	return status, nil
}

func (sc scene) status() Status {
	status := Status{Standby: map[string][]netip.Addr{}, Secured: sc.Secured}
	for _, s := range sc.idle {
		if !s.Dropped {
			status.Standby[s.Key] = address.Sorted(s.served)
		}
	}
	for _, s := range sc.all() {
		if status.ServedBy == "" && s.serves(sc.Addresses) {
			status.ServedBy = s.Key
		}
	}
	return status
}

// drift says in sentences why an apply has work to do, if it has.
func (sc scene) drift() string {
	active, addresses := sc.active, address.Phrase(sc.Addresses)
	for _, s := range sc.all() {
		if s.isLeaving(sc.Addresses) {
			return fmt.Sprintf("An earlier apply began to take %s from %s, and did not finish.", addresses, s)
		}
	}
	switch claimants := sc.claimants(); {
	case len(claimants) > 0:
		return fmt.Sprintf("%s has %s, or asks for it. That is not the active candidate.", claimants[0], addresses)
	case active.svc == nil:
		return fmt.Sprintf("The active candidate is %s, and its Service does not exist.", active)
	case !address.Same(active.asked(sc.Addresses), sc.Addresses):
		return fmt.Sprintf("%s no longer asks for %s. Somebody changed the request, or re-created the Service.", active, addresses)
	case !active.serves(sc.Addresses):
		return fmt.Sprintf("%s still asks for %s, but it is served at %s.", active, addresses, address.Phrase(active.served))
	default:
		return ""
	}
}
