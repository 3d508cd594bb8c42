package aws

import (
	"context"
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// editor builds the writes to one load balancer, each with what it will leave.
type editor struct {
	lb     LoadBalancer
	tenant tenancy
	intent ownership.Intent
}

// edition is a write of an editor.
type edition struct {
	write
	// needsRest marks a write that AWS takes only while no earlier one is under way.
	needsRest bool
	// out is the zone that the write takes out of service, if any.
	out Zone
}

func (e editor) edition(what string, result LoadBalancer, send func(context.Context, Writers) error) *edition {
	return &edition{write: write{
		what:   fmt.Sprintf("%s on load balancer %q", what, e.lb.Name),
		before: e.tenant.entries(e.lb), after: e.tenant.entries(result), intent: e.intent,
		send: send,
	}}
}

func (e editor) addTags(tags Tags) *edition {
	result := e.lb
	result.Tags = e.lb.Tags.with(tags)
	return e.edition(fmt.Sprintf("set the tags %q", tags.Keys()), result, func(ctx context.Context, w Writers) error {
		return w.AddTags(ctx, e.lb.ARN, tags)
	})
}

func (e editor) removeTags(keys []string) *edition {
	result := e.lb
	result.Tags = e.lb.Tags.without(keys)
	return e.edition(fmt.Sprintf("remove the tags %q", keys), result, func(ctx context.Context, w Writers) error {
		return w.RemoveTags(ctx, e.lb.ARN, keys)
	})
}

func (e editor) setSecurityGroups(ids []string) *edition {
	result := e.lb
	result.SecurityGroups = ids
	return e.edition("set the security groups "+strings.Join(ids, ", "), result, func(ctx context.Context, w Writers) error {
		return w.SetSecurityGroups(ctx, e.lb, ids)
	})
}

// setAddressType changes every zone, also those that are not declared.
func (e editor) setAddressType(to AddressType, zones Zones) *edition {
	result := e.lb
	result.AddressType, result.Zones = to, zones
	e.intent.Retyped = ownership.SetOf(selfKey)
	for id := range zones {
		e.intent.Retyped[zoneKey(id)] = true
	}
	next := e.edition("set the address type "+string(to), result, func(ctx context.Context, w Writers) error {
		return w.SetAddressType(ctx, e.lb, to, zones)
	})
	next.needsRest = true
	return next
}

func (e editor) setZones(step zoneStep) *edition {
	result := e.lb
	result.Zones = step.result
	next := e.edition(step.what, result, func(ctx context.Context, w Writers) error { return w.SetZones(ctx, e.lb, step.result) })
	next.needsRest, next.out = true, e.lb.Zones[step.out]
	if step.out == "" {
		next.lagCodes = []string{"ResourceInUse", "PriorRequestNotComplete"}
	}
	return next
}
