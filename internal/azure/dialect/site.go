package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// site is what Azure shows of one side of a handover.
type site struct {
	serviceMove
	reader *read.Reader
}

// siteOf needs all of Azure that the cluster uses. Unlike a plain move, a handover does not go on without it.
func (l Live) siteOf(ctx context.Context, side dialect.Side) (site, error) {
	found, err := ask(ctx, l, side.Sources, func(reader *read.Reader) (site, error) {
		seen, err := takeSurvey(ctx, reader, side.Freshness)
		if err == nil {
			err = noAccess(seen.gap)
		}
		return site{reader: reader, serviceMove: serviceMove{survey: seen, svc: side.Service.Service, census: reader.Witness.Census(ctx, side.Freshness)}}, err
	})
	if errors.Is(err, ErrNoCloudAccess) {
		return site{}, &refusal.Error{
			Summary:  "A handover on Azure needs access to Azure",
			Detail:   fmt.Sprintf("The provider must keep the controller from deleting the address, but %v.", err),
			Cure:     "Set azure on the provider, or the ARM_* variables. Give its identity the roles of the permissions guide.",
			Argument: refusal.At("addresses"), Cause: err,
		}
	}
	return found, err
}

// frontendAt returns the frontend of this cluster that has the address, if there is one.
func (s site) frontendAt(addr netip.Addr) (owners.Found, bool) {
	lb, frontend, _ := s.destination(addr) // A refusal means that something else has it.
	if frontend == nil {
		return owners.Found{}, false
	}
	return owners.Found{View: owners.NewView(lb, s.PublicIPs, s.census), Frontend: frontend}, true
}

// isOwn reports whether the controller made the part for this side's Service.
func (s site) isOwn(part *model.Part) bool { return part.CloudName == s.svc.CloudName() }

// otherUsers returns what is on the frontend besides the rules of this side's Service.
func (s site) otherUsers(found owners.Found) []*model.Part {
	return slices.DeleteFunc(slices.Clone(found.View.Users(found.Frontend)), s.isOwn)
}

// nameOf names a part, with the Service that it was made for.
func (s site) nameOf(part *model.Part) string {
	if svc, presence := s.census.LookupCloudName(part.CloudName); presence == workload.Present {
		return fmt.Sprintf("%s of Service %s", part, svc.Name)
	}
	if part.IsPin() {
		return fmt.Sprintf("the pin %q", part.Name)
	}
	return part.String()
}

// present returns a frontend on which this side's Service is served now, if there is one.
func (s site) present() (owners.Found, bool) {
	if serving := s.Serving(s.svc); len(serving) > 0 {
		return serving[0], true
	}
	return owners.Found{}, false
}
