package api

import (
	"context"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// maxAcceptedWrites stops a change that Azure accepts and a read never shows.
const maxAcceptedWrites = 8

// Converge is the one path by which anything is written to Azure. Next reads
// fresh and returns the write that is still needed, or nil. Only a read ends the
// loop, so a write whose answer was lost is settled like any other. Errors from
// next are final unless it wraps them with retry. OnSetback may be nil.
func (c *Client) Converge(ctx context.Context, id armid.ID, next func(context.Context) (*model.Write, error), onSetback func(error)) error {
	accepted := 0
	return wait.Until(ctx, "the change to "+id.Name, func(ctx context.Context) (err error) {
		defer func() {
			if err != nil && onSetback != nil {
				onSetback(err)
			}
		}()
		for {
			w, err := next(ctx)
			if w == nil || err != nil {
				return err
			}
			if accepted == maxAcceptedWrites {
				return fmt.Errorf("%s does not keep the change, although Azure accepted it %d times. Check whether something is undoing it, such as an Azure Policy", id.Name, accepted)
			}
			if err := ownership.Guard(w.Before, w.After, w.Intents...); err != nil {
				return err
			}
			wait.Writing(ctx, w.String())
			err = c.send(ctx, w.ID, w.ETag, w.Body)
			if w.ID.Is(armid.PublicIPType) {
				c.snapshots.publicIPs.Forget(w.ID.Group)
			}
			if err != nil && !vanished(err, w) {
				return Retry(err)
			}
			accepted++
		}
	})
}

// vanished reports whether the object went between the read and the write. The next read will show it.
func vanished(err error, w *model.Write) bool { return NotFound(err) && w.ETag != "" }

// Retry marks an error from Azure for another attempt, if one may succeed.
func Retry(err error) error {
	if delay, ok := transient(err); err != nil && ok && !errors.Is(err, context.Canceled) {
		return wait.AgainAfter(delay, err)
	}
	return err
}

// CheckWritable returns why the document cannot be written at the moment.
func CheckWritable(d model.Document, id armid.ID) error {
	if d.State.Busy() {
		return wait.Again(fmt.Errorf("%s is in state %s, and a write would cancel that operation", id.Name, d.State))
	}
	if d.ETag == "" && d.Exists() {
		return fmt.Errorf("%s came with no ETag, so it cannot be written safely", id.Name)
	}
	return nil
}
