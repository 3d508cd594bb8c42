package findings

import (
	"context"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Survey finds out how the LoadBalancer Services of the namespace stand, or those of all if it is empty.
// It uses the reads that the run shares. A nil dialect is to be detected.
func Survey(ctx context.Context, assigner assignment.Assigner, visible []*cluster.Live, namespace string, given dialect.Dialect) (services []Service, doubts []refusal.Warning) {
	for _, live := range visible {
		service, err := Service{Live: live}, error(nil)
		if service.listedIn(namespace) {
			service, err = survey(ctx, assigner, live, given)
		}
		if err != nil {
			doubts = append(doubts, refusal.Warning{
				Summary: inventory.Incomplete,
				Detail:  fmt.Sprintf("The provider could not check Service %s: %v. The inventory shows only its status, and has no import block for it.", live.Name, err),
				Cure:    "Fix that error, and plan again.",
			})
		}
		services = append(services, service)
	}
	for _, skipped := range assigner.Notes.Warnings() {
		doubts = append(doubts, refusal.Warning{Summary: inventory.Incomplete, Detail: skipped.Detail, Cure: skipped.Cure})
	}
	return services, doubts
}

func survey(ctx context.Context, assigner assignment.Assigner, live *cluster.Live, given dialect.Dialect) (Service, error) {
	// A Service with no sign of a controller is listed all the same.
	detected, err := assigner.Dialects.Detect(ctx, assigner.Cluster, live)
	service := Service{Live: live, Dialect: given}
	if given == nil {
		service.Dialect = detected
	}
	switch {
	case errors.Is(err, dialect.ErrOnNodes), given != nil && given.Traits().Ignores(live) != "":
		return Service{Live: live, Exempt: true}, nil
	case service.Dialect == nil || len(live.Addresses) == 0:
		return service, nil
	}
	found, err := assigner.Observe(ctx, assignment.Spec{Workload: workload.ServiceRef(live.Name), Dialect: service.Dialect})
	if err != nil {
		return service, err
	}
	served := *live
	served.Addresses = found.Served
	service.Live = &served

	// An import sees no configuration, so it has to detect the same controller.
	adopted, err := assigner.Adopt(ctx, workload.ServiceRef(live.Name))
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return service, nil
	}
	if err == nil && adopted.Dialect.Traits().Name == service.Dialect.Traits().Name {
		service.Import = importOf(live.Name.String(), adopted)
	}
	return service, err
}

func importOf(name string, found assignment.Result) inventory.Import {
	declared := inventory.Import{ResourceType: serviceAddressType, ID: name, TakesCluster: true}.With("service", name)
	declared = declared.WithValue("addresses", inventory.StringList(address.Strings(found.Served)))
	declared = declared.With("controller", found.Dialect.Traits().Name).With("sharing_key", found.SharingKey)
	if found.ServedByChance() {
		return declared.With("mode", "verify")
	}
	return declared
}
