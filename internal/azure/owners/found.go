package owners

import (
	"fmt"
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

// Label names the frontend in one short row: its address, and its first Service or else its name.
func (f Found) Label() string {
	address, services := f.Frontend.Address.String(), f.View.ServiceNames(f.Frontend)
	if f.IP().IsValid() {
		address = f.IP().String()
	}
	switch len(services) {
	case 0:
		return fmt.Sprintf("%s, %s, no known Service", address, f.Frontend)
	case 1:
		return fmt.Sprintf("%s, Service %s", address, services[0])
	default:
		return fmt.Sprintf("%s, Service %s and %d more", address, services[0], len(services)-1)
	}
}
