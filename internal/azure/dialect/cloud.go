package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Live is the Cloud that reads Azure. It connects only when it is asked something.
type Live func(context.Context) (*azure.Reader, error)

// ask connects and asks one question. It marks the errors of a provider that is not meant to read Azure. Any other error counts.
func ask[T any](ctx context.Context, connect Live, question func(*azure.Reader) (T, error)) (T, error) {
	var answer T
	reader, err := connect(ctx)
	if err == nil {
		answer, err = question(reader)
	}
	if errors.Is(err, azure.ErrNoSubscription) || azure.Forbidden(err) {
		err = fmt.Errorf("%w: %w", ErrNoCloudAccess, err)
	}
	return answer, err
}

// PublicIP implements Cloud.
func (l Live) PublicIP(ctx context.Context, addr netip.Addr, freshness snapshot.Freshness) (name, resourceGroup string, err error) {
	id, err := ask(ctx, l, func(r *azure.Reader) (azure.ID, error) { return r.PublicIPWithAddress(ctx, addr, freshness) })
	return id.Name, id.Group.Name, err
}

// CheckMove implements Cloud.
func (l Live) CheckMove(ctx context.Context, svc workload.Service, addresses []netip.Addr, freshness snapshot.Freshness) error {
	_, err := ask(ctx, l, func(r *azure.Reader) (struct{}, error) {
		return struct{}{}, r.CheckServiceMove(ctx, svc, addresses, freshness)
	})
	return err
}

// DeadAddresses implements Cloud.
func (l Live) DeadAddresses(ctx context.Context, svc workload.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	return ask(ctx, l, func(r *azure.Reader) ([]netip.Addr, error) { return r.DeadAddresses(ctx, svc, freshness) })
}

// PerishableAddresses implements Cloud.
func (l Live) PerishableAddresses(ctx context.Context, svc workload.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	return ask(ctx, l, func(r *azure.Reader) ([]netip.Addr, error) { return r.PerishableAddresses(ctx, svc, freshness) })
}
