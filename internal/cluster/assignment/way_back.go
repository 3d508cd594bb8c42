package assignment

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

func (r *attempt) keeper() (dialect.Keeper, bool) {
	keeper, keeps := r.result.Dialect.(dialect.Keeper)
	return keeper, keeps
}

// keep secures the way back before the first write. A caller that has prepared the request has seen to that too.
func (r *attempt) keep(ctx context.Context) error {
	keeper, keeps := r.keeper()
	if !keeps || r.kept != nil {
		return nil
	}
	kept := dialect.Kept{Addresses: r.result.Dialect.Traits().Concerning(r.spec.Addresses, r.svc.Addresses)}
	if r.spec.Prepared == nil {
		var err error
		if kept, err = keeper.Keep(ctx, r.sources(snapshot.Fresh), r.svc, r.spec.Addresses); err != nil {
			return err
		}
	}
	r.kept, r.complaint = &kept, r.Cluster.LatestWarning(ctx, r.svc.Name)
	return nil
}

// endKeeping runs after a timeout or an interrupt too.
func (r *attempt) endKeeping(ctx context.Context, succeeded bool) {
	if r.kept == nil || r.kept.End == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.gap())
	defer cancel()
	r.kept.End(ctx, succeeded)
}

// gap is how long the controller may leave a Service with no address in a move that succeeds.
func (r *attempt) gap() time.Duration {
	if keeper, keeps := r.keeper(); keeps {
		return keeper.Gap()
	}
	return 0
}

// wayBack returns the addresses that the Service had before this attempt's request.
func (r *attempt) wayBack() []netip.Addr {
	if r.kept != nil {
		return r.kept.Addresses
	}
	return r.earlier.Addresses
}

// timeOutage keeps lostSince at the start of the present outage, seen or suspected. Err is that of the last look.
func (r *attempt) timeOutage(ctx context.Context, err error) {
	switch down := err != nil && (r.lostAddress() || r.asked != nil && r.diagnose(ctx).Stalled); {
	case !down:
		r.lostSince = time.Time{}
	case r.lostSince.IsZero():
		r.lostSince = time.Now()
	}
}

// isDownTooLong gives a slow controller its time, unless it has said since the request that it failed.
func (r *attempt) isDownTooLong(ctx context.Context) bool {
	if r.lostSince.IsZero() {
		return false
	}
	down := time.Since(r.lostSince)
	if keeper, keeps := r.keeper(); keeps && down > r.Pace.Grace {
		warning := r.Cluster.LatestWarning(ctx, r.svc.Name)
		if warning != r.complaint && keeper.Failed(warning) {
			return true
		}
	}
	return down > max(r.Pace.Outage, r.gap())
}

// hasRequest reports whether this attempt's request may be on a Service that still wants a load balancer.
func (r *attempt) hasRequest() bool {
	return r.earlier != nil && r.svc != nil && r.svc.UID == r.earlier.UID && !r.svc.Terminating && checkType(r.svc) == nil
}

// lostAddress reports whether the Service has lost an address since this attempt's request, and does not
// have the requested ones. A Service that is deleted or changes its type loses them anyway.
func (r *attempt) lostAddress() bool {
	if !r.hasRequest() {
		return false
	}
	now := r.svc.Addresses
	if _, keeps := r.keeper(); keeps {
		now = r.result.Served
	}
	return len(address.Without(r.wayBack(), now)) > 0 && len(address.Without(r.spec.Addresses, now)) > 0
}

// mustGoBack is also true for a request that has cost nothing yet, if the controller's next try could take the Service down.
func (r *attempt) mustGoBack() bool {
	return r.lostAddress() || r.hasRequest() && r.kept != nil && len(r.kept.Addresses) > 0
}

func (r *attempt) isBackAt(ctx context.Context, svc *cluster.Live, old []netip.Addr) bool {
	now := svc.Addresses
	if _, keeps := r.keeper(); keeps {
		now, _ = r.result.Dialect.Served(ctx, r.sources(snapshot.Fresh), svc) // After a failed read, the wait goes on.
	}
	return len(address.Without(old, now)) == 0
}

// putBack restores the earlier request, waits for the old address, and says how that went.
func (r *attempt) putBack(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(r.Pace.Recovery, r.gap()))
	defer cancel()
	old, lost := r.wayBack(), r.lostAddress()
	restored := false
	err := wait.Until(ctx, address.Phrase(old)+" to be served again", func(ctx context.Context) error {
		svc, err := r.Cluster.Locate(ctx, r.spec.Workload, snapshot.Fresh)
		switch {
		case err != nil:
		case svc == nil || svc.UID != r.earlier.UID:
			return ErrAbsent
		case !restored:
			err = r.restore(ctx, svc)
			restored = err == nil
		case r.isBackAt(ctx, svc, old):
			return nil
		}
		if err == nil {
			return wait.Again(errNotServed)
		}
		if apiserver.Transient(err) {
			return wait.Again(err)
		}
		return err
	})
	switch {
	case err == nil && !lost:
		return fmt.Sprintf("The provider undid the change, and the Service is served at %s.", address.Phrase(old))
	case !restored && !lost:
		return fmt.Sprintf("The Service still asks for the new address. The provider could not undo that: %v.", err)
	case err == nil:
		return fmt.Sprintf("This change cost the Service %s. The provider undid the change, and the Service is served there again.", address.Phrase(old))
	case restored:
		return fmt.Sprintf("This change cost the Service %s. The provider undid the change, but THE SERVICE IS NOT SERVED THERE YET.", address.Phrase(old))
	}
	return fmt.Sprintf("This change cost the Service %s, and THE PROVIDER COULD NOT UNDO IT: %v.", address.Phrase(old), err)
}

// restore applies the values that the fields had before. A Service that had asked for nothing now
// asks for its old address, since withdrawing the request would get it any free one.
func (r *attempt) restore(ctx context.Context, svc *cluster.Live) error {
	d, fields := r.result.Dialect, r.earlier.Applied()
	for field := range r.touched {
		if value, had := r.earlier.Value(field); had {
			fields[field] = value
		}
	}
	if !address.Same(d.Asked(r.earlier), r.wayBack()) {
		key, _ := d.Traits().SharingKey(r.earlier)
		var err error
		if fields, err = d.Translate(ctx, r.sources(snapshot.Fresh), svc, dialect.Request{Addresses: r.wayBack(), SharingKey: key}); err != nil {
			return err
		}
	}
	if !r.spec.Force {
		if err := checkManagers(d, svc, fields); err != nil {
			return err
		}
	}
	_, err := r.Cluster.Apply(ctx, svc, svc.Writable(fields))
	return err
}
