package owners

import (
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
)

// Found is a frontend and the view that it is in.
type Found struct {
	View     *View
	Frontend *model.Part
}

// IP returns the frontend's address, which is invalid for a prefix and for a public IP that could not be read.
func (f Found) IP() netip.Addr { return f.View.IP(f.Frontend.Address) }

// ID returns the frontend's ARM ID.
func (f Found) ID() armid.ID { return f.View.LoadBalancer.FrontendID(f.Frontend) }
