// Package dialect is how the AWS controllers are asked for addresses, and what AWS shows of the outcome.
package dialect

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
)

// controllers only verifies. Status has a hostname and no address, and every controller there reports
// success for an address edit that it ignores.
type controllers struct {
	connect func(context.Context) (*api.Client, error)
}

// New returns the dialect. It connects only when it has to read AWS.
func New(connect func(context.Context) (*api.Client, error)) dialect.Dialect {
	return controllers{connect: connect}
}

func (controllers) Traits() dialect.Traits {
	return dialect.Traits{
		Name:        "aws",
		Aliases:     []string{string(model.CloudProvider), string(model.LoadBalancerController), string(model.AutoMode)},
		ClassWords:  []string{"service.k8s.aws/", "eks.amazonaws.com/"},
		Prefixes:    []string{model.AnnotationPrefix},
		Domains:     model.Domains(),
		NodeScheme:  "aws",
		RequestKeys: model.AddressAnnotationKeys(),
		VerifyOnly:  true,
		PerZone:     true,
		PerFamily:   true,
		Cure: "Check that the provider uses the cluster's AWS account and region.\n\nThe AWS controllers read addresses only when they create a load balancer. " +
			"So re-create the Service with the annotations from lbfrontend_service_annotations. " +
			"Or import its load balancer as lbfrontend_aws_load_balancer, which can change addresses in place.",
	}
}

func (controllers) Asked(*cluster.Live) []netip.Addr { return nil }

func (controllers) Translate(context.Context, dialect.Sources, *cluster.Live, dialect.Request) (cluster.Fields, error) {
	return nil, errors.ErrUnsupported
}

func (controllers) Check(context.Context, dialect.Sources, *cluster.Live, dialect.Request) error {
	return nil
}

func (controllers) Obstacle(*cluster.Live, string, *cluster.Live) string {
	return "On AWS each Service has a load balancer of its own."
}

func (d controllers) Served(ctx context.Context, from dialect.Sources, svc *cluster.Live) ([]netip.Addr, error) {
	if len(svc.Hostnames) == 0 {
		return nil, nil
	}
	client, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	_, addresses, err := find.ServiceFrontend(ctx, client, svc.Service, from.Freshness)
	if errors.Is(err, api.ErrNotFound) {
		return nil, nil
	}
	return addresses, err
}

func (d controllers) Annotations(ctx context.Context, _ dialect.Sources, request dialect.Request, hints dialect.Hints) (map[string]string, error) {
	client, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	asked := edit.AnnotationRequest{Controller: model.Controller(hints.Controller), Addresses: request.Addresses, SubnetIDs: hints.SubnetIDs}
	if !slices.Contains(model.Controllers(), asked.Controller) {
		asked.Controller = model.CloudProvider
	}
	return nlb.Annotations(ctx, client, asked)
}
