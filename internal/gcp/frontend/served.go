package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Served is one frontend that an import can find.
type Served struct {
	Query    Query
	Position Position
}

// List returns the frontend of each Service in a region, less those of GKE's own Services and those that an ignore rule matches.
func (f Finder) List(ctx context.Context, region model.Region, ignore ownership.IgnoreRules) ([]Served, error) {
	frontends, err := f.Client.Frontends(ctx, region, snapshot.Shared)
	if err != nil {
		return nil, err
	}
	census := f.Witness.Census(ctx, snapshot.Shared)
	if gap := census.Gap(); gap != nil && !errors.Is(gap, workload.ErrNoCluster) {
		return nil, fmt.Errorf("the provider cannot tell which rules are this cluster's: %w", gap)
	}
	var all []Served
	for _, rule := range frontends.Rules {
		_, ignored := ignore.Match(rule.Entry())
		name := rule.Origin.Workload.Service()
		if name.IsZero() || ignored || model.IsPlatforms(rule.Origin.Workload) {
			continue
		}
		q := QueryFor(rule)
		// An error means that several clusters have the name, and an import would fail.
		if p, err := f.Look(ctx, q, snapshot.Shared); err == nil && p.Rule != nil && p.Rule.ID == rule.ID {
			all = append(all, Served{Query: q, Position: p})
		}
	}
	slices.SortStableFunc(all, func(a, b Served) int { return a.Query.Workload.Name.Compare(b.Query.Workload.Name) })
	return all, nil
}

// QueryFor returns the query that finds a Service's rule.
func QueryFor(rule model.Object) Query {
	q := Query{Region: rule.ID.Region, Workload: workload.ServiceRef(rule.Origin.Workload.Name)}
	if rule.IP.Is6() {
		q.Family = address.IPv6
	}
	return q
}
