package owners

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// requests indexes the Services by what they ask for or are served by.
type requests struct {
	byAddress      map[netip.Addr][]workload.Service
	byPublicIPName map[string][]workload.Service
	byPoolName     map[string]workload.Name
}

func indexRequests(census workload.Census) *requests {
	index := &requests{
		byAddress:      map[netip.Addr][]workload.Service{},
		byPublicIPName: map[string][]workload.Service{},
		byPoolName:     map[string]workload.Name{},
	}
	for _, svc := range census.Services() {
		for _, addr := range slices.Concat(model.RequestedAddresses(svc), svc.Addresses) {
			index.byAddress[addr] = append(index.byAddress[addr], svc)
		}
		for _, name := range model.RequestedPublicIPNames(svc) {
			name = strings.ToLower(name)
			index.byPublicIPName[name] = append(index.byPublicIPName[name], svc)
		}
		if model.Handles(svc) {
			index.byPoolName[svc.Name.Namespace+"-"+svc.Name.Name] = svc.Name
		}
	}
	return index
}

// of returns the Services that ask for an address by its value or by its public IP's name, or that show it.
func (r *requests) of(ip netip.Addr, publicIPName string) []workload.Service {
	return slices.Concat(r.byAddress[ip], r.byPublicIPName[strings.ToLower(publicIPName)])
}

// AddressClaims returns a function that gives the Services' claims on a public IP. A deleted address cannot
// be had back, so even a Service that the controller does not serve at the moment counts.
func AddressClaims(census workload.Census) func(*model.PublicIP) []ownership.Claim {
	index := indexRequests(census)
	return func(ip *model.PublicIP) []ownership.Claim {
		var names []workload.Name
		for _, svc := range index.of(ip.IP, ip.ID.Name) {
			names = append(names, svc.Name)
		}
		var claims []ownership.Claim
		for _, name := range workload.Distinct(names) {
			claims = append(claims, ownership.ClaimOf(workload.ServiceRef(name)))
		}
		return claims
	}
}
