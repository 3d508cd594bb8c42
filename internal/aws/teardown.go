package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Blockers reads what the scope's controllers have yet to remove. An error that may pass is wait.Again.
func (c *Client) Blockers(ctx context.Context, scope Scope, ignore ownership.IgnoreRules) ([]ownership.Blocker, error) {
	h, err := c.readVPC(ctx, scope)
	if isTransient(err) {
		return nil, wait.Again(err)
	}
	if err != nil {
		return nil, err
	}
	h.sweep.Ignore = ignore
	return append(h.blockingArtifacts(), h.lingeringInterfaces()...), nil
}

// blockingArtifacts passes over a loan that no controller took up, and over what
// is ignored. Whatever such a load balancer uses stays with it.
func (h *Holdings) blockingArtifacts() []ownership.Blocker {
	exempt := map[string]bool{}
	for _, lb := range h.LoadBalancers {
		_, exempt[lb.ID()] = lb.Loan()
	}
	var blockers []ownership.Blocker
	for _, made := range h.artifacts() {
		_, ignored := h.sweep.Ignores(made.Made, append(made.shields, made.entry())...)
		if ignored || exempt[made.ID] || slices.ContainsFunc(made.users, func(id string) bool { return exempt[id] }) {
			exempt[made.ID] = true
		} else {
			blockers = append(blockers, made.Blocker)
		}
	}
	return blockers
}

// lingeringInterfaces are those of deleted load balancers. Nothing shows any longer
// whose they were, but they hold a subnet all the same, and go within minutes.
func (h *Holdings) lingeringInterfaces() []ownership.Blocker {
	standing := map[string]bool{}
	for _, lb := range h.LoadBalancers {
		standing[lb.interfaceDescription()] = true
	}
	var blockers []ownership.Blocker
	for _, description := range slices.Sorted(maps.Keys(h.interfaces)) {
		for _, nic := range h.interfaces[description] {
			made := ownership.Made{
				Kind: ownership.NetworkInterface, Name: nic.ID, ID: nic.ID, Addresses: nic.Private,
				For: fmt.Sprintf("the deleted load balancer %q", strings.TrimPrefix(description, interfacePrefix)),
			}
			entry := ownership.Entry{Key: ownership.Key{Kind: made.Kind}, Name: nic.ID, Alias: description, Addresses: nic.Private}
			if _, ignored := h.sweep.Ignore.Match(entry); !ignored && !standing[description] && nic.InstanceID == "" {
				blockers = append(blockers, ownership.Blocker{Made: made})
			}
		}
	}
	return blockers
}
