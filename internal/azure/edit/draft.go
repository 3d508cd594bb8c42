package edit

import (
	"cmp"
	"errors"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Step is a pure edit of a load balancer. It returns the view's own document if
// there is nothing to do, as it must once its edit has been written.
type Step func(*owners.View) (*model.LoadBalancer, ownership.Intent, error)

// Change is a sequence of steps that is written whole or not at all.
type Change struct {
	Steps []Step

	// Removes says that a frontend may go, and so asks for an examined view.
	Removes bool

	// Known are the Services of which the steps need to know whether they are gone.
	Known []workload.Name
	// Blank is what to start from if the load balancer does not exist.
	Blank *model.LoadBalancer
}

// Join returns one change that makes all of these, or none.
func Join(changes ...Change) Change {
	var whole Change
	for _, ch := range changes {
		whole.Steps, whole.Known = append(whole.Steps, ch.Steps...), append(whole.Known, ch.Known...)
		whole.Removes, whole.Blank = whole.Removes || ch.Removes, cmp.Or(whole.Blank, ch.Blank)
	}
	return whole
}

// Draft is a load balancer as it was read, and as some changes would leave it.
type Draft struct {
	read, revised *owners.View
	intents       []ownership.Intent
}

// NewDraft starts a draft that changes nothing yet.
func NewDraft(read *owners.View) *Draft { return &Draft{read: read, revised: read} }

func (d *Draft) Changed() bool { return d.revised != d.read }

// View is the load balancer as the changes so far leave it.
func (d *Draft) View() *owners.View { return d.revised }

// Add applies the change, or leaves the draft as it was. Each step passes the
// guard, so that a change that trespasses fails by itself and spoils no shared write.
func (d *Draft) Add(ch Change) error {
	view, intents := d.revised, d.intents
	for _, edit := range ch.Steps {
		lb, intent, err := edit(view)
		if err != nil {
			return err
		}
		if lb == view.LoadBalancer {
			continue
		}
		// Owners are costly to work out, and the guard asks for them only where something may go.
		var before, after []ownership.Entry
		if intent.DropsNothing() {
			before, after = view.LoadBalancer.Differences(lb)
		} else {
			before, after = view.Entries(), lb.Contents()
		}
		if err := ownership.Guard(before, after, intent); err != nil {
			return err
		}
		view, intents = view.Of(lb), append(intents, intent)
	}
	d.revised, d.intents = view, intents
	return nil
}

// Write returns the one PUT that makes every change.
func (d *Draft) Write() (*model.Write, error) {
	return PutOn(d.read, d.revised.LoadBalancer, d.intents...)
}

// PutOn returns the write of a revision. The guard is shown what the bytes to be sent parse to.
func PutOn(view *owners.View, revised *model.LoadBalancer, intents ...ownership.Intent) (*model.Write, error) {
	if view.Outside.Presumed {
		return nil, errors.New("a write was built on a preview, and this is a bug in the provider")
	}
	body := revised.Body()
	written, err := revised.ParseNext(body)
	if err != nil {
		return nil, err
	}
	return &model.Write{ID: view.LoadBalancer.ID, ETag: view.LoadBalancer.ETag, Body: body, Before: view.Entries(), After: written.Contents(), Intents: intents}, nil
}
