package azure

import (
	"net/netip"
	"slices"
	"sync"
)

// Writer carries out what resources ask of load balancers, as one cluster shows them.
type Writer struct {
	*Reader
	*Run
}

// Run is what the resources of one Terraform run share, whichever cluster each works with. The zero Run is ready for use.
type Run struct {
	queues   queues
	ledger   ledger
	reserved reservations
}

// ledger is what the resources of one Terraform run need to know of each other.
// It lasts no longer than the process, and overrules no owner and no claim.
type ledger struct {
	mu       sync.Mutex
	created  map[string]Token
	released map[string][]Address // by load balancer
	inState  map[Token]bool
}

// noteCreated records that a new resource has taken an object.
func (l *ledger) noteCreated(object string, by Token) {
	l.mu.Lock()
	defer l.mu.Unlock()
	set(&l.created, object, by)
}

// superseded reports whether a newer resource has taken the object, as happens
// under create_before_destroy. The older one must then not remove it.
func (l *ledger) superseded(object string, older Token) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	newer, taken := l.created[object]
	return taken && newer != older
}

// noteReleased records that a resource has dropped its claim on an address.
func (l *ledger) noteReleased(lb ID, at Address) {
	l.mu.Lock()
	defer l.mu.Unlock()
	set(&l.released, lb.Key(), append(l.released[lb.Key()], at))
}

// releasedOn returns the released addresses that no resource has taken since.
func (l *ledger) releasedOn(lb ID) []Address {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.released[lb.Key()]), func(at Address) bool { return l.created[frontendObject(lb, at)] != "" })
}

// NoteInState records that a resource of this run's state has the token. Terraform
// plans a replacement as a creation, which would otherwise warn of its own pin.
func (r *Run) NoteInState(token Token) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	set(&r.ledger.inState, token, true)
}

func (l *ledger) isInState(token Token) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.inState[token]
}

// reservations keeps claims that choose private addresses at the same time from choosing the same one.
type reservations struct {
	mu        sync.Mutex
	claimants map[reservation]string
}

type reservation struct {
	subnet string
	ip     netip.Addr
}

// reserve sets an address aside for a claimant, unless another has it.
func (r *reservations) reserve(subnet ID, ip netip.Addr, claimant string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := reservation{subnet: subnet.Key(), ip: ip}
	if holder, taken := r.claimants[key]; taken {
		return holder == claimant
	}
	r.hold(key, claimant)
	return true
}

// markTaken keeps every claimant from an address that Azure says is in use.
func (r *reservations) markTaken(subnet ID, ip netip.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hold(reservation{subnet: subnet.Key(), ip: ip}, "")
}

func set[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

func frontendObject(lb ID, at Address) string { return lb.Key() + " " + at.Key() }

func (r *reservations) hold(key reservation, claimant string) {
	if r.claimants == nil {
		r.claimants = map[reservation]string{}
	}
	r.claimants[key] = claimant
}
