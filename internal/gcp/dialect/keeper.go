package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Gap covers the deletion of one forwarding rule, and the creation of the next.
func (controller) Gap() time.Duration { return 2 * time.Minute }

// Failed leaves out the warnings that healthy Services get too.
func (controller) Failed(warning string) bool {
	return strings.HasPrefix(warning, "SyncLoadBalancerFailed") || strings.HasPrefix(warning, "SyncExternalLoadBalancerFailed")
}

// Keep reserves each address that the Service has, and each that it is to ask for by a name which does not exist yet.
// One that the Service then leaves is released, as it would be with no provider. Any other stays reserved.
func (c controller) Keep(ctx context.Context, from dialect.Sources, svc *cluster.Live, wanted []netip.Addr) (dialect.Kept, error) {
	here, err := c.siteOf(ctx, from, svc)
	if err != nil {
		return dialect.Kept{}, err
	}
	ignore, err := c.cloud.Ignore(ctx)
	if err != nil {
		return dialect.Kept{}, err
	}
	var kept dialect.Kept
	var borrowed []model.Object
	for _, rule := range here.rules {
		staysInternal := rule.IsInternal() && slices.Contains(wanted, rule.IP)
		if !address.HasFamilyOf(wanted, rule.IP) || slices.Contains(kept.Addresses, rule.IP) {
			continue
		}
		kept.Addresses = append(kept.Addresses, rule.IP)
		if staysInternal {
			continue // It can be asked for without a reservation.
		}
		leaves := !slices.Contains(wanted, rule.IP)
		reserved, made, err := here.reserve(ctx, rule.Spot(), leaves, ignore)
		if err != nil {
			return dialect.Kept{}, err
		}
		if made && leaves {
			borrowed = append(borrowed, reserved)
		}
	}
	kept.End = func(ctx context.Context, succeeded bool) { here.release(ctx, borrowed, succeeded, ignore) }
	return kept, here.reserveNames(ctx, wanted, ignore)
}

func (s site) reserveNames(ctx context.Context, wanted []netip.Addr, ignore ownership.IgnoreRules) error {
	for _, ip := range wanted {
		spot, err := s.spotOf(ctx, ip)
		if err == nil && s.nameFor(spot) != "" {
			_, _, err = s.reserve(ctx, spot, false, ignore)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reserve tells of an Address that it makes and that stays. Briefly says that it is only for the way back.
func (s site) reserve(ctx context.Context, spot model.Spot, briefly bool, ignore ownership.IgnoreRules) (model.Object, bool, error) {
	if briefly && s.LastingAt(spot) != nil {
		return model.Object{}, false, nil
	}
	reserved, made, err := s.reserver.Reserve(ctx, reservation.Request{
		Region: s.Region, Spot: spot, For: s.svc.Name, Briefly: briefly, Witness: s.from.Cluster, Ignore: ignore,
	})
	if err != nil {
		return reserved, false, fmt.Errorf("reserving %s, before anything moves: %w", spot.IP, err)
	}
	if made && !briefly {
		s.from.Notes.Warn(reservation.StaysReserved(reserved.ID, reserved.IP, "a Service is to have it"))
	}
	return reserved, made, nil
}

func (s site) release(ctx context.Context, borrowed []model.Object, moved bool, ignore ownership.IgnoreRules) {
	for _, reserved := range borrowed {
		why, err := "the Service had it before the move that failed", error(nil)
		if moved {
			why, err = s.reserver.Release(ctx, reserved.ID, reserved.IP, s.from.Cluster, ignore)
		}
		if err != nil {
			why = fmt.Sprintf("the provider could not release it after the move (%v)", err)
		}
		if why != "" {
			s.from.Notes.Warn(reservation.StaysReserved(reserved.ID, reserved.IP, why))
		}
	}
}
