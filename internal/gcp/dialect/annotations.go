package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Annotations looks each address up, since the controller takes a name, and skips a wrong one in silence.
func (c controller) Annotations(ctx context.Context, from dialect.Sources, request dialect.Request, hints dialect.Hints) (map[string]string, error) {
	subnet, err := subnetOf(hints)
	if err != nil {
		return nil, err
	}
	reserver, err := c.cloud.Connect(ctx)
	if errors.Is(err, ErrNotConfigured) || err == nil && !reserver.Client.Defaults.IsWhole() {
		err = noRegion()
	}
	if err != nil {
		return nil, err
	}
	frontends, err := reserver.Client.Frontends(ctx, reserver.Client.Defaults, from.Freshness)
	if err != nil {
		return nil, err
	}
	var places []model.Object
	for _, ip := range address.Sorted(request.Addresses) {
		place, err := c.placeOf(frontends, ip, subnet)
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	if places[0].IsInternal() != places[len(places)-1].IsInternal() {
		return nil, invalid("One of the addresses is internal, and the other is external.", "Give two internal addresses, or two external ones.")
	}
	return model.AnnotationsFor(c.name, places...), nil
}

func subnetOf(hints dialect.Hints) (model.ID, error) {
	if len(hints.SubnetIDs) == 0 {
		return model.ID{}, nil
	}
	subnet, err := model.ParseSubnetwork(hints.SubnetIDs[0])
	if err != nil || len(hints.SubnetIDs) > 1 {
		return subnet, &refusal.Error{
			Summary: "Invalid subnets", Detail: "On Google Cloud, an internal address has one subnetwork.",
			Cure: "Give one subnetwork, by its ID or its name.", Argument: refusal.At("subnet_ids"),
		}
	}
	return subnet, nil
}

// placeOf returns the Address of an IP. An internal IPv4 address needs none.
func (c controller) placeOf(frontends model.Frontends, ip netip.Addr, subnet model.ID) (model.Object, error) {
	found := model.Where(frontends.Addresses, func(reserved *model.Object) bool {
		return reserved.IP == ip && reserved.Lasts() && (subnet.IsZero() || reserved.Subnetwork.Name == subnet.Name)
	})
	switch {
	case ip.Is6() && c.name != model.GKE:
		return model.Object{}, invalid("cloud-provider-gcp gives no IPv6 address.", `Give an IPv4 address, or set controller = "gke".`)
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return model.Object{}, invalid(fmt.Sprintf("%s is reserved in several networks of %s.", ip, frontends.Region), "Name its subnetwork in subnet_ids.")
	case ip.Is4() && (ip.IsPrivate() || !subnet.IsZero()):
		return model.Object{IP: ip, Scheme: model.Internal, Subnetwork: subnet}, nil
	default:
		return model.Object{}, invalid(fmt.Sprintf("No address in %s reserves %s.", frontends.Region, ip),
			"Check the address and the provider's region. A global address cannot serve a Service. Reserve a regional one with google_compute_address.")
	}
}

func invalid(detail, cure string) error {
	return &refusal.Error{Summary: "Invalid addresses", Detail: detail, Cure: cure, Argument: refusal.At("addresses")}
}
