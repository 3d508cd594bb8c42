package find

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ConfirmMissing follows a search that matched nothing. It refuses to take that for
// absence if a frontend may be the Service's and the cluster cannot rule it out.
func ConfirmMissing(ctx context.Context, reader *read.Reader, q Query) error {
	if q.Workload.IsZero() {
		return nil
	}
	views, err := ViewsIn(ctx, reader, q, snapshot.Shared)
	s := subjectOf(ctx, reader, q, snapshot.Shared)
	rightCluster := slices.ContainsFunc(views, func(view *owners.View) bool { return owners.HoldsLiveService(view.LoadBalancer, view.Census) })
	if s.Workload.Kind == workload.KindGateway && s.presence == workload.Unknown {
		return &refusal.Error{
			Summary: "Cannot tell whether the frontend exists",
			Detail:  fmt.Sprintf("The provider could not find the Service of %s: %v.", q.Workload, s.gap),
			Cure:    "Connect the provider to the Gateway's cluster. Or find the frontend by ip_address or id.", Argument: q.Argument,
		}
	}
	if err != nil || rightCluster {
		return err
	}
	for _, view := range views {
		frontend := model.First(view.LoadBalancer.Parts(ownership.Frontend), func(p *model.Part) bool { return s.mayMatch(view, p) })
		if frontend == nil {
			continue
		}
		doubt := s.gap
		if s.presence != workload.Unknown && view.Census.Gap() == nil {
			doubt = reader.Prove(ctx, view, snapshot.Shared).Doubt()
		}
		if doubt != nil {
			return &refusal.Error{
				Summary: "Cannot tell whether the frontend exists",
				Detail: fmt.Sprintf("On load balancer %q, %s serves a Service. The provider could not confirm whether that is %s: %v.",
					view.LoadBalancer.ID.Name, frontend, q.Workload, doubt),
				Cure:     "Connect the provider to the Service's cluster. Or find the frontend by ip_address or id.",
				Argument: q.Argument,
			}
		}
	}
	return nil
}

// mayMatch reports whether the frontend has rules that neither the cluster nor its public IP's tags give to another Service.
func (s subject) mayMatch(view *owners.View, frontend *model.Part) bool {
	tagged := view.PublicIPs.Get(frontend.Address.PublicIP).TaggedServices()
	mayBeTagged := len(tagged) == 0 || s.Workload.Kind == workload.KindGateway || slices.Contains(tagged, s.Workload.Name)
	return view.Withdrawal([]*model.Part{frontend}).Unexplained && mayBeTagged &&
		(s.Family == "" || s.Family == address.FamilyOf(view.IP(frontend.Address)))
}
