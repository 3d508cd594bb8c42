package serviceresource

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// azureCloud answers the Azure dialect's questions with the Azure adapter.
type azureCloud struct{ clients *clients.Set }

func (a azureCloud) PublicIP(ctx context.Context, addr netip.Addr, freshness snapshot.Freshness) (name, resourceGroup string, err error) {
	client, err := a.clients.Azure(ctx)
	if err != nil {
		return "", "", withoutAzure(err)
	}
	id, err := client.PublicIPWithAddress(ctx, addr, freshness)
	return id.Name, id.Group.Name, withoutAzure(err)
}

func (a azureCloud) CheckMove(ctx context.Context, svc service.Service, addresses []netip.Addr, freshness snapshot.Freshness) error {
	client, err := a.clients.Azure(ctx)
	if err != nil {
		return withoutAzure(err)
	}
	return withoutAzure(client.CheckServiceMove(ctx, svc, addresses, freshness))
}

func (a azureCloud) DeadAddresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	client, err := a.clients.Azure(ctx)
	if err != nil {
		return nil, withoutAzure(err)
	}
	dead, err := client.DeadAddresses(ctx, svc, freshness)
	return dead, withoutAzure(err)
}

func (a azureCloud) PerishableAddresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	client, err := a.clients.Azure(ctx)
	if err != nil {
		return nil, withoutAzure(err)
	}
	perishable, err := client.PerishableAddresses(ctx, svc, freshness)
	return perishable, withoutAzure(err)
}

// withoutAzure marks the errors of a provider that is not meant to read Azure. Any other error counts.
func withoutAzure(err error) error {
	if errors.Is(err, azure.ErrNoSubscription) || azure.Forbidden(err) {
		return fmt.Errorf("%w: %w", dialect.ErrNoCloudAccess, err)
	}
	return err
}

// awsCloud answers the AWS dialect's questions with the AWS adapter.
type awsCloud struct{ clients *clients.Set }

func (a awsCloud) Addresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	client, err := a.clients.AWS(ctx)
	if err != nil {
		return nil, err
	}
	_, addresses, err := client.ServiceFrontend(ctx, svc, freshness)
	if errors.Is(err, aws.ErrNotFound) {
		return nil, nil
	}
	return addresses, err
}

func (a awsCloud) Annotations(ctx context.Context, controller string, addresses []netip.Addr, subnetIDs []string) (map[string]string, error) {
	client, err := a.clients.AWS(ctx)
	if err != nil {
		return nil, err
	}
	request := aws.AnnotationRequest{Controller: aws.Controller(controller), Addresses: addresses, SubnetIDs: subnetIDs}
	if !slices.Contains(aws.Controllers(), request.Controller) {
		request.Controller = aws.CloudProvider
	}
	return client.Annotations(ctx, request)
}
