// Package offline gives tests the dialects of a provider that has no cloud settings.
package offline

import (
	"context"
	"errors"

	awsapi "github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	awsdialect "github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	azuredialect "github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	gcpdialect "github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
)

// Dialects returns every dialect. None of them can reach a cloud.
func Dialects() dialect.Set {
	noAzure := func(context.Context) (*read.Reader, error) { return nil, api.ErrNoSubscription }
	noAWS := func(context.Context) (*awsapi.Client, error) { return nil, errors.New("AWS is not configured") }
	noGCP := func(context.Context) (*reservation.Reserver, error) { return nil, gcpdialect.ErrNotConfigured }
	all := append(dialect.BareMetal(), azuredialect.New(azuredialect.Live{Connect: noAzure}), awsdialect.New(noAWS))
	return append(all, gcpdialect.New(gcpdialect.Cloud{Connect: noGCP})...)
}
