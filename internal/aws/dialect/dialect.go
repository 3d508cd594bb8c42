// Package dialect is how the AWS controllers are asked for addresses, and what AWS shows of the outcome.
package dialect

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
)

// controllers only verifies. Status has a hostname and no address, and every controller there reports
// success for an address edit that it ignores.
type controllers struct {
	connect func(context.Context) (*aws.Client, error)
}

// New returns the dialect. It connects only when it has to read AWS.
func New(connect func(context.Context) (*aws.Client, error)) dialect.Dialect {
	return controllers{connect: connect}
}

func (controllers) Traits() dialect.Traits {
	return dialect.Traits{
		Name:        "aws",
		Aliases:     []string{string(aws.CloudProvider), string(aws.LoadBalancerController), string(aws.AutoMode)},
		ClassWords:  []string{"service.k8s.aws/", "eks.amazonaws.com/"},
		Prefixes:    []string{aws.AnnotationPrefix},
		Domains:     []string{".amazonaws.com"},
		NodeScheme:  "aws",
		RequestKeys: aws.AddressAnnotationKeys(),
		VerifyOnly:  true,
		PerZone:     true,
		PerFamily:   true,
		Cure: "Check that the provider uses the cluster's AWS account and region. The controllers there read addresses only when they create a load balancer: re-create the Service with the annotations from " +
			"lbfrontend_service_annotations, or import its load balancer as lbfrontend_aws_load_balancer, which changes addresses in place.",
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
	_, addresses, err := client.ServiceFrontend(ctx, svc.Service, from.Freshness)
	if errors.Is(err, aws.ErrNotFound) {
		return nil, nil
	}
	return addresses, err
}

func (d controllers) Annotations(ctx context.Context, _ dialect.Sources, request dialect.Request, hints dialect.Hints) (map[string]string, error) {
	client, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	asked := aws.AnnotationRequest{Controller: aws.Controller(hints.Controller), Addresses: request.Addresses, SubnetIDs: hints.SubnetIDs}
	if !slices.Contains(aws.Controllers(), asked.Controller) {
		asked.Controller = aws.CloudProvider
	}
	return client.Annotations(ctx, asked)
}
