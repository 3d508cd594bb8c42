package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Removal is groups that a resource no longer declares.
type Removal struct {
	IDs []model.ID
	// Forced takes the place of a cluster that no longer answers, or that is another one now.
	Forced bool
	// Patience is how long to wait for a Service or a backend service that the same run may be deleting.
	Patience time.Duration
}

// Kept is a group that stays.
type Kept struct {
	ID model.ID
	// Why follows the word "because".
	Why string
}

// verdict is the fate of one group. It has neither a write nor a reason if the group is gone.
type verdict struct {
	write *api.Write
	why   string
	// claimed says that a Service or a backend service keeps it.
	claimed bool
	// leaving says that such a Service is being deleted.
	leaving bool
}

func (m Manager) judge(ctx context.Context, id model.ID, forced bool, freshness snapshot.Freshness) (verdict, error) {
	seen, err := m.read(ctx, id.Region.Project, freshness)
	group := seen.group(id)
	if err != nil || group == nil {
		return verdict{}, err
	}
	census := m.Witness.Census(ctx, freshness)
	proof, sameCluster := m.prove(ctx, census, *group, forced)
	entry := group.Entry()
	for _, holder := range owners.Holders(seen.backendServices, *group) {
		entry.Claims = append(entry.Claims, ownership.Claim{Holder: holder.String()})
	}
	if sameCluster && !m.isStillSpare(ctx, *group, freshness) {
		entry.Claims = append(entry.Claims, owners.NamedBy(*group, census.Services())...)
	}
	claimed := len(entry.Claims) > 0
	entry.Claims, entry.Abandoned = append(entry.Claims, owners.Unproved(proof)...), proof.Holds()
	// A group with no mark is the controller's, which would delete it now too. One that is neither has only taken the name.
	intent := ownership.Intent{Orphans: ownership.SetOf(entry.Key), Ignore: m.Ignore}
	if group.Note.Mark != "" {
		intent.Prior = intent.Orphans
	}
	if kept, stays := ownership.Decide([]ownership.Entry{entry}, intent).Keeps(entry.Key); stays {
		leaving := slices.ContainsFunc(census.Services(), func(svc workload.Service) bool { return svc.Terminating && model.NamesGroup(svc, *group) })
		return verdict{why: kept.Why(), claimed: claimed, leaving: leaving}, nil
	}
	return verdict{write: &api.Write{Object: *group, Delete: true, Read: []ownership.Entry{entry}, Intent: intent}}, nil
}

// prove also reports whether the census may be that of the group's cluster.
func (m Manager) prove(ctx context.Context, census workload.Census, group model.Object, forced bool) (scope.Proof, bool) {
	uid, err := m.Witness.UID(ctx, snapshot.Shared)
	another := err == nil && uid != group.Note.ClusterUID
	if another {
		err = errors.New("the group was made for another cluster than the configured one")
	}
	// Google takes a deleted machine's endpoints out of a group.
	if forced && err != nil && group.Size == 0 {
		return scope.Forced(census, func() (string, error) { return "", nil }), !another
	}
	return scope.Prove(census, func() scope.Evidence { return scope.Evidence{Identified: err == nil, Against: err} }), !another
}

// isStillSpare reports whether the controller has never had a use for a group that came after the Service. Terraform
// destroys such a resource before the Service, and the controller collects only the groups of zones that have had a Node.
func (m Manager) isStillSpare(ctx context.Context, group model.Object, freshness snapshot.Freshness) bool {
	if group.Note.Mark != model.Spare || group.Size > 0 {
		return false
	}
	nodes, err := m.Witness.Nodes(ctx, freshness)
	return err == nil && !hasNode(model.MachinesOf(nodes), group.ID.Zone)
}

// Sort says which of the groups a removal would delete now, and which it would keep. The rest are gone.
func (m Manager) Sort(ctx context.Context, removal Removal) (unused, kept []model.ID, err error) {
	for _, id := range removal.IDs {
		switch v, err := m.judge(ctx, id, removal.Forced, snapshot.Shared); {
		case err != nil:
			return nil, nil, err
		case v.write != nil:
			unused = append(unused, id)
		case v.why != "":
			kept = append(kept, id)
		}
	}
	return unused, kept, nil
}

// Remove deletes each group that no live Service names and no backend service holds. It returns the others.
// A group that another resource of this run has applied is that resource's now. It is neither deleted nor returned.
func (m Manager) Remove(ctx context.Context, removal Removal) ([]Kept, error) {
	patient := time.Now().Add(removal.Patience)
	kept := make([]Kept, len(removal.IDs))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(namesIn(removal.IDs)))) {
		unlock := m.Run.lock(name)
		var all errgroup.Group
		for i, id := range removal.IDs {
			if id.Name == name && !m.Run.hasDeclared(id) {
				all.Go(func() (err error) {
					kept[i].ID = id
					kept[i].Why, err = m.remove(ctx, id, removal.Forced, patient)
					return err
				})
			}
		}
		err := all.Wait()
		unlock()
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(kept, func(k Kept) bool { return k.Why == "" }), nil
}

func namesIn(ids []model.ID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Name
	}
	return names
}

func (m Manager) remove(ctx context.Context, id model.ID, forced bool, patient time.Time) (why string, err error) {
	longer := time.Now().Add(wait.Patience(ctx, owners.LeavingPatience))
	err = m.Client.Converge(ctx, "the endpoint group in "+id.Zone+" to be deleted", func(ctx context.Context) (*api.Write, error) {
		v, err := m.judge(ctx, id, forced, snapshot.Fresh)
		why = v.why
		if v.claimed && time.Now().Before(patient) || v.leaving && time.Now().Before(longer) {
			return nil, wait.Again(errors.New(why))
		}
		return v.write, err
	})
	// A backend service of another project is in no list that the provider reads.
	if api.InUse(err) {
		return fmt.Sprintf("Google Cloud refused to delete it (%v)", errors.Unwrap(err)), nil
	}
	return why, err
}

// KeptWarning tells of groups that stay. Tracked says that the resource stays too, and so deletes them later.
func KeptWarning(kept []Kept, tracked bool) []refusal.Warning {
	if len(kept) == 0 {
		return nil
	}
	lines := make([]string, len(kept))
	for i, k := range kept {
		lines[i] = fmt.Sprintf("%s stays, because %s.", k.ID.Title(), k.Why)
	}
	warning := refusal.Warning{
		Summary: "Some endpoint groups stay", Detail: "The provider does not delete these endpoint groups:\n\n" + refusal.List(lines),
		Cure: "If another resource declares them, there is nothing to do. Otherwise Terraform forgets them when this resource is destroyed. " +
			"Once nothing uses them, the controller deletes those in the zones of its Nodes. " +
			"Delete the others with gcloud compute network-endpoint-groups delete. Until then, Google does not delete their subnetwork.",
	}
	if tracked {
		warning.Cure = "There is nothing to do now. Once nothing uses them, a plan lists them in unused_groups, and its apply deletes them."
	}
	return []refusal.Warning{warning}
}
