package azure

import (
	"maps"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// step is a pure edit of a load balancer. It returns the view's own document if
// there is nothing to do, as it must once its edit has been written.
type step func(*View) (*LoadBalancer, ownership.Intent, error)

// change is a sequence of steps that is written whole or not at all.
type change struct {
	steps []step

	// removes says that a frontend may go, and so asks for an examined view.
	removes bool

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
func (d *draft) write() (*write, error) {
	merged := ownership.Intent{Declared: ownership.Set{}, Prior: ownership.Set{}, Listed: ownership.Set{}, Orphans: ownership.Set{}}
	for _, intent := range d.intents {
		maps.Copy(merged.Declared, intent.Declared)
		maps.Copy(merged.Prior, intent.Prior)
		maps.Copy(merged.Listed, intent.Listed)
		maps.Copy(merged.Orphans, intent.Orphans)
	}
	return d.read.put(d.revised.LoadBalancer, merged)
}

// put returns the write of a revision. The guard is shown what the bytes to be sent parse to.
func (v *View) put(revised *LoadBalancer, intent ownership.Intent) (*write, error) {
	body := revised.body()
	written, err := parseLoadBalancer(body)
	if err != nil {
		return nil, err
	}
	return &write{id: v.LoadBalancer.ID, etag: v.LoadBalancer.etag, body: body, before: v.Entries(), after: written.contents(), intent: intent}, nil
}
