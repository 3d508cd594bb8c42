package model

import (
	"net/netip"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// These names are stored in users' clouds.
func TestTheNamesOfNotesNeverChange(t *testing.T) {
	subnet, err := armid.SubnetType.ParseID("/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/s")
	check.Must(t, err)
	at := Address{Subnet: subnet, Private: netip.MustParseAddr("10.50.1.30")}
	check.Same(t, "the held note", Held.Build(at).Name, "lbfrontend-held-b6c72c595f")
	check.Same(t, "the left note", Left.Build(at).Name, "lbfrontend-left-b6c72c595f")
	check.Same(t, "the spare name", at.SpareName("web"), "web-b6c72c595f")
}
