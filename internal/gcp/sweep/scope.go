// Package sweep is one cluster's share of a network: what its controllers have made, and what is left of that.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Scope implements scope.Scope.
type Scope struct {
	Client *api.Client
	// Project is the cluster's. In a Shared VPC, the network is in another.
	Project string
	Network model.ID
	// Remembered stands in for a cluster that does not answer.
	Remembered owners.Cluster
}

var _ scope.Scope = Scope{}

func (s Scope) String() string {
	return fmt.Sprintf("network %q of project %s", s.Network.Name, s.Network.Region.Project)
}

// Identify asks the cluster what tells its things from those of others.
func (s Scope) Identify(ctx context.Context, witness workload.Witness) (owners.Cluster, error) {
	return identify(ctx, witness, snapshot.Shared, func() ([]model.Object, error) {
		return s.Client.Everywhere(ctx, s.Project, snapshot.Shared, model.Instances)
	})
}

func identify(ctx context.Context, witness workload.Witness, freshness snapshot.Freshness, machines func() ([]model.Object, error)) (owners.Cluster, error) {
	const idMap = "ingress-uid"
	uid, err := witness.UID(ctx, freshness)
	if err != nil {
		return owners.Cluster{}, err
	}
	ids, err := witness.ConfigMap(ctx, "kube-system", idMap, freshness)
	if err != nil && !apiserver.Absent(err, idMap) {
		return owners.Cluster{}, err
	}
	nodes, err := witness.Nodes(ctx, freshness)
	if err != nil {
		return owners.Cluster{}, err
	}
	all, err := machines()
	if err != nil {
		return owners.Cluster{}, err
	}
	return owners.NewCluster(uid, []string{ids["uid"], ids["provider-uid"]}, model.MachinesOf(nodes), all), nil
}

func (s Scope) read(ctx context.Context) (*owners.Project, error) {
	var objects, firewalls []model.Object
	var both errgroup.Group
	both.Go(func() (err error) {
		objects, err = s.Client.Everywhere(ctx, s.Project, snapshot.Fresh, model.ServiceAttachments, model.Rules, model.Addresses, model.TargetPools,
			model.BackendServices, model.EndpointGroups, model.InstanceGroups, model.HealthChecks, model.HTTPHealthChecks, model.Instances)
		return err
	})
	both.Go(func() (err error) {
		firewalls, err = s.Client.Everywhere(ctx, s.Network.Region.Project, snapshot.Fresh, model.Firewalls)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	return owners.NewProject(slices.Concat(objects, firewalls)), nil
}

// Leftovers implements scope.Scope.
func (s Scope) Leftovers(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	picture, err := s.Picture(ctx, witness, terms)
	if err != nil {
		return scope.Leftovers{}, err
	}
	left := picture.Leftovers()
	picture.doubtIDs(&left)
	return left, nil
}

// sideBySide is how many deletions are under way at once.
const sideBySide = 8

// Sweep deletes in rounds. Each round reads the scope again, and takes the orphans that nothing refers to any more.
func (s Scope) Sweep(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	tried := map[model.ID]bool{}
	var refused []scope.Spared
	var earlier *Picture
	for {
		picture, err := s.Picture(ctx, witness, terms)
		if err != nil {
			return scope.Leftovers{}, err
		}
		untied := picture.keepTies(earlier)
		earlier = picture
		round := slices.DeleteFunc(picture.free(), func(o *model.Object) bool { return tried[o.ID] })
		if len(round) == 0 {
			left := picture.Leftovers()
			left.Orphans = slices.DeleteFunc(left.Orphans, func(made scope.Made) bool {
				return slices.ContainsFunc(refused, func(spared scope.Spared) bool { return spared.ID == made.ID })
			})
			left.Spared, left.ManualSteps = append(left.Spared, refused...), leftByHand(untied)
			return left, nil
		}
		failures := make([]error, len(round))
		var all errgroup.Group
		all.SetLimit(sideBySide)
		for i, o := range round {
			tried[o.ID] = true
			all.Go(func() error {
				if failures[i] = s.remove(ctx, witness, picture, o); api.InUse(failures[i]) {
					return nil
				}
				return failures[i]
			})
		}
		if err := all.Wait(); err != nil {
			return scope.Leftovers{}, err
		}
		for i, failure := range failures {
			if failure != nil {
				refused = append(refused, scope.Spared{Made: made(round[i]), Why: fmt.Sprintf("Google Cloud refused to delete it: %v.", errors.Unwrap(failure))})
			}
		}
	}
}

// leftByHand tells of the Addresses that only the deleted things tied to the cluster.
func leftByHand(untied []*model.Object) []refusal.Warning {
	var warnings []refusal.Warning
	for _, o := range untied {
		if o.ID.Collection == model.Addresses {
			warnings = append(warnings, reservation.StaysReserved(o.ID, o.IP, "the sweep did not take it. Nothing ties it to the cluster any more, so no later sweep lists it"))
		}
	}
	return warnings
}

// remove asks the cluster once more. A Service that is created again takes up all that is named after it.
func (s Scope) remove(ctx context.Context, witness workload.Witness, picture *Picture, o *model.Object) error {
	return s.Client.Converge(ctx, o.String()+" to be deleted", func(ctx context.Context) (*api.Write, error) {
		now, err := s.Client.Get(ctx, o.ID, snapshot.Fresh)
		if api.NotFound(err) {
			return nil, nil
		}
		if err != nil || now.Number != o.Number {
			return nil, err
		}
		census := witness.Census(ctx, snapshot.Fresh)
		proof := picture.Proof.Renew(census)
		if !proof.Holds() {
			return nil, fmt.Errorf("the sweep stopped, because %w", proof.Doubt())
		}
		verdict := scope.Judge(proof, picture.terms, []scope.Thing{picture.thing(&now, census)}, picture.usersOf(o))
		if len(verdict.Remove) == 0 {
			return nil, nil
		}
		return &api.Write{Object: now, Delete: true, Read: verdict.Entries, Intent: verdict.Intent}, nil
	})
}

// gatePause spares the request quota: each look is a list of every collection.
const gatePause = 2 * time.Second

// Blockers implements scope.Scope.
func (s Scope) Blockers(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) ([]scope.Made, error) {
	picture, err := s.Picture(ctx, witness, scope.Terms{Ignore: ignore})
	if api.Transient(err) {
		return nil, wait.AgainAfter(gatePause, err)
	}
	if err != nil {
		return nil, err
	}
	// The provider may be connected to the wrong cluster. The one that the gate has seen before counts too.
	if s.Remembered.IsOther(picture.Cluster) {
		for id, side := range picture.Project.Sides(s.Remembered, s.Network, workload.Census{}) {
			picture.Sides[id] = max(picture.Sides[id], side)
		}
	}
	return picture.blockers(), nil
}

// SignOfWrongScope implements scope.Scope.
func (s Scope) SignOfWrongScope(ctx context.Context, witness workload.Witness) (string, error) {
	_, err := s.Client.Get(ctx, s.Network, snapshot.Shared)
	if api.NotFound(err) {
		return fmt.Sprintf("Google Cloud has no %s.", s), nil
	}
	if err != nil {
		return "", err
	}
	nodes, _ := witness.Nodes(ctx, snapshot.Shared) // A cluster that does not answer gives no sign.
	machines, err := s.Client.Everywhere(ctx, s.Project, snapshot.Shared, model.Instances)
	return s.misplaced(model.MachinesOf(nodes), machines), err
}

// misplaced says where the cluster's Nodes are, if that is not in the scope.
func (s Scope) misplaced(nodes []model.ID, machines []model.Object) string {
	if len(nodes) == 0 {
		return ""
	}
	if project := nodes[0].Region.Project; project != s.Project {
		return fmt.Sprintf("The cluster's Nodes are in project %s, and not in %s.", project, s.Project)
	}
	first := model.First(machines, func(machine *model.Object) bool { return machine.ID == nodes[0] })
	if first != nil && first.Network != s.Network {
		return fmt.Sprintf("The cluster's Nodes are in %s, and not in %s.", first.Network, s.Network)
	}
	return ""
}

// LivingMachine implements scope.Scope.
func (s Scope) LivingMachine(ctx context.Context) (string, error) {
	project, err := s.read(ctx)
	if err != nil {
		return "", err
	}
	return project.LivingMachine(s.Remembered, s.Network), nil
}

// CheckExists refuses a network that Google Cloud does not have.
func (s Scope) CheckExists(ctx context.Context, argument refusal.Path) error {
	_, err := s.Client.Get(ctx, s.Network, snapshot.Shared)
	if !api.NotFound(err) {
		return err
	}
	return &refusal.Error{
		Summary: "No such network", Detail: fmt.Sprintf("Google Cloud has no %s.", s),
		Cure: "Check the name. For a Shared VPC, give the network's ID, which has the host project.", Argument: argument,
	}
}
