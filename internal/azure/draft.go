package azure

import (
	"errors"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// step is a pure edit of a load balancer. It returns the view's own document if
// there is nothing to do, as it must once its edit has been written.
type step func(*View) (*LoadBalancer, ownership.Intent, error)

// change is a sequence of steps that is written whole or not at all.
type change struct {
	steps []step

	// removes says that a frontend may go, and so asks for an examined view.
	removes bool

	// known are the Services of which the steps need to know whether they are gone.
	known []workload.Name
	// blank is what to start from if the load balancer does not exist.
	blank *LoadBalancer
}

// draft is a load balancer as it was read, and as some changes would leave it.
type draft struct {
	read, revised *View
	intents       []ownership.Intent
}

func newDraft(read *View) *draft { return &draft{read: read, revised: read} }

func (d *draft) changed() bool { return d.revised != d.read }

// add applies the change, or leaves the draft as it was. Each step passes the
// guard, so that a change that trespasses fails by itself and spoils no shared write.
func (d *draft) add(ch change) error {
	view, intents := d.revised, d.intents
	for _, edit := range ch.steps {
		lb, intent, err := edit(view)
		if err != nil {
			return err
		}
		if lb == view.LoadBalancer {
			continue
		}
		// Owners are costly to work out, and the guard asks for them only where something may go.
		before := view.Entries
		if intent.DropsNothing() {
			before = view.LoadBalancer.contents
		}
		if err := ownership.Guard(before(), lb.contents(), intent); err != nil {
			return err
		}
		view, intents = view.of(lb), append(intents, intent)
	}
	d.revised, d.intents = view, intents
	return nil
}

// write returns the one PUT that makes every change.
func (d *draft) write() (*write, error) { return d.read.put(d.revised.LoadBalancer, d.intents...) }

// put returns the write of a revision. The guard is shown what the bytes to be sent parse to.
func (v *View) put(revised *LoadBalancer, intents ...ownership.Intent) (*write, error) {
	if v.outside.presumed {
		return nil, errors.New("a write was built on a preview, and this is a bug in the provider")
	}
	body := revised.body()
	written, err := parseLoadBalancer(body)
	if err != nil {
		return nil, err
	}
	return &write{id: v.LoadBalancer.ID, etag: v.LoadBalancer.etag, body: body, before: v.Entries(), after: written.contents(), intents: intents}, nil
}
