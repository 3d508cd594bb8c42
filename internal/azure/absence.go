package azure

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ConfirmMissing follows a Find that matched nothing. It refuses to take that for
// absence if a frontend may be the Service's and the cluster cannot rule it out.
func (c *Reader) ConfirmMissing(ctx context.Context, q Query) error {
	if q.Service.IsZero() {
		return nil
	}
	views, err := c.viewsIn(ctx, q, snapshot.Shared)
	s := c.subject(ctx, q, snapshot.Shared)
	if err != nil || slices.ContainsFunc(views, func(v *View) bool { return holdsLiveService(v.LoadBalancer, v.Census) }) {
		return err
	}
	for _, v := range views {
		frontend := first(v.LoadBalancer.Parts(ownership.Frontend), func(p *Part) bool { return s.mayMatch(v, p) })
		if frontend == nil {
			continue
		}
		doubt := s.gap
		if s.presence != workload.Unknown && v.Census.Gap() == nil {
			doubt = c.Prove(ctx, v, snapshot.Shared).Doubt()
		}
		if doubt != nil {
			return &refusal.Error{
				Summary: "Cannot tell whether the frontend exists",
				Detail: fmt.Sprintf("On load balancer %q, %s serves a Service, and that may be %s: %v.",
					v.LoadBalancer.ID.Name, frontend, q.Service, doubt),
				Cure:     "Connect the provider to the Service's cluster, or look the frontend up by ip_address or id.",
				Argument: q.Argument,
			}
		}
	}
	return nil
}

// mayMatch reports whether the frontend has rules that neither the cluster nor its public IP's tags give to another Service.
func (s subject) mayMatch(v *View, frontend *Part) bool {
	tagged := v.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices()
	return v.withdrawal([]*Part{frontend}).unexplained && (len(tagged) == 0 || slices.Contains(tagged, s.Service)) &&
		(s.Family == "" || s.Family == address.FamilyOf(v.IP(frontend.Address)))
}
