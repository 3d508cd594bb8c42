package model

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
)

// Subnet is a subnet's ranges and what is known of the addresses in use.
type Subnet struct {
	ID      armid.ID
	Ranges  []address.Subnet
	Holders map[netip.Addr]string // the ID of each IP configuration
	// Complete says that nothing shows of an address in use which Holders lacks.
	Complete bool
	// DelegatedTo is the service that the subnet is set aside for, if any.
	DelegatedTo string
}

// RangeOf returns the range that holds ip.
func (s *Subnet) RangeOf(ip netip.Addr) (address.Subnet, bool) {
	for _, candidate := range s.Ranges {
		if candidate.Contains(ip) {
			return candidate, true
		}
	}
	return address.Subnet{}, false
}

func (s *Subnet) String() string {
	ranges := make([]string, len(s.Ranges))
	for i, r := range s.Ranges {
		ranges[i] = r.String()
	}
	return fmt.Sprintf("subnet %q (%s)", s.ID.ChildName, strings.Join(ranges, ", "))
}
