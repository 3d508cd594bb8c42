package frontend

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
)

// ledger is what the resources of one Terraform run have taken and given up on each load balancer.
// It lasts no longer than the process, and overrules no owner and no claim.
type ledger struct {
	mu    sync.Mutex
	pages map[string]*page
}

// page is about one load balancer.
type page struct {
	// turn lets one resource at a time create or destroy the load balancer itself.
	turn *semaphore.Weighted
	// created says that a new resource has taken the load balancer, and kept that an old one could not give it up.
	created, kept bool
	successors    map[model.Token]edit.Successor
	released      []model.Address
}

func (l *ledger) with(lb armid.ID, use func(*page)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pages == nil {
		l.pages = map[string]*page{}
	}
	if l.pages[lb.Key()] == nil {
		l.pages[lb.Key()] = &page{turn: semaphore.NewWeighted(1), successors: map[model.Token]edit.Successor{}}
	}
	use(l.pages[lb.Key()])
}

// awaitTurn waits until no other resource creates or destroys the load balancer. After a rename both do, side by side.
func (l *ledger) awaitTurn(ctx context.Context, lb armid.ID) (end func(), err error) {
	var turn *semaphore.Weighted
	l.with(lb, func(p *page) { turn = p.turn })
	if err := turn.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("waiting for another resource's work on load balancer %q: %w", lb.Name, err)
	}
	return func() { turn.Release(1) }, nil
}

func (l *ledger) noteKept(lb armid.ID) { l.with(lb, func(p *page) { p.kept = true }) }

// kept reports whether a destroy of the load balancer has failed, so that its resource is still in the state.
func (l *ledger) kept(lb armid.ID) (kept bool) {
	l.with(lb, func(p *page) { kept = p.kept })
	return kept
}

func (l *ledger) noteCreated(lb armid.ID) { l.with(lb, func(p *page) { p.created = true }) }

// created reports whether a new resource has taken the load balancer, as happens under create_before_destroy.
func (l *ledger) created(lb armid.ID) (created bool) {
	l.with(lb, func(p *page) { created = p.created })
	return created
}

// announce records the request's new specs before any read, so that a destroy beside it leaves their
// frontends. The function that it returns forgets those that came to hold nothing.
func (l *ledger) announce(request edit.Request) (withdraw func()) {
	specs := slices.DeleteFunc(slices.Clone(request.Frontends), func(spec edit.FrontendSpec) bool { return spec.Established })
	l.with(request.LoadBalancer, func(p *page) {
		for _, spec := range specs {
			p.successors[spec.Token] = edit.Successor{FrontendSpec: spec}
		}
	})
	return func() {
		l.with(request.LoadBalancer, func(p *page) {
			for _, spec := range specs {
				if !p.successors[spec.Token].Held {
					delete(p.successors, spec.Token)
				}
			}
		})
	}
}

// noteHeld records that a new spec has its address.
func (l *ledger) noteHeld(lb armid.ID, spec edit.FrontendSpec) {
	l.with(lb, func(p *page) {
		p.successors[spec.Token] = edit.Successor{FrontendSpec: spec, Held: true}
		p.released = slices.DeleteFunc(p.released, spec.Address.Same)
	})
}

func (l *ledger) successorsOn(lb armid.ID) (successors []edit.Successor) {
	l.with(lb, func(p *page) { successors = slices.Collect(maps.Values(p.successors)) })
	return successors
}

// noteReleased records that a resource has dropped its claim on an address.
func (l *ledger) noteReleased(lb armid.ID, at model.Address) {
	l.with(lb, func(p *page) { p.released = append(p.released, at) })
}

// releasedOn returns the released addresses that no resource has taken since.
func (l *ledger) releasedOn(lb armid.ID) (released []model.Address) {
	l.with(lb, func(p *page) { released = slices.Clone(p.released) })
	return released
}
