package frontend

import (
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/batch"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
)

// Writer carries out what resources ask of load balancers, as one cluster shows them.
type Writer struct {
	*read.Reader
	*Run
}

// Run is what the resources of one Terraform run share, whichever cluster each works with.
type Run struct {
	Siblings *siblings.Run

	queues   batch.Queues
	ledger   ledger
	reserved private.Reservations
}
