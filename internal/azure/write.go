package azure

import (
	"context"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// maxAcceptedWrites stops a change that Azure accepts and a read never shows.
const maxAcceptedWrites = 8

// write is one conditional PUT or DELETE, with what the guard needs to judge it.
type write struct {
	id     ID
	etag   string // empty to create
	body   []byte // nil to delete
	before []ownership.Entry
	after  []ownership.Entry // read back from body
	// intents are those of the resources that share the write.
	intents []ownership.Intent
}

// deletion returns the DELETE of a whole object.
func deletion(id ID, etag string, whole ownership.Entry, intent ownership.Intent) *write {
	return &write{id: id, etag: etag, before: []ownership.Entry{whole}, intents: []ownership.Intent{intent}}
}

// converge is the one path by which anything is written to Azure. Next reads
// fresh and returns the write that is still needed, or nil. Only a read ends the
// loop, so a write whose answer was lost is settled like any other. Errors from
// next are final unless it wraps them with retry. OnSetback may be nil.
func (c *Client) converge(ctx context.Context, id ID, next func(context.Context) (*write, error), onSetback func(error)) error {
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
				return fmt.Errorf("%s does not keep the change, although Azure accepted it %d times; is something undoing it?", id.Name, accepted)
			}
			if err := ownership.Guard(w.before, w.after, w.intents...); err != nil {
				return err
			}
			err = c.send(ctx, w.id, w.etag, w.body)
			if w.id.Is(PublicIPType) {
				c.snapshots.publicIPs.forget(w.id.Group)
			}
			if err != nil && !vanished(err, w) {
				return retry(err)
			}
			accepted++
		}
	})
}

// vanished reports whether the object went between the read and the write. The next read will show it.
func vanished(err error, w *write) bool { return NotFound(err) && w.etag != "" }

// retry marks an error from Azure for another attempt, if one may succeed.
func retry(err error) error {
	if delay, ok := passing(err); err != nil && ok && !errors.Is(err, context.Canceled) {
		return wait.AgainAfter(delay, err)
	}
	return err
}

// writable returns why the document cannot be written at the moment.
func (d document) writable(id ID) error {
	if d.state.busy() {
		return wait.Again(fmt.Errorf("%s is in state %s, and a write would cancel that operation", id.Name, d.state))
	}
	if d.etag == "" && d.fields["id"] != nil {
		return fmt.Errorf("%s came with no ETag, so it cannot be written safely", id.Name)
	}
	return nil
}
