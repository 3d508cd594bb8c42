package nlb

import (
	"context"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Annotations finds each Elastic IP's allocation and lists it in the order in which
// the controller will pair it with the subnets. Refusals are on the arguments
// "addresses" and "subnet_ids". Whether the addresses are free is not checked,
// since the Service itself holds them once it exists.
func Annotations(ctx context.Context, client *api.Client, request edit.AnnotationRequest) (map[string]string, error) {
	ids, err := edit.ParseSubnetIDs(request.SubnetIDs)
	if err != nil {
		return nil, err
	}
	subnets, err := client.Subnets(ctx, ids, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	mappings, err := edit.PairAddresses(request, ids, subnets, client.Region())
	if err != nil {
		return nil, err
	}
	placed, err := place(ctx, client, mappings, snapshot.Fresh)
	if err != nil {
		return nil, err
	}

	shape := model.LoadBalancer{Scheme: model.InternetFacing, AddressType: model.IPv4, Zones: placed.Zones}
	if slices.ContainsFunc(mappings, func(m edit.Mapping) bool { return m.PrivateIP.IsValid() }) {
		shape.Scheme = model.Internal
	}
	if slices.ContainsFunc(request.Addresses, netip.Addr.Is6) {
		shape.AddressType = model.DualStack
	}
	annotations := edit.AddressAnnotations(request.Controller, shape, placed.Subnets)
	if request.Controller == model.LoadBalancerController {
		edit.ClaimForController(annotations)
	}
	return annotations, nil
}
