package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// blockersShown bounds a refusal's list.
const blockersShown = 20

// Destruction asks for a load balancer to be deleted.
type Destruction struct {
	LoadBalancer ID
	Prior        []Claim
	Ignore       ownership.IgnoreRules

	// Force says that the cluster is gone, and with it the claims of Services that
	// it cannot be asked about and of AKS.
	Force bool
}

// Destroy deletes a load balancer once nothing on it is claimed.
func (c *Client) Destroy(ctx context.Context, d Destruction) error {
	if c.ledger.superseded(d.LoadBalancer.Key(), "") {
		return nil
	}
	view, err := c.View(ctx, d.LoadBalancer, snapshot.Fresh)
	if err == nil && (!d.Force || view.Census.Gap() == nil) {
		_, err = c.awaitWithdrawal(ctx, view, func(lb *LoadBalancer) []*Part { return lb.Parts(ownership.Frontend) })
	}
	if err == nil {
		err = c.converge(ctx, d.LoadBalancer, func(ctx context.Context) (*write, error) {
			view, err := c.examined(ctx, d.LoadBalancer, snapshot.Fresh)
			if err != nil {
				return nil, retry(err)
			}
			if err := view.LoadBalancer.writable(d.LoadBalancer); err != nil {
				return nil, err
			}
			return d.write(view)
		}, nil)
	}
	if NotFound(err) {
		return nil
	}
	return denied(err, refusal.At("name"), "delete", d.LoadBalancer)
}

// CheckDestroy tells a plan what would stop the destruction as things stand.
func (c *Client) CheckDestroy(ctx context.Context, d Destruction) error {
	view, err := c.examined(ctx, d.LoadBalancer, snapshot.Shared)
	if err != nil {
		return unreadable(err)
	}
	_, err = d.write(view)
	return err
}

func (c *Client) examined(ctx context.Context, id ID, freshness snapshot.Freshness) (*View, error) {
	view, err := c.View(ctx, id, freshness)
	if err != nil {
		return nil, err
	}
	return c.Examine(ctx, view, freshness)
}

// write describes the load balancer as one entry, which its blockers claim.
func (d Destruction) write(v *View) (*write, error) {
	lb := v.LoadBalancer
	whole := ownership.Entry{Key: ownership.FoldedKey(ownership.LoadBalancer, lb.ID.Name), Name: lb.ID.Name}
	if rule, ignored := d.Ignore.Match(whole); ignored {
		whole.Claims = append(whole.Claims, ownership.Claim{Holder: "the load balancer itself matches " + rule.String()})
	}
	for _, part := range lb.AllParts() {
		whole.Claims = append(whole.Claims, d.blockers(v, part)...)
	}
	if len(whole.Claims) > 0 {
		return nil, d.refusal(v, whole.Claims)
	}
	return &write{id: lb.ID, etag: lb.etag, before: []ownership.Entry{whole}, intent: ownership.Intent{Prior: ownership.SetOf(whole.Key), Ignore: d.Ignore}}, nil
}

// blockers returns why the part may not go with the load balancer.
func (d Destruction) blockers(v *View, part *Part) []ownership.Claim {
	entry := v.Entry(part)
	because := func(reason string) []ownership.Claim {
		return []ownership.Claim{{Holder: part.String() + " " + reason}}
	}
	if rule, ignored := d.Ignore.Match(entry); ignored {
		return because("matches " + rule.String())
	}
	if part.Key.Kind == ownership.Frontend && len(entry.Claims) > 0 {
		var claims []ownership.Claim
		for _, claim := range entry.Claims {
			claims = append(claims, because("is needed by "+claim.Holder)...)
		}
		return claims
	}

	svc, presence := v.Census.LookupCloudName(part.CloudName)
	carriesTraffic := part.Key.Kind != ownership.Pool && part.Key.Kind != ownership.Probe
	switch {
	case part.Token != "" && carriesTraffic && !(Update{Prior: d.Prior}).owns(part.Token):
		return because("belongs to another lbfrontend resource")
	case part.Key.Kind == ownership.Rule && presence == service.Present && Handles(svc):
		return because("belongs to Service " + svc.Name.String())
	case d.Force:
		return nil
	case entry.Builtin.Owner == ownership.Platform:
		return because("belongs to AKS")
	case part.CloudName != "" && carriesTraffic && presence != service.Present && !entry.Abandoned:
		return because("belongs to Service " + cmp.Or(entry.Builtin.Service.String(), part.CloudName) + ", which may still exist")
	default:
		return nil
	}
}

func (d Destruction) refusal(v *View, blockers []ownership.Claim) error {
	var lines []string
	for _, blocker := range blockers[:min(len(blockers), blockersShown)] {
		lines = append(lines, "  "+blocker.Holder)
	}
	if more := len(blockers) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	cure := "Delete those Services and entries first. To stop managing the load balancer and keep it, use a removed block with destroy = false."
	unproved := slices.ContainsFunc(v.LoadBalancer.AllParts(), func(p *Part) bool { return p.CloudName != "" })
	if !d.Force && v.Doubt != nil && unproved {
		cure += fmt.Sprintf(" No Service counts as gone, because %v. If the cluster itself is gone, apply force_destroy = true and destroy again.", v.Doubt)
	}
	return &refusal.Error{
		Summary: "The load balancer is in use",
		Detail:  fmt.Sprintf("Load balancer %q cannot be destroyed or replaced:\n\n%s", v.LoadBalancer.ID.Name, strings.Join(lines, "\n")),
		Cure:    cure, Live: true,
	}
}
