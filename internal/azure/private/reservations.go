package private

import (
	"net/netip"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
)

// Reservations keeps specs that choose private addresses at the same time from choosing the same one.
type Reservations struct {
	mu        sync.Mutex
	claimants map[reservation]string
}

type reservation struct {
	subnet string
	ip     netip.Addr
}

// Reserve sets an address aside for a claimant, unless another has it.
func (r *Reservations) Reserve(subnet armid.ID, ip netip.Addr, claimant string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := reservation{subnet: subnet.Key(), ip: ip}
	if holder, taken := r.claimants[key]; taken {
		return holder == claimant
	}
	r.hold(key, claimant)
	return true
}

// Of returns the addresses that are set aside for a claimant, such as the one that its predecessor had.
func (r *Reservations) Of(subnet armid.ID, claimant string) []netip.Addr {
	r.mu.Lock()
	defer r.mu.Unlock()
	var ips []netip.Addr
	for key, holder := range r.claimants {
		if key.subnet == subnet.Key() && holder == claimant {
			ips = append(ips, key.ip)
		}
	}
	return ips
}

// MarkTaken keeps every claimant from an address that Azure says is in use.
func (r *Reservations) MarkTaken(subnet armid.ID, ip netip.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hold(reservation{subnet: subnet.Key(), ip: ip}, "")
}

func (r *Reservations) hold(key reservation, claimant string) {
	if r.claimants == nil {
		r.claimants = map[reservation]string{}
	}
	r.claimants[key] = claimant
}
