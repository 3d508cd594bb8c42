package cluster

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Moves is what the resources of one run know of each other's moves in one cluster.
type Moves struct {
	addressLocks sync.Map // netip.Addr to *sync.Mutex

	mu sync.Mutex
	// waitsFor has, for each Service that waits for an address, the Service that holds it.
	waitsFor map[workload.Name]workload.Name
}

// LockAddresses lets one caller at a time check that addresses are free and then ask for them, so
// that two resources of one apply cannot both find the same address free.
func (m *Moves) LockAddresses(addresses []netip.Addr) (unlock func()) {
	var held []*sync.Mutex
	for _, addr := range slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare)) {
		stored, _ := m.addressLocks.LoadOrStore(addr, new(sync.Mutex))
		if lock, ok := stored.(*sync.Mutex); ok {
			lock.Lock()
			held = append(held, lock)
		}
	}
	return func() {
		for _, lock := range held {
			lock.Unlock()
		}
	}
}

// Wait records that only the holder keeps a Service from its new address. It reports whether the holder
// waits for that Service in turn, however indirectly. Then neither can move first, and they must exchange.
func (m *Moves) Wait(waiter, holder workload.Name) (inCircle bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waitsFor == nil {
		m.waitsFor = map[workload.Name]workload.Name{}
	}
	m.waitsFor[waiter] = holder
	for range len(m.waitsFor) {
		holder = m.waitsFor[holder]
		if holder == waiter {
			return true
		}
	}
	return false
}

// StopWaiting ends what Wait recorded.
func (m *Moves) StopWaiting(waiter workload.Name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.waitsFor, waiter)
}
