package sweep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Blockers reads what the scope's controllers have yet to remove.
func (s Scope) Blockers(ctx context.Context, _ workload.Witness, ignore ownership.IgnoreRules) ([]scope.Made, error) {
	picture, err := s.readVPC(ctx)
	if api.Transient(err) {
		return nil, wait.Again(err)
	}
	if err != nil {
		return nil, err
	}
	picture.terms.Ignore = ignore
	return append(picture.blockingArtifacts(), picture.lingeringInterfaces()...), nil
}

// blockingArtifacts skips a lent load balancer, and what
// is ignored. Whatever such a load balancer uses stays with it.
func (p *Picture) blockingArtifacts() []scope.Made {
	exempt := map[string]bool{}
	for _, lb := range p.LoadBalancers {
		_, exempt[lb.ID()] = lb.Loan()
	}
	var blockers []scope.Made
	for _, made := range p.artifacts() {
		_, ignored := p.terms.Ignores(made.Made, made.Entries()...)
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
func (p *Picture) lingeringInterfaces() []scope.Made {
	standing := map[string]bool{}
	for _, lb := range p.LoadBalancers {
		standing[lb.InterfaceDescription()] = true
	}
	var blockers []scope.Made
	for _, description := range slices.Sorted(maps.Keys(p.interfaces)) {
		for _, nic := range p.interfaces[description] {
			made := scope.Made{
				Kind: ownership.NetworkInterface, Name: nic.ID, ID: nic.ID, Addresses: nic.Private,
				For: fmt.Sprintf("the deleted load balancer %q", strings.TrimPrefix(description, model.InterfacePrefix)),
			}
			entry := ownership.Entry{Key: ownership.Key{Kind: made.Kind}, Name: nic.ID, Alias: description, Addresses: nic.Private}
			if _, ignored := p.terms.Ignore.Match(entry); !ignored && !standing[description] && nic.InstanceID == "" {
				blockers = append(blockers, made)
			}
		}
	}
	return blockers
}
