package azure

import (
	"context"
	"maps"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Destruction asks for a load balancer to be deleted.
type Destruction struct {
	LoadBalancer ID
	Prior        []Claim
	Ignore       ownership.IgnoreRules

	Known Known
	// Listed are the unmanaged entries that the plan showed, if the policy is to remove them.
	Listed ownership.Set
	// Force is force_destroy.
	Force bool
}

// Destroy deletes a load balancer once nothing on it is another's or claimed. It lets go of one that is ignored.
func (c Writer) Destroy(ctx context.Context, d Destruction) (warnings []refusal.Warning, err error) {
	if c.ledger.superseded(d.LoadBalancer.Key(), "") {
		return nil, nil
	}
	view, err := c.View(ctx, d.LoadBalancer, snapshot.Fresh)
	if err == nil && !d.proved(view).Proof.ClusterDeleted() {
		_, err = c.awaitWithdrawal(ctx, view, func(lb *LoadBalancer) []*Part { return lb.Parts(ownership.Frontend) })
	}
	if err == nil {
		err = c.converge(ctx, d.LoadBalancer, func(ctx context.Context) (next *write, err error) {
			view, err := c.examined(ctx, d, snapshot.Fresh)
			if err != nil {
				return nil, retry(err)
			}
			if err := view.LoadBalancer.writable(d.LoadBalancer); err != nil {
				return nil, err
			}
			next, warnings, err = d.write(view)
			return next, err
		}, nil)
	}
	return warnings, denied(unlessNotFound(err), refusal.At("name"), "delete", d.LoadBalancer)
}

// CheckDestroy tells a plan what would come of the destruction as things stand.
func (c *Reader) CheckDestroy(ctx context.Context, d Destruction) ([]refusal.Warning, error) {
	view, err := c.examined(ctx, d, snapshot.Shared)
	if outOfReach(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, warnings, err := d.write(view)
	return warnings, err
}

func (c *Reader) examined(ctx context.Context, d Destruction, freshness snapshot.Freshness) (*View, error) {
	view, err := c.View(ctx, d.LoadBalancer, freshness)
	if err != nil {
		return nil, err
	}
	return c.Examine(ctx, view, freshness, d.Known.Names()...)
}

// proved returns the view with the proof that force_destroy gives, if it is set.
func (d Destruction) proved(v *View) *View {
	if !d.Force {
		return v
	}
	return v.WithProof(scope.Forced(v.Census))
}

// write returns the deletion, or the warning with which Terraform lets go, or the refusal. The view must be examined.
func (d Destruction) write(v *View) (*write, []refusal.Warning, error) {
	v = d.proved(v)
	lb, whole := v.LoadBalancer, v.Whole()
	intent := ownership.Intent{Prior: ownership.SetOf(whole.Key), Remembered: v.Remembered(d.Known), Ignore: d.Ignore, Listed: d.Listed, Forced: d.Force}
	for _, claim := range d.Prior {
		maps.Copy(intent.Prior, lb.marks(claim.Token))
		if frontend := lb.FrontendAt(claim.Address); frontend != nil {
			intent.Prior[frontend.Key] = true
		}
	}
	kept, stays := ownership.Decide([]ownership.Entry{whole}, intent).Keeps(whole.Key)
	if !stays {
		return deletion(lb.ID, lb.etag, whole, intent), nil, nil
	}
	var doubt error
	if hasUnaccountedPart(lb, v.Census) || len(intent.Remembered) > 0 {
		doubt = v.Proof.Doubt()
	}
	warnings, err := kept.Explain(doubt)
	return nil, warnings, err
}
