package dialect

import (
	"context"
	"errors"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Live is the Cloud that reads Azure. It connects only when it is asked something.
type Live struct {
	// Connect returns the reader for the provider's own cluster.
	Connect func(context.Context) (*read.Reader, error)
	// Ignore returns the provider's ignore rules.
	Ignore func(context.Context) (ownership.IgnoreRules, error)
}

// reader returns the reader for the cluster of the sources.
func (l Live) reader(ctx context.Context, from dialect.Sources) (*read.Reader, error) {
	reader, err := l.Connect(ctx)
	if err != nil || from.Cluster == nil {
		return reader, err
	}
	return read.NewReader(reader.Client, from.Cluster), nil
}

// ask connects and asks one question. It marks the errors of a provider that is not meant to read Azure. Any other error counts.
func ask[T any](ctx context.Context, live Live, from dialect.Sources, question func(*read.Reader) (T, error)) (T, error) {
	var answer T
	reader, err := live.reader(ctx, from)
	if err == nil {
		answer, err = question(reader)
	}
	if errors.Is(err, api.ErrNoSubscription) || api.Forbidden(err) {
		err = noAccess(err)
	}
	return answer, err
}

// PublicIP implements Cloud.
func (l Live) PublicIP(ctx context.Context, from dialect.Sources, addr netip.Addr) (name, resourceGroup string, err error) {
	id, err := ask(ctx, l, from, func(reader *read.Reader) (armid.ID, error) {
		return PublicIPWithAddress(ctx, reader, addr, from.Freshness)
	})
	return id.Name, id.Group.Name, err
}

// CheckMove implements Cloud.
func (l Live) CheckMove(ctx context.Context, from dialect.Sources, svc workload.Service, addresses []netip.Addr) error {
	_, err := ask(ctx, l, from, func(reader *read.Reader) (struct{}, error) {
		return struct{}{}, CheckServiceMove(ctx, reader, svc, addresses, from.Freshness)
	})
	return err
}

// DeadAddresses implements Cloud.
func (l Live) DeadAddresses(ctx context.Context, from dialect.Sources, svc workload.Service) ([]netip.Addr, error) {
	return ask(ctx, l, from, func(reader *read.Reader) ([]netip.Addr, error) {
		return DeadAddresses(ctx, reader, svc, from.Freshness)
	})
}

// PerishableAddresses implements Cloud.
func (l Live) PerishableAddresses(ctx context.Context, from dialect.Sources, svc workload.Service) ([]netip.Addr, error) {
	return ask(ctx, l, from, func(reader *read.Reader) ([]netip.Addr, error) {
		return PerishableAddresses(ctx, reader, svc, from.Freshness)
	})
}
