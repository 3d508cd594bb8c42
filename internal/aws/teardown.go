package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Blockers reads what the scope's controllers have yet to remove.
func (s Scope) Blockers(ctx context.Context, _ workload.Witness, ignore ownership.IgnoreRules) ([]scope.Made, error) {
	h, err := s.readVPC(ctx)
	if isTransient(err) {
		return nil, wait.Again(err)
	}
	if err != nil {
		return nil, err
	}
	h.terms.Ignore = ignore
	return append(h.blockingArtifacts(), h.lingeringInterfaces()...), nil
}

// blockingArtifacts passes over a loan that no controller took up, and over what
// is ignored. Whatever such a load balancer uses stays with it.
func (h *Holdings) blockingArtifacts() []scope.Made {
	exempt := map[string]bool{}
	for _, lb := range h.LoadBalancers {
		_, exempt[lb.ID()] = lb.Loan()
	}
	var blockers []scope.Made
	for _, made := range h.artifacts() {
		_, ignored := h.terms.Ignores(made.Made, made.Entries()...)
		if ignored || exempt[made.ID] || slices.ContainsFunc(made.users, func(id string) bool { return exempt[id] }) {
			exempt[made.ID] = true
		} else {
			blockers = append(blockers, made.Made)
		}
	}
	return blockers
}

// lingeringInterfaces are those of deleted load balancers. Nothing shows any longer
// whose they were, but they hold a subnet all the same, and go within minutes.
func (h *Holdings) lingeringInterfaces() []scope.Made {
	standing := map[string]bool{}
	for _, lb := range h.LoadBalancers {
		standing[lb.interfaceDescription()] = true
	}
	var blockers []scope.Made
	for _, description := range slices.Sorted(maps.Keys(h.interfaces)) {
		for _, nic := range h.interfaces[description] {
			made := scope.Made{
				Kind: ownership.NetworkInterface, Name: nic.ID, ID: nic.ID, Addresses: nic.Private,
				For: fmt.Sprintf("the deleted load balancer %q", strings.TrimPrefix(description, interfacePrefix)),
			}
			entry := ownership.Entry{Key: ownership.Key{Kind: made.Kind}, Name: nic.ID, Alias: description, Addresses: nic.Private}
			if _, ignored := h.terms.Ignore.Match(entry); !ignored && !standing[description] && nic.InstanceID == "" {
				blockers = append(blockers, made)
			}
		}
	}
	return blockers
}
