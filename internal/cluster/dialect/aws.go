package dialect

import (
	"context"
	"errors"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

const awsPrefix = "service.beta.kubernetes.io/aws-load-balancer-"

// AWS is what the dialect asks of the cloud.
type AWS interface {
	// Addresses returns those of the load balancer that the Service's status names.
	Addresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error)
	// Annotations pairs each address with its subnet as the controller needs.
	Annotations(ctx context.Context, controller string, addresses []netip.Addr, subnetIDs []string) (map[string]string, error)
}

// aws only verifies. Status has a hostname and no address, and every controller there reports
// success for an address edit that it ignores.
type aws struct{}

func (aws) Traits() Traits {
	return Traits{
		Name:        "aws",
		Aliases:     []string{"cloud-provider-aws", "aws-load-balancer-controller", "eks-auto-mode"},
		ClassWords:  []string{"service.k8s.aws/", "eks.amazonaws.com/"},
		Prefixes:    []string{awsPrefix},
		Domains:     []string{".amazonaws.com"},
		NodeScheme:  "aws",
		RequestKeys: []string{awsPrefix + "subnets", awsPrefix + "eip-allocations", awsPrefix + "private-ipv4-addresses", awsPrefix + "ipv6-addresses"},
		VerifyOnly:  true,
		PerZone:     true,
		PerFamily:   true,
		Cure: "Check that the provider uses the cluster's AWS account and region. The controllers there read addresses only when they create a load balancer: re-create the Service with the annotations from " +
			"lbfrontend_service_annotations, or import its load balancer as lbfrontend_aws_load_balancer, which changes addresses in place.",
	}
}

func (aws) Asked(*cluster.Live) []netip.Addr { return nil }

func (aws) Translate(context.Context, Sources, *cluster.Live, Request) (cluster.Fields, error) {
	return nil, errors.ErrUnsupported
}

func (aws) Check(context.Context, Sources, *cluster.Live, Request) error { return nil }

func (aws) Obstacle(*cluster.Live, string, *cluster.Live) string {
	return "On AWS each Service has a load balancer of its own."
}

func (aws) Served(ctx context.Context, from Sources, svc *cluster.Live) ([]netip.Addr, error) {
	if len(svc.Hostnames) == 0 {
		return nil, nil
	}
	return from.AWS.Addresses(ctx, svc.Service, from.Freshness)
}

func (aws) Annotations(ctx context.Context, from Sources, request Request, hints Hints) (map[string]string, error) {
	return from.AWS.Annotations(ctx, hints.AWSController, request.Addresses, hints.SubnetIDs)
}
