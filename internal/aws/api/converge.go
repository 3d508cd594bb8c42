package api

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

const (
	defaultSettleTime  = 30 * time.Second
	defaultListingTime = 5 * time.Second
	// lagTime is how long a refusal that usually passes by itself is waited out.
	lagTime = 5 * time.Minute
	// maxRepeats bounds how often an accepted write is sent while something keeps undoing it.
	maxRepeats = 3
)

// A decider reads fresh and returns the next write, or nil when the goal is
// reached. It returns wait.Again while there is nothing to do but wait.
type decider func(context.Context) (*model.Write, error)

// Converge is the one write path. It sends what decide asks for, one request at
// a time, until decide is content. Every write is so both decided on a new read
// and confirmed by one, which also settles a write whose answer was lost.
func (c *Client) Converge(ctx context.Context, goal string, decide decider) error {
	run := convergence{writers: c.writers(), settleTime: c.SettleTime, history: map[string]*attempts{}}
	return wait.Until(ctx, goal, func(ctx context.Context) error {
		for {
			next, err := decide(ctx)
			switch {
			case IsThrottled(err):
				return wait.Again(err)
			case err != nil || next == nil:
				return err
			}
			if err := run.send(ctx, next); err != nil {
				return err
			}
		}
	})
}

type convergence struct {
	writers    writers
	settleTime time.Duration
	history    map[string]*attempts
}

// attempts is the record of one write.
type attempts struct {
	first, lastAccepted time.Time
	accepted            int
}

func (run convergence) send(ctx context.Context, next *model.Write) error {
	if err := ownership.Guard(next.Before, next.After, next.Intent); err != nil {
		return err
	}
	record := run.history[next.What]
	if record == nil {
		record = &attempts{first: time.Now()}
		run.history[next.What] = record
	}
	switch {
	case time.Since(record.lastAccepted) < run.settleTime:
		return wait.Again(fmt.Errorf("AWS accepted the request to %s, and does not show the result yet", next.What))
	case record.accepted == maxRepeats:
		return &refusal.Error{
			Summary: "A change does not last",
			Detail:  fmt.Sprintf("The provider asked AWS to %s. AWS accepted that %d times, and each time the change was undone.", next.What, maxRepeats),
			Cure:    "Look in CloudTrail to see who else changes this load balancer. Stop that change, or make your configuration match it.",
		}
	}

	tflog.Info(ctx, "Asking AWS to "+next.What)
	wait.Writing(ctx, next.What)
	err := next.Send(ctx, run.writers)
	lagging := (IsGone(err) || HasCode(err, next.LagCodes...)) && time.Since(record.first) < lagTime
	unseen := HasCode(err, next.UnseenCodes...) && time.Since(record.first) < run.settleTime
	switch {
	case err == nil:
		record.lastAccepted = time.Now()
		record.accepted++
		return nil
	case Transient(err), lagging, unseen:
		return wait.Again(err)
	}
	return fmt.Errorf("asking AWS to %s: %w", next.What, Explain(err))
}
