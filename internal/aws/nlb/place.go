package nlb

import (
	"context"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// place reads what the mappings refer to, and refuses those that are wrong in themselves.
func place(ctx context.Context, client *api.Client, mappings []edit.Mapping, freshness snapshot.Freshness) (edit.Placement, error) {
	ids := make([]string, len(mappings))
	for i, mapping := range mappings {
		ids[i] = mapping.SubnetID
	}
	subnets, err := client.Subnets(ctx, ids, freshness)
	if err != nil {
		return edit.Placement{}, err
	}
	var elasticIPs []model.ElasticIP
	if slices.ContainsFunc(mappings, edit.Mapping.HasElasticIP) {
		if elasticIPs, err = client.ElasticIPs(ctx, freshness); err != nil {
			return edit.Placement{}, err
		}
	}
	return edit.NewPlacement(mappings, subnets, elasticIPs, client.Region())
}
