package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/api/compute/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Write makes or deletes one object. The provider changes none.
type Write struct {
	Object model.Object
	Delete bool
	// Read describes what was read: the object if it exists, with its claims, and all that uses it.
	Read   []ownership.Entry
	Intent ownership.Intent
}

func (w Write) String() string {
	if w.Delete {
		return "delete " + w.Object.String()
	}
	return "create " + w.Object.String()
}

func (w Write) guard() error {
	entry := w.Object.Entry()
	others := slices.DeleteFunc(slices.Clone(w.Read), func(other ownership.Entry) bool { return other.Key == entry.Key })
	switch wasRead := len(others) < len(w.Read); {
	case w.Delete && !wasRead:
		return &ownership.TrespassError{Entry: entry, Action: "remove", Why: "was not read"}
	case w.Delete:
		return ownership.Guard(w.Read, others, w.Intent)
	default:
		return ownership.Guard(others, append(slices.Clip(others), entry), w.Intent)
	}
}

const (
	// maxRaces is how often a write that may have lost a race is sent. A controller's passing reservation can come and go between two reads.
	maxRaces = 5
	// maxWrites ends a contest with something that undoes the write.
	maxWrites = 10
)

var errReplaced = errors.New("it was replaced after it was read")

// Converge is the one path of every write. Next reads afresh, and returns the write that is still needed, or nil if there is none.
// It may return wait.Again. Only a read ends the loop, so a lost answer and a concurrent controller need no code of their own.
func (c *Client) Converge(ctx context.Context, what string, next func(context.Context) (*Write, error)) error {
	var refused error
	races, writes := 0, 0
	return wait.Until(ctx, what, func(ctx context.Context) error {
		for {
			write, err := next(ctx)
			switch {
			case err != nil || write == nil:
				return err
			case refused != nil:
				return refused
			case writes == maxWrites:
				return fmt.Errorf("the provider sent the request to %s %d times, and it never took effect", write, writes)
			}
			if err := write.guard(); err != nil {
				return err
			}
			if err = c.send(ctx, *write); err == nil {
				writes++
				continue
			}
			failure := fmt.Errorf("the request to %s failed: %w", write, err)
			if lostRace(err) {
				races++
			}
			if Transient(err) || errors.Is(err, errReplaced) || lostRace(err) && races < maxRaces {
				return wait.Again(failure)
			}
			refused = failure
		}
	})
}

func (c *Client) send(ctx context.Context, write Write) error {
	id := write.Object.ID
	defer c.forget(id)
	send := func() (*compute.Operation, error) { return c.calls.insert(ctx, write.Object) }
	if write.Delete {
		// No deletion is conditional, so this is the last moment to see that the name is another object's.
		now, err := c.Get(ctx, id, snapshot.Fresh)
		switch {
		case NotFound(err):
			return nil
		case err != nil:
			return err
		case now.Number != write.Object.Number:
			return errReplaced
		}
		send = func() (*compute.Operation, error) { return c.calls.delete(ctx, id) }
	}
	wait.Writing(ctx, write.String())
	operation, err := send()
	if err == nil {
		err = c.finish(ctx, id, operation)
	}
	if err = plain(err); write.Delete && NotFound(err) {
		return nil
	}
	return err
}

// forget keeps the shared reads of this run from showing the time before a write.
func (c *Client) forget(id model.ID) {
	c.objects.Forget(id)
	c.lists.Forget(listing{region: model.Region{Project: id.Region.Project}, collection: id.Collection})
	c.lists.Forget(listing{region: id.Region, collection: id.Collection})
}

// finish waits for an operation, which is in the place of its object. A wait may return before it is done.
func (c *Client) finish(ctx context.Context, object model.ID, operation *compute.Operation) error {
	id := object
	id.Name = operation.Name
	err := wait.Until(ctx, "Google Cloud to finish the operation", func(ctx context.Context) error {
		if operation.Name == "" {
			return errNotCompute
		}
		if operation.Status == "DONE" {
			return nil
		}
		latest, err := c.calls.await(ctx, id)
		switch err = plain(err); {
		case Transient(err):
			return wait.Again(err)
		case err != nil:
			// The operation's absence must not pass for that of the object.
			return fmt.Errorf("waiting for operation %s: %s", id.Name, err.Error())
		case latest.Status != "DONE":
			return wait.Again(errors.New("it is still running"))
		}
		operation = latest
		return nil
	})
	if err != nil || operation.Error == nil {
		return err
	}
	refused := &Error{Status: int(operation.HttpErrorStatusCode), Message: operation.HttpErrorMessage}
	if problems := operation.Error.Errors; len(problems) > 0 && problems[0] != nil {
		refused.Reason, refused.Message = problems[0].Code, problems[0].Message
	}
	return refused
}
