package frontend

import (
	"slices"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/batch"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
)

// Writer carries out what resources ask of load balancers, as one cluster shows them.
type Writer struct {
	*read.Reader
	*Run
}

// Run is what the resources of one Terraform run share, whichever cluster each works with. The zero Run is ready for use.
type Run struct {
	queues   batch.Queues
	ledger   ledger
	reserved private.Reservations
}

// ledger is what the resources of one Terraform run need to know of each other.
// It lasts no longer than the process, and overrules no owner and no claim.
type ledger struct {
	mu       sync.Mutex
	created  map[string]model.Token
	released map[string][]model.Address // by load balancer
	inState  map[model.Token]bool
}

// noteCreated records that a new resource has taken an object.
func (l *ledger) noteCreated(object string, by model.Token) {
	l.mu.Lock()
	defer l.mu.Unlock()
	set(&l.created, object, by)
}

// superseded reports whether a newer resource has taken the object, as happens
// under create_before_destroy. The older one must then not remove it.
func (l *ledger) superseded(object string, older model.Token) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	newer, taken := l.created[object]
	return taken && newer != older
}

// noteReleased records that a resource has dropped its claim on an address.
func (l *ledger) noteReleased(lb armid.ID, at model.Address) {
	l.mu.Lock()
	defer l.mu.Unlock()
	set(&l.released, lb.Key(), append(l.released[lb.Key()], at))
}

// releasedOn returns the released addresses that no resource has taken since.
func (l *ledger) releasedOn(lb armid.ID) []model.Address {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.released[lb.Key()]), func(at model.Address) bool { return l.created[frontendObject(lb, at)] != "" })
}

// NoteInState records that a resource of this run's state has the token. Terraform
// plans a replacement as a creation, which would otherwise warn of its own pin.
func (r *Run) NoteInState(token model.Token) {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	set(&r.ledger.inState, token, true)
}

func (l *ledger) isInState(token model.Token) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.inState[token]
}

func set[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

func frontendObject(lb armid.ID, at model.Address) string { return lb.Key() + " " + at.Key() }
