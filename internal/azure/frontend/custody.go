package frontend

import (
	"context"
	"fmt"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Custody is what must be safe before a handover moves anything.
type Custody struct {
	// PublicIPs lose the tags by which the controller would delete them.
	PublicIPs []armid.ID
	// MayBeCached says that one of them may have lost its tags only a moment ago.
	MayBeCached bool
	// Linked are frontends whose private link services, if the controller made them, pass to LinkOwner.
	Linked    []armid.ID
	LinkOwner workload.Name
}

// Secure returns once the controller can no longer act on the old tags.
func (c Custody) Secure(ctx context.Context, reader *read.Reader) error {
	cached, err := c.passLinks(ctx, reader)
	if err != nil {
		return err
	}
	for _, id := range c.PublicIPs {
		sent, err := editTags(ctx, reader, id, edit.Untag)
		if err != nil {
			return api.Denied(err, refusal.At("addresses"), "change the tags of", id)
		}
		cached = cached || sent
	}
	if !cached && !c.MayBeCached {
		return nil
	}
	if err := waitForCache(ctx, reader, time.Now()); err != nil {
		return err
	}
	for _, id := range c.PublicIPs {
		if err := confirmKept(ctx, reader, edit.FrontendSpec{Address: model.Address{PublicIP: id}}); err != nil {
			return err
		}
	}
	return nil
}

// passLinks reports whether it sent a write.
func (c Custody) passLinks(ctx context.Context, reader *read.Reader) (sent bool, err error) {
	for _, frontend := range c.Linked {
		err := reader.Converge(ctx, frontend, func(ctx context.Context) (*model.Write, error) {
			links, err := reader.PrivateLinks(ctx, frontend.Group)
			if err != nil {
				return nil, api.Retry(err)
			}
			write, err := edit.PassLink(links, frontend, c.LinkOwner)
			sent = sent || write != nil
			return write, err
		}, nil)
		if err != nil {
			return sent, fmt.Errorf("giving the private link service of frontend %q to Service %s: %w", frontend.ChildName, c.LinkOwner, err)
		}
	}
	return sent, nil
}

// Vacate waits until no frontend of the load balancer has the address. It removes one that the controller left and that nothing uses.
func Vacate(ctx context.Context, reader *read.Reader, id armid.ID, at model.Address, ignore ownership.IgnoreRules) error {
	release := edit.Releasing{Request: edit.Request{LoadBalancer: id, Ignore: ignore}, Spec: edit.FrontendSpec{Address: at, Retain: model.RetainFrontend}}
	return reader.Converge(ctx, id, func(ctx context.Context) (*model.Write, error) {
		view, err := reader.View(ctx, id, snapshot.Fresh)
		if api.NotFound(err) || err == nil && view.LoadBalancer.FrontendAt(at) == nil {
			return nil, nil
		}
		if err == nil {
			view, err = reader.Examine(ctx, view, snapshot.Fresh)
		}
		if err != nil {
			return nil, api.Retry(err)
		}
		write, err := writeOf(view, release.Vacate())
		if write == nil && err == nil {
			return nil, wait.Again(fmt.Errorf("%s is still on %s", at, view.LoadBalancer.FrontendAt(at)))
		}
		return write, err
	}, nil)
}

// MovePins puts pins on the frontend that has the address.
func MovePins(ctx context.Context, reader *read.Reader, id armid.ID, pins []ownership.Key, to model.Address) error {
	return reader.Converge(ctx, id, func(ctx context.Context) (*model.Write, error) {
		view, err := reader.View(ctx, id, snapshot.Fresh)
		if err != nil {
			return nil, api.Retry(err)
		}
		return writeOf(view, edit.MovePins(pins, to))
	}, nil)
}

// writeOf returns nil if the change leaves the load balancer as it is.
func writeOf(view *owners.View, change edit.Change) (*model.Write, error) {
	draft := edit.NewDraft(view)
	if err := draft.Add(change); err != nil || !draft.Changed() {
		return nil, err
	}
	if err := api.CheckWritable(view.LoadBalancer.Document, view.LoadBalancer.ID); err != nil {
		return nil, err
	}
	return draft.Write()
}
