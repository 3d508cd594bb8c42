package aws

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

const (
	defaultSettleTime = 30 * time.Second
	// lagTime is how long a refusal that usually passes by itself is waited out.
	lagTime = 5 * time.Minute
	// maxRepeats bounds how often an accepted write is sent while something keeps undoing it.
	maxRepeats = 3
)

// A write is one request, with what the guard needs to judge it.
type write struct {
	// what follows "to" in a sentence, and tells this write from others.
	what string

	// before is the object as it was just read, and after what the request will make of it.
	before, after []ownership.Entry
	intent        ownership.Intent

	send func(context.Context, Writers) error

	// lagCodes are refusals that pass once AWS has caught up with an earlier change.
	lagCodes []string
}

// Writers are the requests that change something. Only a write that has passed the guard is handed them.
type Writers interface {
	CreateLoadBalancer(ctx context.Context, lb LoadBalancer) (ARN, error)
	DeleteLoadBalancer(ctx context.Context, lb LoadBalancer) error
	AddTags(ctx context.Context, arn ARN, tags Tags) error
	RemoveTags(ctx context.Context, arn ARN, keys []string) error
	SetSecurityGroups(ctx context.Context, lb LoadBalancer, ids []string) error
	SetAddressType(ctx context.Context, lb LoadBalancer, to AddressType, zones Zones) error
	SetZones(ctx context.Context, lb LoadBalancer, zones Zones) error
	PutListener(ctx context.Context, lb ARN, listener Listener) error
	DeleteListener(ctx context.Context, arn ARN) error
	CreateTargetGroup(ctx context.Context, group TargetGroup, port int32) error
	SetHealthCheck(ctx context.Context, group ARN, health HealthCheck) error
	SetGroupAttributes(ctx context.Context, group ARN, attributes map[string]string) error
	DeleteTargetGroup(ctx context.Context, group ARN) error
	RevokeRule(ctx context.Context, holderID string, rule groupReference) error
	DeleteSecurityGroup(ctx context.Context, id string) error
}

// A decider reads fresh and returns the next write, or nil when the goal is
// reached. It returns wait.Again while there is nothing to do but wait.
type decider func(context.Context) (*write, error)

// converge is the one write path. It sends what decide asks for, one request at
// a time, until decide is content. Every write is so both decided on a new read
// and confirmed by one, which also settles a write whose answer was lost.
func (c *Client) converge(ctx context.Context, goal string, decide decider) error {
	run := convergence{writers: c.writers(), settleTime: c.SettleTime, history: map[string]*sendings{}}
	return wait.Until(ctx, goal, func(ctx context.Context) error {
		for {
			next, err := decide(ctx)
			switch {
			case isThrottled(err):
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
	history    map[string]*sendings
}

// sendings is the record of one write.
type sendings struct {
	first, lastAccepted time.Time
	accepted            int
}

func (run convergence) send(ctx context.Context, next *write) error {
	if err := ownership.Guard(next.before, next.after, next.intent); err != nil {
		return err
	}
	record := run.history[next.what]
	if record == nil {
		record = &sendings{first: time.Now()}
		run.history[next.what] = record
	}
	switch {
	case time.Since(record.lastAccepted) < run.settleTime:
		return wait.Again(fmt.Errorf("AWS accepted the request to %s, and does not show the result yet", next.what))
	case record.accepted == maxRepeats:
		return &refusal.Error{
			Summary: "A change does not last",
			Detail:  fmt.Sprintf("AWS accepted the request to %s %d times, and each time it was undone.", next.what, maxRepeats),
			Cure:    "CloudTrail shows who else changes this load balancer. Make the two agree.",
		}
	}

	tflog.Info(ctx, "Asking AWS to "+next.what)
	err := next.send(ctx, run.writers)
	switch lagging := isGone(err) || hasCode(err, next.lagCodes...); {
	case err == nil:
		record.lastAccepted = time.Now()
		record.accepted++
		return nil
	case isTransient(err), lagging && time.Since(record.first) < lagTime:
		return wait.Again(err)
	}
	return fmt.Errorf("asking AWS to %s: %w", next.what, explain(err))
}
